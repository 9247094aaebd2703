/** What a back end provides: native/bridge.h, and the freeing of tensors that were dropped. */
export interface Backend {
  readonly name: "addon" | "wasm";
  /** Holds a call's arguments, then its results. Any method may replace it. */
  readonly frame: Float64Array;
  /** Lengthens the frame, and keeps its content. */
  grow(length: number): void;
  /** The number of a command, or -1. */
  find(name: string): number;
  /** Returns the kind of the error, if there is one. */
  run(command: number): number | undefined;
  /** `run` for a command that reads or fills `bytes`. */
  runWithBytes(command: number, bytes: Uint8Array): number | undefined;
  /** The last command's error message, or the text that it gave. */
  text(): string;
  /**
   * Releases the handle some time after `owner` becomes unreachable, unless `release` does first.
   * This and any command may evict watched owners, so ask them for their handles again afterwards.
   */
  watch(owner: Owner, handle: number): void;
  release(handle: number): void;
  /** Gives an evicted owner a handle again. It leaves the frame's content alone. */
  restore?(owner: Owner, mirror: object, op: string): void;
}

/** The JavaScript object for a handle. */
export interface Owner {
  readonly disposed: boolean;
  /** Takes a new handle, or the mirror that holds its state while it is evicted. */
  setTarget(target: number | object): void;
}

export const NO_HANDLE = 0;

// The frame starts with the bytes in use after the last command, and whether to record nothing.
export const USAGE_CELL = 0;
export const NO_GRAD_CELL = 1;
export const FIRST_CELL = 2;

export const MEBIBYTE = 2 ** 20;

/** Returns a function that schedules `callback` for soon after the program next waits. */
export function createIdleCallback(callback: () => void): () => void {
  let isScheduled = false;
  const runCallback = (): void => {
    isScheduled = false;
    callback();
  };
  return () => {
    if (isScheduled) return;
    isScheduled = true;
    // In a browser the timer is a number.
    setTimeout(runCallback, 50).unref?.();
  };
}
