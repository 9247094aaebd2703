/** The base of every layer and model. */
import { type Placement, bind } from "./arguments";
import { ops } from "./dispatch";
import { RushlightError, checkArgumentCount, shown } from "./errors";
import { UNCLONEABLE, rejectJson } from "./guards";
import { Parameter, setData } from "./parameter";
import { scope } from "./resource";
import { no_grad } from "./settings";
import { Tensor } from "./tensor";
import { DTYPES, type Device, type Dtype, hasShape, isNameIn, isPlainObject } from "./values";

export type StateDict = Record<string, Tensor>;
export type Entry = [name: string, tensor: Tensor, isParameter: boolean];

function isFloating(dtype: Dtype): boolean {
  return /float|complex/.test(dtype);
}

/** The entries of an array, a plain object or a Map. Undefined for any other value. */
function getContainerEntries(value: unknown): Iterable<[unknown, unknown]> | undefined {
  if (Array.isArray(value))
    return value.some((item) => typeof item === "object") ? value.entries() : [];
  if (value instanceof Map) return value;
  return isPlainObject(value) ? Object.entries(value) : undefined;
}

/** The objects in `entries` and in the containers among them, under dotted names. */
function flattenEntries(
  entries: Iterable<[unknown, unknown]>,
  prefix = "",
  ancestors: object[] = [],
  result: [string, object][] = [],
): [string, object][] {
  for (const [key, value] of entries) {
    if (typeof value !== "object" || value === null || ancestors.includes(value)) continue;
    const name = prefix + String(key);
    const items = getContainerEntries(value);
    if (items) flattenEntries(items, `${name}.`, [...ancestors, value], result);
    else result.push([name, value]);
  }
  return result;
}

/**
 * Holds other modules and parameters in its fields, alone or in arrays, plain objects and maps. A
 * parameter is a Parameter, or any leaf that requires gradients.
 */
export class Module {
  training = true;
  /** @internal */
  readonly _uncloneable = UNCLONEABLE;
  readonly #buffers = new Set<string>();
  readonly #added: string[] = [];

  forward(..._inputs: any[]): any {
    const cause = `${this.constructor.name} does not define forward()`;
    throw new RushlightError("NotImplementedError", `forward: ${cause}`);
  }

  /** `training`, as js-pytorch has it. */
  get mode(): "train" | "eval" {
    return this.training ? "train" : "eval";
  }

  set mode(mode: "train" | "eval") {
    if (mode !== "train" && mode !== "eval") {
      throw new RushlightError(
        "ValueError",
        `mode: expected "train" or "eval", got ${shown(mode)}`,
      );
    }
    this.train(mode === "train");
  }

  /** For a layer whose parameters' names depend on its settings. */
  protected addParameter(name: string, parameter: Parameter): void {
    this.#added.push(name);
    Object.assign(this, { [name]: parameter });
  }

  protected addedParameters(): Tensor[] {
    return this.#added.map((name) => this[name as keyof this] as Tensor);
  }

  /** Sets a field to a tensor that is saved, but not trained. No scope frees it. */
  register_buffer(name: string, tensor: Tensor | null): void {
    checkArgumentCount("register_buffer", arguments.length, 2);
    this.#buffers.add(name);
    Object.assign(this, { [name]: tensor && tensor.keep() });
  }

  /** This module and all within it, each with its name. One that is shared has several. */
  named_modules(): [string, Module][] {
    checkArgumentCount("named_modules", arguments.length, 0);
    const search = (prefix: string, path: Module[]): [string, Module][] => [
      [prefix, path.at(-1)!],
      ...flattenEntries(Object.entries(path.at(-1)!)).flatMap(([name, child]) =>
        child instanceof Module && !path.includes(child)
          ? search(prefix ? `${prefix}.${name}` : name, [...path, child])
          : [],
      ),
    ];
    return search("", [this]);
  }

  /** Its own parameters, and then its own buffers. */
  protected ownEntries(): Entry[] {
    const [parameters, buffers]: [Entry[], Entry[]] = [[], []];
    for (const [name, value] of flattenEntries(Object.entries(this))) {
      if (!(value instanceof Tensor)) continue;
      if (this.#buffers.has(name)) buffers.push([name, value, false]);
      else if (
        value instanceof Parameter ||
        (!value.disposed && value.is_leaf && value.requires_grad)
      ) {
        parameters.push([name, value, true]);
      }
    }
    return [...parameters, ...buffers];
  }

  #entries(): Entry[] {
    return this.named_modules().flatMap(([prefix, module]) =>
      module
        .ownEntries()
        .map(([name, ...rest]): Entry => [prefix ? `${prefix}.${name}` : name, ...rest]),
    );
  }

