/** The WebAssembly back end. */
import { type Backend, USAGE_CELL } from "./backend";
import { OUT_OF_MEMORY, createOutOfMemoryError } from "./errors";
import { Evictor } from "./eviction";
import { Instance } from "./wasm_instance";

export function wasmBackend(code: BufferSource): Backend {
  let [frameAddress, frameLength] = [0, 0];
  const viewFrame = (): void => {
    backend.frame = new Float64Array(instance.bytes.buffer, frameAddress, frameLength);
  };
  const instance: Instance = new Instance(code, viewFrame);
  const { exports } = instance;
  const evictor: Evictor = new Evictor(instance, () => backend.frame[USAGE_CELL]!);

  function run(command: number, byteCount: number): number {
    const kind = exports.run(command, byteCount);
    if (kind === OUT_OF_MEMORY) evictor.evict();
    else if (evictor.hasRestored) evictor.evictIfGrown();
    return kind;
  }

  const backend = {
    name: "wasm" as const,
    frame: new Float64Array(0) as Float64Array,
    grow(length: number): void {
      const address = exports.growFrame(length) >>> 0;
      if (!address)
        throw createOutOfMemoryError("rushlight: not enough memory for a call's arguments");
      [frameAddress, frameLength] = [address, length];
      viewFrame();
      exports.updateUsage();
    },
    find(name: string): number {
      const bytes = new TextEncoder().encode(`${name}\0`);
      const address = exports.getScratch(bytes.length) >>> 0;
      if (!address) throw createOutOfMemoryError(`${name}: not enough memory`);
      instance.bytes.set(bytes, address);
      return exports.findCommand();
    },
    run: (command: number) => run(command, 0),
    runWithBytes(command: number, bytes: Uint8Array): number {
      instance.buffer = bytes;
      const kind = run(command, bytes.length);
      instance.buffer = undefined;
      return kind;
    },
    text(): string {
      const start = exports.getText() >>> 0;
      return new TextDecoder().decode(
        instance.getView(start, instance.bytes.indexOf(0, start) - start),
      );
    },
    watch: evictor.watch.bind(evictor),
    release: evictor.release.bind(evictor),
    restore: evictor.restore.bind(evictor),
  };
  return backend;
}
