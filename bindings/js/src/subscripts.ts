/** Python's x[1, 2:5, None, ..., mask], as x.get(1, "2:5", null, "...", mask). */
import { addToTensor } from "./dispatch";
import { RushlightError, shown } from "./errors";
import { begin, put, putInt, runAs, take } from "./frame";
import { putOperand } from "./parameters";
import { scope } from "./resource";
import { type Operand, Tensor, tensorWithHandle } from "./tensor";
import { type Int, isInt, isScalar } from "./values";

/** An index, a slice such as "1:-1" or "::2", "...", null for a new dimension, or many indices. */
export type Subscript = Int | string | null | boolean | Tensor | Indices;
type Indices = readonly (Int | boolean | Indices)[];

const enum Kind {
  Integer,
  Slice,
  NewAxis,
  Ellipsis,
  Bool,
  Tensor,
}

const SLICE = /^\s*(-?\d+)?\s*:\s*(-?\d+)?\s*(?::\s*(-?\d+)?\s*)?$/;
const MAX_INDEX = Number.MAX_SAFE_INTEGER;

function throwSubscriptError(op: string, subscript: unknown): never {
  const expected = 'an integer, a slice such as "1:5", "...", null, a tensor or an array';
  throw new RushlightError("IndexError", `${op}: expected ${expected}, not ${shown(subscript)}`);
}

function putSubscript(op: string, subscript: Subscript): void {
  if (isInt(subscript) || typeof subscript === "boolean") {
    put(isInt(subscript) ? Kind.Integer : Kind.Bool);
    putInt(isInt(subscript) ? subscript : Number(subscript));
  } else if (subscript instanceof Tensor) {
    put(Kind.Tensor);
    put(subscript.handleFor(op));
  } else if (subscript === null || subscript === "...") {
    put(subscript ? Kind.Ellipsis : Kind.NewAxis);
  } else {
    const parts =
      (typeof subscript === "string" && SLICE.exec(subscript)) ||
      throwSubscriptError(op, subscript);
    put(Kind.Slice);
    for (let i = 1; i <= 3; i++) {
      put(parts[i] === undefined ? 0 : 1);
      if (parts[i] !== undefined)
        putInt(Math.max(-MAX_INDEX, Math.min(Number(parts[i]), MAX_INDEX)));
    }
  }
}

function convertArraySubscript(op: string, subscript: Subscript): Subscript {
  if (!Array.isArray(subscript)) return subscript;
  const items: unknown[] = subscript.flat(64);
  const isMask = items.length > 0 && items.every((item) => typeof item === "boolean");
  if (!isMask && !items.every(isInt)) throwSubscriptError(op, subscript);
  return new Tensor(subscript, { dtype: isMask ? "bool" : "int64" });
}

function putSubscripts(op: string, tensor: Tensor, subscripts: readonly Subscript[]): void {
  begin();
  put(tensor.handleFor(op));
  put(subscripts.length);
  for (const subscript of subscripts) putSubscript(op, subscript);
}

function getItem(tensor: Tensor, subscripts: readonly Subscript[]): Tensor {
  if (subscripts.some(Array.isArray)) {
    return scope(() =>
      getItem(
        tensor,
        subscripts.map((subscript) => convertArraySubscript("get", subscript)),
      ),
    );
  }
  putSubscripts("get", tensor, subscripts);
  runAs("get", "get_item");
  return tensorWithHandle(take());
}

function setItem(tensor: Tensor, subscripts: readonly Subscript[], value: Operand): void {
  if (!(value instanceof Tensor) && !isScalar(value)) {
    const cause = `the last argument must be a tensor or a number, but is ${shown(value)}`;
    throw new RushlightError("TypeError", `set: ${cause}`);
  }
  if (subscripts.some(Array.isArray)) {
    return scope(() =>
      setItem(
        tensor,
        subscripts.map((subscript) => convertArraySubscript("set", subscript)),
        value,
      ),
    );
  }
  putSubscripts("set", tensor, subscripts);
  putOperand("set", value, true);
  runAs("set", "set_item");
}

declare module "./tensor" {
  interface Tensor {
    /** Python's `x[1, 2:5, None, ..., mask]` is `x.get(1, "2:5", null, "...", mask)`. */
    get(...subscripts: Subscript[]): Tensor;
    /** Python's `x[1, 2:5] = value` is `x.set(1, "2:5", value)`. */
    set(...args: [...subscripts: Subscript[], value: Operand]): this;
  }
}

// The generator reads these names, and keeps the ops clear of them.
const methods = {
  get(this: Tensor, ...subscripts: Subscript[]): Tensor {
    return getItem(this, subscripts);
  },
  set(this: Tensor, ...args: unknown[]): Tensor {
    setItem(this, args.slice(0, -1) as Subscript[], args.at(-1) as Operand);
    return this;
  },
};
for (const [name, value] of Object.entries(methods)) addToTensor(name, { value, writable: true });
