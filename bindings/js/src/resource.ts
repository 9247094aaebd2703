/// <reference lib="esnext.disposable" preserve="true" />
/** Who frees a native object, and when. */
import { RushlightError } from "./errors";
import { NO_HANDLE, backend } from "./frame";
import { INDEX_GUARD, UNCLONEABLE, addReadOnlySetters, rejectJson } from "./guards";
import { isPlainObject } from "./values";

/** What the innermost scope will free. Outside any scope, the garbage collector frees things. */
let scopeResources: Resource[] | undefined;
let lastId = 0;

export class Resource {
  /** @internal Without it, deep equality would hold between any two tensors. */
  readonly _id = ++lastId;
  /** @internal */
  readonly _uncloneable = UNCLONEABLE;
  /** A handle, a mirror while it is evicted, or NO_HANDLE after disposal. */
  #target: number | object;
  #isKept = false;

  /** @internal */
  constructor(handle: number) {
    this.#target = handle;
    this.#enter();
  }

  #enter(): void {
    if (scopeResources && !this.#isKept) scopeResources.push(this);
    else backend.watch(this, this.#target as number);
  }

  /** @internal */
  handleFor(op: string): number {
    const target = this.#target;
    return typeof target === "number" && target !== NO_HANDLE ? target : this.#restore(op);
  }

  #restore(op: string): number {
    if (typeof this.#target === "number") {
      const typeName = "shape" in this ? "Tensor" : "manual_seed" in this ? "Generator" : "model";
      const cause = "was disposed; to use one after its scope, return it or call keep()";
      throw new RushlightError("RuntimeError", `${op}: this ${typeName} ${cause}`);
    }
    backend.restore!(this, this.#target, op);
    return this.handleFor(op);
  }

  /** @internal */
  setTarget(target: number | object): void {
    this.#target = target;
  }

  /** @internal */
  leaveScope(isReturned: boolean): void {
    if (this.#target !== NO_HANDLE && (isReturned || this.#isKept)) this.#enter();
    else this.dispose();
  }

  /** Exempts this from every scope, and leaves it to the garbage collector. */
  keep(): this {
    this.handleFor("keep");
    this.#isKept = true;
    return this;
  }

  get disposed(): boolean {
    return this.#target === NO_HANDLE;
  }

  /** Frees this now. Views of a tensor, and the graph that saved it, are not affected. */
  dispose(): void {
    const target = this.#target;
    this.#target = NO_HANDLE;
    if (typeof target === "number" && target !== NO_HANDLE) backend.release(target);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toJSON(): unknown {
    return rejectJson(`a ${this.constructor.name}`);
  }
}

addReadOnlySetters(Resource.prototype);
Object.setPrototypeOf(Resource.prototype, INDEX_GUARD);

// Where a browser lacks the symbol, compilers of `using` look for this one.
if (!Symbol.dispose) {
  const { dispose } = Resource.prototype;
  Object.defineProperty(Resource.prototype, Symbol.for("Symbol.dispose"), { value: dispose });
}

/** Adds `value` to `found`, with everything inside its arrays, maps, sets and plain objects. */
function collectNestedValues(value: unknown, found: Set<unknown>): Set<unknown> {
  if (typeof value !== "object" || found.has(value)) return found;
  found.add(value);
  const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set;
  const items = isCollection ? value.values() : isPlainObject(value) ? Object.values(value) : [];
  for (const item of items) collectNestedValues(item, found);
  return found;
}

const DEFERRED_RESULTS = new Set<unknown>(["Promise", "Generator", "AsyncGenerator"]);

/** Rejects an async or generator function, whose body would run after the caller has returned. */
export function runSynchronously<Result>(caller: string, callback: () => Result): Result {
  const result = callback();
  const isObject = typeof result === "object" && result !== null && !(result instanceof Resource);
  if (isObject && DEFERRED_RESULTS.has(Reflect.get(result, Symbol.toStringTag))) {
    throw new RushlightError("TypeError", `${caller}: expected a synchronous function`);
  }
  return result;
}

/**
 * Runs `callback`, then frees the tensors that it made, except those that it returns or keeps. They may
 * be returned inside arrays, maps, sets and plain objects.
 */
export function scope<Result>(callback: () => Result): Result {
  const outer = scopeResources;
  const resources: Resource[] = (scopeResources = []);
  let result: unknown, returned: Set<unknown> | undefined;
  try {
    result = runSynchronously("scope", callback);
    if (typeof result === "object" && !(result instanceof Resource)) {
      returned = collectNestedValues(result, new Set());
    }
    return result as Result;
  } finally {
    scopeResources = outer;
    for (const resource of resources)
      resource.leaveScope(returned?.has(resource) ?? resource === result);
  }
}
