/**
 * A state dict split over several files, with an index such as model.safetensors.index.json.
 * WebAssembly has no file system, so this follows runtime/io/shards.cpp.
 */
import { RushlightError } from "./errors";
import { isPlainObject } from "./values";

function rejectIndex(cause: string): never {
  throw new RushlightError("CheckpointError", `load: ${cause}`);
}

/** A safetensors file can start with the same characters, but has a zero in its header's length. */
export function isShardIndex(bytes: Uint8Array): boolean {
  return /^[ \t\r\n]*\{[^\0]*$/.test(String.fromCharCode(...bytes.subarray(0, 64)));
}

function parseWeightMap(index: Uint8Array): Map<string, string> {
  let weightMap: unknown;
  try {
    weightMap = JSON.parse(new TextDecoder().decode(index)).weight_map;
  } catch (error) {
    rejectIndex(`the shard index is not JSON: ${(error as Error).message}`);
  }
  if (!isPlainObject(weightMap)) {
    rejectIndex("the file is JSON, but not a shard index: it has no 'weight_map' object");
  }
  const paths = new Map<string, string>();
  for (const [name, path] of Object.entries(weightMap)) {
    if (typeof path !== "string")
      rejectIndex(`'weight_map' must give one shard path for '${name}'`);
    if (/\/\.{0,2}\/|[\\\0]/.test(`/${path}/`)) {
      rejectIndex(`the shard '${path}' must be a relative path inside the index's directory`);
    }
    paths.set(name, path);
  }
  return paths;
}

/** `loadShard` takes a path relative to the index's directory. */
export function loadShards(index: Uint8Array, loadShard: (path: string) => unknown): object {
  const weightMap = parseWeightMap(index);
  const tensors = new Map<string, unknown>([...weightMap.keys()].map((name) => [name, undefined]));
  for (const path of new Set(weightMap.values())) {
    const shard = loadShard(path);
    if (!isPlainObject(shard)) rejectIndex(`the shard '${path}' is not a state dict`);
    for (const [name, tensor] of Object.entries(shard)) {
      if (!weightMap.has(name) && tensors.has(name)) {
        rejectIndex(`two shards hold '${name}', which 'weight_map' does not list`);
      }
      if ((weightMap.get(name) ?? path) === path) tensors.set(name, tensor);
    }
  }
  for (const [name, path] of weightMap) {
    if (tensors.get(name) === undefined) rejectIndex(`the shard '${path}' has no tensor '${name}'`);
  }
  return Object.fromEntries(tensors);
}
