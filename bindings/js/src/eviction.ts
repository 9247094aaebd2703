/**
 * Frees dropped tensors on WebAssembly, where neither weak references nor finalizers report anything
 * until the program returns to the event loop.
 *
 * When memory has grown, each native object that only JavaScript can reach is evicted to a Mirror.
 * Mirrors refer to one another as the native objects did, so the engine's collector frees exactly the
 * unreachable tensors, graphs and gradients, even in the middle of a loop. Using an evicted tensor
 * restores it, with everything that it refers to. runtime/wasm/src/eviction.h is the native half.
 */
import { MEBIBYTE, NO_HANDLE, type Owner } from "./backend";
import { createOutOfMemoryError } from "./errors";
import { HandleTable } from "./handle_table";
import { type Instance, MEMORY_LIMIT } from "./wasm_instance";

/** The growth that starts a round of eviction. It is small, so that most mirrors die young. */
const MIN_GROWTH = 4 * MEBIBYTE;

/** The fields of a rush_eviction_plan and of a rush_eviction_entry, as offsets in words. */
const enum Plan {
  Entries,
  EntryCount,
  Descriptions,
  References,
}
const enum Entry {
  Object,
  DescriptionOffset,
  DescriptionBytes,
  Payload,
  PayloadBytes,
  ReferenceOffset,
  ReferenceCount,
  Size,
}

const NO_REFERENCES: readonly Mirror[] = [];
/** Engines limit the number of arguments of a call. */
const MAX_ARGUMENTS = 8192;

/**
 * Stands for one native object. An evicted one holds its state. A resident one holds a handle to
 * it, on behalf of evicted objects, and so is evicted in its turn when nothing else needs it.
 */
class Mirror {
  /** NO_HANDLE while it is evicted. */
  handle = NO_HANDLE;
  /** How many owners and evicted mirrors refer to this one, dropped ones included. */
  referrerCount = 0;
  /** A character for each byte, since a short string is much smaller than a typed array. */
  description = "";
  payload: Uint8Array | undefined = undefined;
  references: readonly (Mirror | undefined)[] = NO_REFERENCES;
}

function bytesToString(bytes: Uint8Array): string {
  if (bytes.length <= MAX_ARGUMENTS) return Reflect.apply(String.fromCharCode, null, bytes);
  const middle = bytes.length >>> 1;
  return bytesToString(bytes.subarray(0, middle)) + bytesToString(bytes.subarray(middle));
}

export class Evictor {
  readonly #instance: Instance;
  readonly #getUsage: () => number;
  readonly #table: HandleTable<Owner | Mirror>;
  /** The minimum usage since the last round, plus the payloads restored since. */
  #baseline = 0;
  /** A loop that only reads evicted tensors never calls `watch`, so commands have to check too. */
  hasRestored = false;

  constructor(instance: Instance, getUsage: () => number) {
    this.#instance = instance;
    this.#getUsage = getUsage;
    this.#table = new HandleTable(instance.exports.release);
  }

  watch(owner: Owner, handle: number): void {
    // The new handle is not yet a root, so the graph that is being built stays resident.
    this.evictIfGrown();
    this.#table.set(handle, owner);
  }

  release(handle: number): void {
    this.#table.release(handle);
  }

  evictIfGrown(): void {
    this.hasRestored = false;
    const usage = this.#getUsage();
    const baseline = this.#baseline;
    // A round takes time in proportion to what is resident.
    const maxGrowth = Math.max(MIN_GROWTH, Math.min(baseline / 2, (MEMORY_LIMIT - baseline) / 4));
    if (usage < baseline) this.#baseline = usage;
    else if (usage > baseline + maxGrowth) this.evict();
  }

