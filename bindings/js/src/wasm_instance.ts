/** Starts rushlight.wasm, and gives it the little that it needs from outside. */
import { MEBIBYTE } from "./backend";

/** native/wasm.c. An address comes back signed, so it needs `>>> 0`. */
export interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  getScratch(byteCount: number): number;
  growFrame(count: number): number;
  findCommand(): number;
  run(command: number, byteCount: number): number;
  getText(): number;
  release(handle: number): void;
  updateUsage(): void;
  isEvictionCandidate(handle: number): number;
  planEviction(rootCount: number): number;
  finishEviction(commit: boolean): void;
  createMirrorHandle(object: number): number;
  restoreObject(): number;
  restoreReferences(handle: number, count: number): void;
  createOwnerHandle(mirrorHandle: number): number;
}

export const MEMORY_LIMIT = 4096 * MEBIBYTE;
const PAGE = 65536;

export class Instance {
  readonly exports: Exports;
  // Views of the memory, which are replaced when it grows.
  bytes!: Uint8Array;
  words!: Uint32Array;
  /** What the running command reads or fills. */
  buffer: Uint8Array | undefined;

  constructor(
    code: BufferSource,
    readonly onMemoryGrowth: () => void,
  ) {
    const system = {
      environ_get: () => 0,
      environ_sizes_get: (count: number, size: number) => {
        this.words[count >>> 2] = this.words[size >>> 2] = 0;
        return 0;
      },
      random_get: (to: number, size: number) => {
        this.bytes.set(crypto.getRandomValues(new Uint8Array(size)), to >>> 0);
        return 0;
      },
    };
    const host = {
      read: (to: number) => this.bytes.set(this.buffer!, to >>> 0),
      write: (from: number, size: number) => this.buffer!.set(this.getView(from, size)),
    };
    const env = { emscripten_notify_memory_growth: () => this.#growAhead() };
    const imports = { wasi_snapshot_preview1: system, host, env };
    const module = new WebAssembly.Module(code);
    this.exports = new WebAssembly.Instance(module, imports).exports as unknown as Exports;
    this.#createViews();
    this.exports._initialize();
  }

  getView(address: number, size: number): Uint8Array {
    return this.bytes.subarray(address >>> 0, (address >>> 0) + (size >>> 0));
  }

  #createViews(): void {
    this.bytes = new Uint8Array(this.exports.memory.buffer);
    this.words = new Uint32Array(this.exports.memory.buffer);
  }

  /** The allocator asks for a page at a time, and growing is slow. */
  #growAhead(): void {
    const size = this.exports.memory.buffer.byteLength;
    try {
      this.exports.memory.grow(Math.floor(Math.min(size / 4, MEMORY_LIMIT - size) / PAGE));
    } catch {
      // The device has less to give. What was asked for has been granted.
    }
    this.#createViews();
    this.onMemoryGrowth();
  }
}
