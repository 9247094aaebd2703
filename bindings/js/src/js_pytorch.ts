/** js-pytorch's calls that take JavaScript values, which the registry has no words for. */
import { addToTensor, ops } from "./dispatch";
import type { Nested, TensorData } from "./elements";
import { RushlightError, checkArgumentCount } from "./errors";
import type { OpFunctions, OpMethods } from "./ops";
import { scope } from "./resource";
import { Tensor } from "./tensor";
import type { Device, Scalar } from "./values";

type Indices = Tensor | TensorData;
type Predicate = (element: Nested) => unknown;

declare module "./tensor" {
  interface Tensor extends Omit<OpMethods, keyof JsPytorchMembers>, JsPytorchMembers {}
}

export interface JsPytorchMembers {
  /** `data`, except that assigning to one of its elements also writes to the tensor. */
  get _data(): Nested[];
  set _data(data: Tensor | TensorData);
  /** `grad_tensor`. */
  _grad: Tensor | null;
  /** The rows at `rows`, or the elements at each pair of `rows` and `columns`. */
  at(rows: Indices, columns?: Indices): Tensor;
  /** Also takes a predicate, which tests the elements of `mask`, or else of this tensor. */
  masked_fill: OpMethods["masked_fill"] & {
    (mask: Tensor, predicate: Predicate, value: Scalar): Tensor;
    (predicate: Predicate, value: Scalar): Tensor;
  };
}

export function toIndexTensor(op: string, indices: Indices): Tensor {
  if (indices instanceof Tensor && indices.dtype === "int64") return indices;
  const isMask = Array.isArray(indices) && typeof (indices as unknown[]).flat(64)[0] === "boolean";
  const dtype = isMask ? null : "float64";
  const source = indices instanceof Tensor ? indices : new Tensor(indices, { dtype });
  const integers = source.to("int64");
  if (!integers.to(source.dtype).equal(source)) {
    throw new RushlightError("IndexError", `${op}: indices must be integers`);
  }
  return source.dtype === "bool" ? source : integers;
}

/** The rows at `rows`, or the elements at each pair of `rows` and `columns`. */
export function at(self: Tensor, rows: Indices, columns?: Indices): Tensor {
  checkArgumentCount("at", arguments.length, 3);
  return scope(() =>
    ops.index(
      self,
      (columns == null ? [rows] : [rows, columns]).map((each) => toIndexTensor("at", each)),
    ),
  );
}

function maskedFill(self: Tensor, ...rest: unknown[]): Tensor {
  if (typeof rest[0] === "function") rest.unshift(self);
  const [tested, predicate, ...others] = rest;
  const fill = ops.masked_fill as (...args: unknown[]) => Tensor;
  if (typeof predicate !== "function" || !(tested instanceof Tensor)) return fill(self, ...rest);
  const elements: unknown[] = tested.data.flat(Infinity);
  const passes = Uint8Array.from(elements, (element) => (predicate(element) ? 1 : 0));
  return scope(() => {
    const mask = new Tensor(passes, { dtype: "bool", device: tested.device });
    return fill(self, mask.reshape(tested.shape), ...others);
  });
}

function tril(...args: unknown[]): Tensor {
  if (!Array.isArray(args[0])) return (ops.tril as (...args: unknown[]) => Tensor)(...args);
  return scope(() => {
    const ones = (ops.ones as (...args: unknown[]) => Tensor)(...args);
    const lower = ones.detach().tril();
    lower.requires_grad = ones.requires_grad;
    return lower;
  });
}

/** Ops that take js-pytorch's arguments as well as their own. */
export const extendedOps = {
  masked_fill: maskedFill as OpFunctions["masked_fill"] & {
    (self: Tensor, mask: Tensor, predicate: Predicate, value: Scalar): Tensor;
    (self: Tensor, predicate: Predicate, value: Scalar): Tensor;
  },
  /** Given a shape, makes ones on and below the diagonal. */
  tril: tril as OpFunctions["tril"] & {
    (shape: readonly number[], requires_grad?: boolean, device?: Device): Tensor;
  },
};

for (const [name, call] of Object.entries({ at, masked_fill: maskedFill })) {
  const method = function (this: Tensor, ...args: [Tensor]): Tensor {
    return call(this, ...args);
  };
  addToTensor(name, { value: method, writable: true });
}

/** The ordinary array behind each proxy that `_data` returns. */
const proxiedRows = new WeakMap<object, Nested[]>();

/** Wraps the rows at `indices`, so that an assignment to them also reaches `tensor`. */
function createWritingProxy(tensor: Tensor, rows: Nested[], indices: number[]): Nested[] {
  const getIndices = (key: string | symbol) =>
    typeof key === "string" && /^\d+$/.test(key) ? [...indices, Number(key)] : undefined;
  const proxy = new Proxy(rows, {
    get(_, key) {
      const item: unknown = Reflect.get(rows, key);
      return Array.isArray(item) ? createWritingProxy(tensor, item, getIndices(key)!) : item;
    },
    set(_, key, value) {
      const subscripts = getIndices(key);
      if (!subscripts) throw new RushlightError("TypeError", `_data: cannot set ${String(key)}`);
      scope(() => {
        const elements = tensor.ndims === 0 ? tensor.detach().unsqueeze(0) : tensor.detach();
        const target = elements.get(...subscripts);
        target.data = value;
        rows[subscripts.at(-1)!] = target.tolist();
      });
      return true;
    },
  });
  if (indices.length === 0) proxiedRows.set(proxy, rows);
  return proxy;
}

addToTensor("_data", {
  get(this: Tensor) {
    return createWritingProxy(this, this.data, []);
  },
  set(this: Tensor, data: TensorData) {
    this.data = proxiedRows.get(data as object) ?? data;
  },
});
addToTensor("_grad", {
  get(this: Tensor) {
    return this.grad_tensor;
  },
  set(this: Tensor, grad: Tensor | null) {
    this.grad_tensor = grad;
  },
});
