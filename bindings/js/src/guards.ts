/** Errors for operations that JavaScript would otherwise let give a wrong result silently. */
import { RushlightError } from "./errors";

/**
 * As the value of an enumerable field, this makes structuredClone and postMessage throw, with its
 * description as their message. They have no hook, and would otherwise copy an empty object.
 */
export const UNCLONEABLE: symbol = Symbol(
  "a Rushlight object belongs to one thread; send torch.serialize(value) and call torch.load(bytes)",
);

export function rejectJson(typeName: string): never {
  const cause = `${typeName} has no JSON form; use torch.save or torch.serialize`;
  throw new RushlightError("TypeError", `JSON.stringify: ${cause}`);
}

/** Returns a setter that throws. With no setter, sloppy mode would ignore the assignment. */
export function createReadOnlySetter(name: string): () => never {
  return () => {
    throw new RushlightError("TypeError", `${name}: this property is read-only`);
  };
}

export function addReadOnlySetters(prototype: object): void {
  for (const [name, { get, set }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (get && !set) Object.defineProperty(prototype, name, { set: createReadOnlySetter(name) });
  }
}

function checkNotIndex(key: string | symbol, method: string, suffix: string): void {
  if (typeof key !== "string" || !/^-?\d/.test(key)) return;
  const cause = `a tensor has no elements as properties; use x.${method}(${key}${suffix})`;
  throw new RushlightError("TypeError", `x[${key}]: ${cause}`);
}

/** The end of a tensor's prototype chain, which only a missing property reaches. */
export const INDEX_GUARD: object = new Proxy(
  {},
  {
    get(target, key, receiver) {
      checkNotIndex(key, "get", "");
      return Reflect.get(target, key, receiver);
    },
    set(target, key, value, receiver) {
      checkNotIndex(key, "set", ", value");
      return Reflect.set(target, key, value, receiver);
    },
  },
);
