import { inheritStrictness, recordDevice } from "./cuda";
import {
  type Nested,
  type TensorData,
  type TypedArray,
  toNested,
  toTypedArray,
  upload,
} from "./elements";
import { RushlightError, checkArgumentCount, checkOptions, isFlag, shown } from "./errors";
import { NO_HANDLE, backend, call, take, takeDevice, takeNumbers } from "./frame";
import { addReadOnlySetters } from "./guards";
import { Resource, scope } from "./resource";
import { is_grad_enabled, no_grad } from "./settings";
import {
  DTYPES,
  type Device,
  type Dtype,
  type Scalar,
  dtypeWithCode,
  hasShape,
  isNameIn,
  isPlainObject,
  isText,
} from "./values";

/** A tensor, or a plain number in its place. */
export type Operand = Tensor | Scalar;

export interface TensorOptions {
  dtype?: Dtype | null;
  device?: Device | null;
  requires_grad?: boolean;
}

export interface BackwardOptions {
  /** Allow another pass over the same graph. */
  retain_graph?: boolean;
  /** Record this pass, for higher derivatives. */
  create_graph?: boolean;
}

/** In place of a tensor's data: take the handle that follows. */
const FROM_HANDLE = Symbol("from handle");

const TENSOR_OPTIONS = {
  dtype: (value: unknown) => isNameIn(DTYPES, value),
  device: isText,
  requires_grad: isFlag,
};

function getOptionalHandle(op: string, value: unknown): number {
  if (value instanceof Tensor) return value.handleFor(op);
  if (value == null) return NO_HANDLE;
  throw new RushlightError("TypeError", `${op}: expected a Tensor, but got ${shown(value)}`);
}

/** @internal */
export function tensorWithHandle(handle: number): Tensor {
  return new Tensor(FROM_HANDLE, handle);
}

/** js_pytorch.ts and subscripts.ts declare the other members, the registry's ops among them. */
export class Tensor extends Resource {
  #hasRunBackward = false;

  /** Copies a number, nested arrays or a typed array. Plain numbers make float32. */
  constructor(data: TensorData, options?: TensorOptions);
  constructor(data: TensorData, requires_grad?: boolean, device?: Device);
  /** @internal */
  constructor(data: typeof FROM_HANDLE, handle: number);
  constructor(data: unknown, second?: unknown, device?: Device) {
    if (data === FROM_HANDLE) {
      super(second as number);
      return;
    }
    checkArgumentCount("tensor", arguments.length, 3);
    const allOptions = isPlainObject(second)
      ? { device, ...second }
      : { requires_grad: second, device };
    if (second !== undefined || device !== undefined)
      checkOptions("tensor", allOptions, TENSOR_OPTIONS);
    const options = allOptions as TensorOptions;
    super(upload(data, options.dtype ?? null, options.device ?? null));
    if (options.device) inheritStrictness(this, [recordDevice(options.device)]);
    if (options.requires_grad) this.requires_grad = true;
  }

