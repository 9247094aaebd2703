/**
 * What differs outside Node. The bundle holds the WebAssembly code itself: to fetch it would take a
 * top-level await, during which a Web Worker loses its messages, and a setting in each bundler.
 */
import type { Backend } from "./backend";
import { RushlightError } from "./errors";
import { wasmBackend } from "./wasm";

/** bundle.mjs fills this in, with a character for each byte. */
declare const WASM_CODE: string;

export function loadBackend(): Backend {
  const text = WASM_CODE;
  const code = new Uint8Array(text.length);
  for (let i = 0; i < code.length; i++) code[i] = text.charCodeAt(i);
  return wasmBackend(code);
}

export function readFile(_path: string): Uint8Array {
  throw new RushlightError("IOError", "load: a path needs Node; fetch the file and pass its bytes");
}

export function writeFile(_path: string, _bytes: Uint8Array): void {
  throw new RushlightError("IOError", "save: a path needs Node; serialize() gives the bytes");
}
