/** What checkpoints and models share: each comes from a path or from bytes. */
import { RushlightError, checkOptions, shown } from "./errors";
import { backend, begin, putString, runAs, take } from "./frame";
import { readFile } from "./platform";
import { scope } from "./resource";
import { tensorWithHandle } from "./tensor";
import { type Device, isText } from "./values";

export type Source = string | ArrayBuffer | ArrayBufferView;

export interface LoadOptions {
  /** A device for every tensor, in place of the one that it was saved from. */
  map_location?: Device;
}

export function checkPath(path: unknown): asserts path is string {
  if (!isText(path)) {
    throw new RushlightError("TypeError", `save: expected a path, but got ${shown(path)}`);
  }
}

/** Runs the command whose name is `stem`, followed by "_file" or "_bytes". */
export function runOnSource(stem: string, source: unknown, options: LoadOptions = {}): void {
  checkOptions("load", options, { map_location: isText });
  if (isText(source) && backend.name !== "addon") source = readFile(source);
  if (source instanceof ArrayBuffer) source = new Uint8Array(source);
  begin();
  putString(options.map_location ?? null);
  if (isText(source)) {
    putString(source);
    runAs("load", `${stem}_file`);
  } else if (ArrayBuffer.isView(source)) {
    runAs("load", `${stem}_bytes`, source);
  } else {
    const cause = `expected a path or bytes, but got ${shown(source)}`;
    throw new RushlightError("TypeError", `load: ${cause}`);
  }
}

/** The file that the last command gave. */
export function takeFile(): Uint8Array {
  return scope(() => tensorWithHandle(take()).toTypedArray() as Uint8Array);
}