  #describe(op: string) {
    call("describe", this.handleFor(op));
    return {
      dtype: dtypeWithCode(take()),
      device: takeDevice(),
      requiresGrad: take() !== 0,
      isLeaf: take() !== 0,
      shape: takeNumbers(take()),
    };
  }

  get shape(): number[] {
    return this.#describe("shape").shape;
  }

  /** The number of dimensions. */
  get ndims(): number {
    return this.shape.length;
  }

  dim(): number {
    checkArgumentCount("dim", arguments.length, 0);
    return this.shape.length;
  }

  /** The length of `data`. */
  get length(): number {
    return this.shape[0] ?? 1;
  }

  /** The number of elements. */
  numel(): number {
    checkArgumentCount("numel", arguments.length, 0);
    return this.shape.reduce((product, size) => product * size, 1);
  }

  get dtype(): Dtype {
    return this.#describe("dtype").dtype;
  }

  get device(): Device {
    return this.#describe("device").device;
  }

  /** A row-major copy. Half precision widens to float32, and a complex number takes two elements. */
  toTypedArray(): TypedArray {
    checkArgumentCount("toTypedArray", arguments.length, 0);
    const { dtype, shape } = this.#describe("toTypedArray");
    return toTypedArray(this.handleFor("toTypedArray"), dtype, shape);
  }

  /** A copy as nested arrays. An int64 is a BigInt only where a number would lose digits. */
  tolist(): Nested {
    const { dtype, shape } = this.#describe("tolist");
    return toNested(this.handleFor("tolist"), dtype, shape);
  }

  /** `tolist()`, but always an array. Assigning to it writes the elements back. */
  get data(): Nested[] {
    return this.ndims === 0 ? [this.tolist()] : this.tolist();
  }

  set data(data: Tensor | TensorData) {
    no_grad(() => scope(() => this.copy_(this.#convertLike("data", data))));
  }

  /** `data` as a tensor with this one's shape, dtype and device. */
  #convertLike(op: string, data: Tensor | TensorData): Tensor {
    const { dtype, shape } = this.#describe(op);
    const source = data instanceof Tensor ? data.detach() : new Tensor(data, { dtype });
    if (!hasShape(source, shape) && !(shape.length === 0 && source.numel() === 1)) {
      const cause = `expected shape [${shape}], but got [${source.shape}]`;
      throw new RushlightError("ValueError", `${op}: ${cause}`);
    }
    if (source.dtype !== dtype) {
      throw new RushlightError(
        "TypeError",
        `${op}: expected dtype ${dtype}, but got ${source.dtype}`,
      );
    }
    return source.reshape(shape).to(this);
  }

  get requires_grad(): boolean {
    return this.#describe("requires_grad").requiresGrad;
  }

  set requires_grad(requires_grad: boolean) {
    checkOptions("requires_grad", { requires_grad }, TENSOR_OPTIONS);
    call("set_requires_grad", this.handleFor("requires_grad"), requires_grad ? 1 : 0);
  }

  requires_grad_(requires_grad = true): this {
    this.requires_grad = requires_grad;
    return this;
  }

  /** Whether the tensor has no recorded history. */
  get is_leaf(): boolean {
    return this.#describe("is_leaf").isLeaf;
  }

  /** The gradient that the tensor has collected. Assigning null clears it. */
  get grad_tensor(): Tensor | null {
    call("get_grad", this.handleFor("grad"));
    const handle = take();
    return handle === NO_HANDLE ? null : tensorWithHandle(handle);
  }

  set grad_tensor(grad: Tensor | null) {
    call("set_grad", this.handleFor("grad"), getOptionalHandle("grad", grad));
  }

  /** The `data` of `grad_tensor`, as in js-pytorch. */
  get grad(): Nested[] | undefined {
    const grad = this.grad_tensor;
    try {
      return grad?.data;
    } finally {
      grad?.dispose();
    }
  }

  set grad(grad: Tensor | TensorData | null | undefined) {
    scope(() => {
      this.grad_tensor = grad == null ? null : this.#convertLike("grad", grad).detach();
    });
  }

  /** Sets the gradient to zeros. */
  zero_grad(): void {
    checkArgumentCount("zero_grad", arguments.length, 0);
    scope(() => {
      this.grad_tensor = this.zeros_like();
    });
  }

  /** Makes a tensor that is not a leaf keep its gradient. */
  retain_grad(): void {
    call("retain_grad", this.handleFor("retain_grad"));
  }

  /** Adds to the gradient of each leaf that this depends on. `gradient` is all ones by default. */
  backward(gradient?: Tensor | null, options: BackwardOptions = {}): void {
    checkArgumentCount("backward", arguments.length, 2);
    checkOptions("backward", options, { retain_graph: isFlag, create_graph: isFlag });
    const { create_graph = false, retain_graph = create_graph } = options;
    const ones = gradient == null && this.numel() !== 1 ? this.ones_like() : null;
    try {
      const seed = getOptionalHandle("backward", gradient ?? ones);
      call(
        "backward",
        this.handleFor("backward"),
        seed,
        Number(retain_graph),
        Number(create_graph),
      );
      this.#hasRunBackward = true;
    } finally {
      ones?.dispose();
    }
  }

  /** The text that PyTorch prints for the tensor. */
  override toString(): string {
    if (this.disposed) return "tensor(<disposed>)";
    call("format", this.handleFor("toString"));
    return backend.text();
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  override toJSON(): Nested {
    return this.tolist();
  }

  /** JavaScript's operators call this. Only a single element has a value that they can use. */
  [Symbol.toPrimitive](hint: string): string | number | bigint {
    if (hint === "string") return this.toString();
    const { dtype, shape, requiresGrad } = this.#describe("valueOf");
    if (this.numel() !== 1 || dtype.startsWith("complex")) {
      const cause = `a ${dtype} tensor of shape [${shape}] cannot be converted to a number`;
      const advice = "use a method such as x.lt(y) or x.add(y), or String(x) for its text";
      throw new RushlightError("TypeError", `valueOf: ${cause}; ${advice}`);
    }
    // Otherwise `loss.add(0.1 * penalty)` would lose the penalty's gradient.
    if (requiresGrad && is_grad_enabled() && !this.#hasRunBackward) {
      const cause = "an operator would discard the gradient that this tensor requires";
      const advice = "use a method such as x.mul(y), or x.item() for its value";
      throw new RushlightError("TypeError", `valueOf: ${cause}; ${advice}`);
    }
    const value = this.item();
    return typeof value === "bigint" ? value : Number(value);
  }

  /** Views of the slices along the first dimension. */
  [Symbol.iterator](): Iterator<Tensor> {
    if (this.dim() === 0) throw new RushlightError("TypeError", "iteration over a 0-d tensor");
    return this.unbind().values();
  }
}

addReadOnlySetters(Tensor.prototype);

/** The state of the default generator, as a tensor of bytes in PyTorch's layout. */
export function get_rng_state(): Tensor {
  call("get_rng_state");
  return tensorWithHandle(take());
}

/** Makes the default generator go on from a state that `get_rng_state` gave. */
export function set_rng_state(state: Tensor): void {
  call("set_rng_state", getOptionalHandle("set_rng_state", state));
}

/** Copies a number, nested arrays or a typed array. Plain numbers make float32. */
export function tensor(data: TensorData, options?: TensorOptions): Tensor;
export function tensor(data: TensorData, requires_grad?: boolean, device?: Device): Tensor;
export function tensor(
  data: TensorData,
  second?: TensorOptions | boolean,
  device?: Device,
): Tensor {
  checkArgumentCount("tensor", arguments.length, 3);
  return new Tensor(data, second as boolean, device);
}