  #getNamedTensors(returnParameters: boolean): [string, Tensor][] {
    const seen = new Set<Tensor>();
    return this.#entries()
      .filter(
        ([, tensor, isParameter]) =>
          isParameter === returnParameters && !seen.has(tensor) && seen.add(tensor),
      )
      .map(([name, tensor]) => [name, tensor]);
  }

  /** Each parameter once, in PyTorch's order: a module's own come before those of modules in it. */
  named_parameters(): [string, Tensor][] {
    checkArgumentCount("named_parameters", arguments.length, 0);
    return this.#getNamedTensors(true);
  }

  named_buffers(): [string, Tensor][] {
    checkArgumentCount("named_buffers", arguments.length, 0);
    return this.#getNamedTensors(false);
  }

  parameters(): Tensor[] {
    checkArgumentCount("parameters", arguments.length, 0);
    return this.named_parameters().map(([, tensor]) => tensor);
  }

  /** The parameters and buffers under PyTorch's names. They share this module's elements. */
  state_dict(): StateDict {
    checkArgumentCount("state_dict", arguments.length, 0);
    return Object.fromEntries(this.#entries().map(([name, tensor]) => [name, tensor.detach()]));
  }

  /** Copies the state in. If shapes differ, or when `strict` names, it changes nothing. */
  load_state_dict(
    state: StateDict,
    options?: { strict?: boolean },
  ): { missing_keys: string[]; unexpected_keys: string[] } {
    const op = "load_state_dict";
    const [strict] = bind<[boolean]>(
      op,
      [options ?? {}],
      [{ name: "strict", type: "bool", default: true }],
    );
    if (!isPlainObject(state)) {
      throw new RushlightError(
        "TypeError",
        `${op}: expected tensors by name, but got ${shown(state)}`,
      );
    }
    const own = new Map(this.#entries().map(([name, tensor]) => [name, tensor]));
    const absent = [...own.keys()].filter((name) => !Object.hasOwn(state, name));
    // Batch norms in old checkpoints have no batch count.
    const missing_keys = absent.filter((name) => !/(^|\.)num_batches_tracked$/.test(name));
    const unexpected_keys = Object.keys(state).filter((name) => !own.has(name));
    const errors = [
      ...missing_keys.map((name) => `"${name}" is missing`),
      ...unexpected_keys.map((name) => `"${name}" is unexpected`),
    ].filter(() => strict);
    for (const name of absent) own.delete(name);
    for (const [name, { shape }] of own) {
      const source = state[name];
      // Old checkpoints store a scalar as a vector of one element.
      const shapes = shape.length === 0 ? [shape, [1]] : [shape];
      if (source instanceof Tensor && shapes.some((each) => hasShape(source, each))) continue;
      errors.push(`"${name}" must have shape [${shape}], not ${shown(source?.shape ?? source)}`);
    }
    if (errors.length > 0) throw new RushlightError("RuntimeError", `${op}: ${errors.join("; ")}`);
    no_grad(() =>
      scope(() => own.forEach((tensor, name) => tensor.copy_(state[name]!.view(tensor.shape)))),
    );
    return { missing_keys, unexpected_keys };
  }

  protected setTraining(mode: boolean): void {
    this.training = mode;
  }

  /** Sets the mode of dropout, batch norm and the like. Gradients are recorded in either. */
  train(mode = true): this {
    bind("train", [mode], [{ name: "mode", type: "bool" }]);
    for (const [, module] of this.named_modules()) module.setTraining(mode);
    return this;
  }

  eval(): this {
    checkArgumentCount("eval", arguments.length, 0);
    return this.train(false);
  }

  zero_grad(): void {
    checkArgumentCount("zero_grad", arguments.length, 0);
    for (const parameter of this.parameters()) parameter.grad_tensor = null;
  }

  protected convert({ device, dtype }: Placement): void {
    for (const [, tensor] of this.ownEntries()) {
      const placement = { device, dtype: isFloating(tensor.dtype) ? dtype : null };
      const grad = tensor.grad_tensor;
      tensor.grad_tensor = null;
      setData(tensor, ops.to(tensor, placement));
      tensor.grad_tensor = grad && ops.to(grad, placement);
    }
  }

  /** Converts this module in place. A dtype applies to its floating-point tensors. */
  to(target: Device | Dtype | Placement): this {
    checkArgumentCount("to", arguments.length, 1);
    const key = isNameIn(DTYPES, target) ? "dtype" : "device";
    const options = isPlainObject(target) ? target : { [key]: target };
    const [placement] = bind<[Placement]>("to", [options], [], true);
    if (placement.dtype && !isFloating(placement.dtype)) {
      const cause = `a module converts only to a floating-point dtype, not to ${placement.dtype}`;
      throw new RushlightError("TypeError", `to: ${cause}`);
    }
    for (const [, module] of this.named_modules()) {
      no_grad(() => scope(() => module.convert(placement)));
    }
    return this;
  }

  protected release(): void {
    for (const [, tensor] of this.ownEntries()) tensor.dispose();
  }

  /** Frees the parameters and buffers now. */
  dispose(): void {
    for (const [, module] of this.named_modules()) module.release();
  }

  toJSON(): unknown {
    return rejectJson("a module");
  }
}
