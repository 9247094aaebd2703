/** The Node-API back end, and when it looks for dropped tensors. */
import { type Backend, MEBIBYTE, type Owner, USAGE_CELL, createIdleCallback } from "./backend";

export interface Addon extends Omit<Backend, "name" | "frame" | "grow"> {
  useFrame(frame: Float64Array): void;
  /** Releases the handles whose owners have been collected. */
  sweep(): void;
}

/** A weak reference costs more than a small op, so owners wait for theirs, in case of `dispose`. */
const MAX_PENDING_OWNERS = 256;
/** The growth that starts a collection of young objects. It is small enough to stay in cache. */
const MINOR_STEP = 16 * MEBIBYTE;
const MAJOR_STEP = 128 * MEBIBYTE;

type Collect = (options?: { type: "minor" }) => void;
let collect = globalThis.gc as Collect | undefined;

/** Telling V8 of native memory only starts a slow background collection, which a loop outruns. */
function findCollector(): Collect | undefined {
  const { setFlagsFromString }: typeof import("node:v8") = require("node:v8");
  const { runInNewContext }: typeof import("node:vm") = require("node:vm");
  setFlagsFromString("--expose-gc");
  // Missing if another thread has just cleared the flag. The next call tries again.
  const collector = runInNewContext("globalThis.gc");
  setFlagsFromString("--no-expose-gc");
  return collector;
}

export function addonBackend(addon: Addon): Backend {
  const { useFrame, find, run, runWithBytes, text, watch, sweep, release } = addon;
  const owners: (Owner | undefined)[] = new Array(MAX_PENDING_OWNERS).fill(undefined);
  const handles = new Uint32Array(MAX_PENDING_OWNERS);
  let pendingCount = 0;
  // The minimum usage since the last collection of each kind.
  let [minorBaseline, majorBaseline] = [0, 0];

  function createWeakReferences(): void {
    for (let i = 0; i < pendingCount; i++) {
      if (!owners[i]!.disposed) watch(owners[i]!, handles[i]!);
      owners[i] = undefined;
    }
    pendingCount = 0;
  }

  function collectGarbage(): void {
    createWeakReferences();
    collect ??= findCollector();
    collect?.({ type: "minor" });
    sweep();
    majorBaseline = Math.min(majorBaseline, minorBaseline);
    const growth = backend.frame[USAGE_CELL]! - majorBaseline;
    // A full collection takes time in proportion to JavaScript's own heap.
    if (growth > Math.max(MAJOR_STEP, majorBaseline) && growth > process.memoryUsage().heapUsed) {
      collect?.();
      sweep();
      majorBaseline = backend.frame[USAGE_CELL]!;
    }
    minorBaseline = backend.frame[USAGE_CELL]!;
  }

  // For a program that has stopped making tensors: sweeps after each of V8's own full collections.
  const gcObserver = new FinalizationRegistry(() => {
    sweep();
    gcObserver.register({}, undefined);
  });
  gcObserver.register({}, undefined);
  const scheduleWeakening = createIdleCallback(createWeakReferences);

  const backend = {
    name: "addon" as const,
    frame: new Float64Array(0),
    gcObserver,
    grow(length: number): void {
      const frame = new Float64Array(length);
      frame.set(backend.frame);
      useFrame(frame);
      backend.frame = frame;
    },
    watch(owner: Owner, handle: number): void {
      owners[pendingCount] = owner;
      handles[pendingCount++] = handle;
      if (pendingCount === MAX_PENDING_OWNERS) createWeakReferences();
      const usage = backend.frame[USAGE_CELL]!;
      if (usage < minorBaseline) minorBaseline = usage;
      else if (usage - minorBaseline > MINOR_STEP + minorBaseline / 4) collectGarbage();
      scheduleWeakening();
    },
    find,
    run,
    runWithBytes,
    text,
    release,
  };
  return backend;
}
