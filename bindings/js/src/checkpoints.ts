/** PyTorch's checkpoints and safetensors files, as JavaScript's own values. */
import { checkOptions } from "./errors";
import { type LoadOptions, type Source, checkPath, runOnSource, takeFile } from "./files";
import { backend, begin, put, putString, runAs, take } from "./frame";
import { Module } from "./module";
import { readFile, writeFile } from "./platform";
import { scope } from "./resource";
import { isShardIndex, loadShards } from "./shards";
import { fromValue, withValues } from "./tagged";
import { isNameIn, isText } from "./values";

// The codes of the C ABI.
const FORMATS = { torch: 0, safetensors: 2 } as const;

export interface SaveOptions {
  /** "torch" by default, unless the path ends in ".safetensors". */
  format?: keyof typeof FORMATS;
}

const SAVE_OPTIONS = { format: (name: unknown) => isNameIn(FORMATS, name) };

/** Whatever the file holds, which no type knows. */
type Loaded = any;

function write(value: unknown, format: keyof typeof FORMATS, path?: string): void {
  if (value instanceof Module) return scope(() => write(value.state_dict(), format, path));
  withValues("save", [value], ([handle]) => {
    begin();
    put(handle!);
    put(FORMATS[format]);
    putString(path ?? null);
    runAs("save", path === undefined ? "save_bytes" : "save_file");
  });
}

/** The bytes of the file that `save` would write. */
export function serialize(value: unknown, options: SaveOptions = {}): Uint8Array {
  checkOptions("serialize", options, SAVE_OPTIONS);
  write(value, options.format ?? "torch");
  return takeFile();
}

/**
 * Writes tensors, numbers, strings and bytes, inside any arrays, maps and plain objects. For a
 * module, it writes the state dict.
 */
export function save(value: unknown, path: string, options: SaveOptions = {}): void {
  checkPath(path);
  checkOptions("save", options, SAVE_OPTIONS);
  const format = options.format ?? (path.endsWith(".safetensors") ? "safetensors" : "torch");
  if (backend.name === "addon") write(value, format, path);
  else writeFile(path, serialize(value, { format }));
}

function loadSource(source: Source, options?: LoadOptions): unknown {
  runOnSource("load", source, options);
  return fromValue(take());
}

/**
 * Reads a file of `torch.save` or safetensors from its path or bytes, or a sharded checkpoint from
 * the path of its index. It runs no code from them.
 */
export function load(source: Source, options?: LoadOptions): Loaded;
/** Reads a state dict into the module, and returns that. */
export function load<Model extends Module>(module: Model, source: Source): Model;
export function load(first: Source | Module, second?: Source | LoadOptions): Loaded {
  if (first instanceof Module) {
    scope(() => first.load_state_dict(load(second as Source, { map_location: "cpu" })));
    return first;
  }
  const options = second as LoadOptions | undefined;
  if (backend.name === "addon" || !isText(first)) return loadSource(first, options);
  const bytes = readFile(first);
  if (!isShardIndex(bytes)) return loadSource(bytes, options);
  const directory = first.replace(/[^/\\]*$/, "");
  return loadShards(bytes, (path) => loadSource(directory + path, options));
}
