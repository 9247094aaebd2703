import { createIdleCallback } from "./backend";

/**
 * The JavaScript object that owns each handle. A handle is released once its owner is collected.
 *
 * Making a WeakRef keeps its target alive until the program returns to the event loop, even after it
 * has left the table. So entries are strong until then.
 */
export class HandleTable<Value extends object> {
  readonly #entries: (Value | WeakRef<Value> | undefined)[] = [];
  readonly #finalizers = new FinalizationRegistry<number>((handle) => this.#get(handle));
  readonly #scheduleWeakening = createIdleCallback(() => this.#weakenEntries());
  readonly #releaseHandle: (handle: number) => void;

  constructor(releaseHandle: (handle: number) => void) {
    this.#releaseHandle = releaseHandle;
  }

  set(handle: number, owner: Value): void {
    while (this.#entries.length < handle) this.#entries.push(undefined);
    this.#entries[handle] = owner;
    this.#scheduleWeakening();
  }

  /** Releases the handle now, whether or not the table has it. */
  release(handle: number): void {
    if (handle < this.#entries.length) this.#entries[handle] = undefined;
    this.#releaseHandle(handle);
  }

  forEach(callback: (owner: Value, handle: number) => void): void {
    for (let handle = 0; handle < this.#entries.length; handle++) {
      const owner = this.#get(handle);
      if (owner) callback(owner, handle);
    }
  }

  /** Releases the handle if its owner has been collected. */
  #get(handle: number): Value | undefined {
    const entry = this.#entries[handle];
    if (!(entry instanceof WeakRef)) return entry;
    const owner = entry.deref();
    if (!owner) this.release(handle);
    return owner;
  }

  #weakenEntries(): void {
    this.#entries.forEach((entry, handle) => {
      if (!entry || entry instanceof WeakRef) return;
      this.#entries[handle] = new WeakRef(entry);
      this.#finalizers.register(entry, handle);
    });
  }
}