  /** Evicts all that can be evicted. If memory is too short for that, it changes nothing. */
  evict(): void {
    const { exports } = this.#instance;
    const handles: number[] = [];
    const owners: (Owner | Mirror)[] = [];
    this.#table.forEach((owner, handle) => {
      if (!exports.isEvictionCandidate(handle)) return;
      handles.push(handle);
      owners.push(owner);
    });
    const roots = this.#writeHandles(handles);
    const plan = roots && exports.planEviction(handles.length) >>> 2;
    const payloads = plan && this.#copyPayloads(plan);
    if (payloads) {
      // Each root has become the index of its entry.
      const indices = this.#instance.words.subarray(roots);
      const mirrors = new Array<Mirror | undefined>(payloads.length);
      owners.forEach((owner, i) => {
        if (owner instanceof Mirror) mirrors[indices[i]!] = owner;
      });
      this.#fillMirrors(plan, mirrors, payloads);
      exports.finishEviction(true);
      owners.forEach((owner, i) => {
        const mirror = mirrors[indices[i]!];
        if (mirror?.handle !== NO_HANDLE) return;
        this.release(handles[i]!);
        if (owner instanceof Mirror) return;
        mirror.referrerCount++;
        owner.setTarget(mirror);
      });
    } else if (plan) {
      exports.finishEviction(false);
    }
    exports.updateUsage();
    this.#baseline = this.#getUsage();
  }

  /** Gives `owner` a handle again. It leaves the frame's content alone. */
  restore(owner: Owner, mirror: Mirror, op: string): void {
    const isResident = mirror.handle !== NO_HANDLE || this.#restoreReachable(mirror);
    const handle = isResident ? this.#instance.exports.createOwnerHandle(mirror.handle) : NO_HANDLE;
    if (handle === NO_HANDLE) {
      this.evict();
      throw createOutOfMemoryError(`${op}: not enough memory to restore an evicted tensor`);
    }
    owner.setTarget(handle);
    this.#table.set(handle, owner);
    this.#removeReferrer(mirror);
    this.hasRestored = true;
  }

  /** Returns the index of the scratch's first word, or 0 if memory has run out. */
  #writeHandles(handles: number[]): number {
    const scratch = this.#instance.exports.getScratch(4 * handles.length) >>> 2;
    if (scratch) this.#instance.words.set(handles, scratch);
    return scratch;
  }

  /** By entry. Undefined if JavaScript has run out of memory too. */
  #copyPayloads(plan: number): (Uint8Array | undefined)[] | undefined {
    const { bytes, words } = this.#instance;
    const payloads = new Array<Uint8Array | undefined>(words[plan + Plan.EntryCount]!);
    let entry = words[plan + Plan.Entries]! >>> 2;
    try {
      for (let i = 0; i < payloads.length; i++, entry += Entry.Size) {
        const start = words[entry + Entry.Payload]!;
        if (start) payloads[i] = bytes.slice(start, start + words[entry + Entry.PayloadBytes]!);
      }
    } catch {
      return undefined;
    }
    return payloads;
  }

  #fillMirrors(
    plan: number,
    mirrors: (Mirror | undefined)[],
    payloads: (Uint8Array | undefined)[],
  ): void {
    const { bytes, words, exports } = this.#instance;
    const entries = words[plan + Plan.Entries]! >>> 2;
    const descriptions = words[plan + Plan.Descriptions]!;
    const allReferences = words[plan + Plan.References]! >>> 2;
    const getField = (index: number, field: Entry) => words[entries + index * Entry.Size + field]!;
    const createMirror = (index: number): Mirror => {
      const mirror = (mirrors[index] = new Mirror());
      if (getField(index, Entry.DescriptionBytes) === 0) {
        mirror.handle = exports.createMirrorHandle(getField(index, Entry.Object));
        this.#table.set(mirror.handle, mirror);
      }
      return mirror;
    };
    for (let index = 0; index < mirrors.length; index++) {
      const byteCount = getField(index, Entry.DescriptionBytes);
      if (byteCount === 0) continue;
      const mirror = mirrors[index] ?? createMirror(index);
      const start = descriptions + getField(index, Entry.DescriptionOffset);
      mirror.handle = NO_HANDLE;
      mirror.description = bytesToString(bytes.subarray(start, start + byteCount));
      mirror.payload = payloads[index];
      const referenceCount = getField(index, Entry.ReferenceCount);
      if (referenceCount === 0) continue;
      const references = (mirror.references = new Array<Mirror | undefined>(referenceCount));
      const first = allReferences + getField(index, Entry.ReferenceOffset);
      for (let i = 0; i < referenceCount; i++) {
        const target = words[first + i]! | 0;
        if (target >= 0) (references[i] = mirrors[target] ?? createMirror(target)).referrerCount++;
      }
    }
  }

  /** False, with nothing changed, if memory has run out. */
  #restoreReachable(root: Mirror): boolean {
    const { exports } = this.#instance;
    const restored: Mirror[] = [];
    for (const pending = [root]; pending.length > 0;) {
      const mirror = pending.pop()!;
      if (mirror.handle !== NO_HANDLE) continue;
      if (!this.#restoreObject(mirror)) {
        for (const each of restored) {
          this.release(each.handle);
          each.handle = NO_HANDLE;
        }
        return false;
      }
      restored.push(mirror);
      for (const target of mirror.references) if (target) pending.push(target);
    }
    for (const mirror of restored) {
      this.#writeHandles(mirror.references.map((target) => target?.handle ?? NO_HANDLE));
      exports.restoreReferences(mirror.handle, mirror.references.length);
      this.#table.set(mirror.handle, mirror);
    }
    for (const mirror of restored) {
      for (const target of mirror.references) if (target) this.#removeReferrer(target);
      // Counting these as growth would evict a large model while it is being restored.
      this.#baseline += mirror.payload?.length ?? 0;
      mirror.description = "";
      mirror.payload = undefined;
      mirror.references = NO_REFERENCES;
    }
    return true;
  }

  #restoreObject(mirror: Mirror): boolean {
    const instance = this.#instance;
    const { description, payload, references } = mirror;
    // The scratch never shrinks, so writing the references later cannot fail.
    const byteCount = Math.max(description.length, 4 * references.length);
    const scratch = instance.exports.getScratch(byteCount) >>> 0;
    if (!scratch) return false;
    const { bytes } = instance;
    for (let i = 0; i < description.length; i++) bytes[scratch + i] = description.charCodeAt(i);
    mirror.handle = instance.exports.restoreObject();
    if (mirror.handle === NO_HANDLE) return false;
    if (payload) instance.bytes.set(payload, instance.words[scratch >>> 2]);
    return true;
  }

  #removeReferrer(mirror: Mirror): void {
    if (--mirror.referrerCount === 0) this.release(mirror.handle);
  }
}
