/** What differs in Node. The bundle for browsers takes platform.browser.ts in place of this. */
import * as fs from "node:fs";
import { join } from "node:path";
import { type Addon, addonBackend } from "./addon";
import type { Backend } from "./backend";
import { RushlightError, shown } from "./errors";
import { saveFile } from "./replacement";
import { wasmBackend } from "./wasm";

export function loadBackend(): Backend {
  const requested = process.env.RUSHLIGHT_BACKEND;
  if (requested && requested !== "addon" && requested !== "wasm") {
    const cause = `RUSHLIGHT_BACKEND is ${shown(requested)}, but must be "addon" or "wasm"`;
    throw new RushlightError("ValueError", cause);
  }
  const wasm = join(__dirname, "rushlight.wasm");
  if (requested !== "wasm") {
    try {
      const directory = join(__dirname, "..", "native", `${process.platform}-${process.arch}`);
      const addon = { exports: {} as Addon };
      process.dlopen(addon, join(directory, "rushlight.node"));
      return addonBackend(addon.exports);
    } catch (error) {
      // There is none for this platform, or it needs a newer system library.
      if (requested || !fs.existsSync(wasm)) throw error;
    }
  }
  return wasmBackend(fs.readFileSync(wasm));
}

function failed(op: string, error: unknown): RushlightError {
  return new RushlightError("IOError", `${op}: ${(error as Error).message}`);
}

export function readFile(path: string): Uint8Array {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    throw failed("load", error);
  }
}

export function writeFile(path: string, bytes: Uint8Array): void {
  try {
    saveFile(path, bytes);
  } catch (error) {
    throw failed("save", error);
  }
}
