/** One overload, ready to be matched against a call and to run. */
import { RushlightError, shown } from "./errors";
import { begin, findCommand, put, run, take, takeInt, takeList, takeScalar } from "./frame";
import { Numbers, Slot } from "./parameters";
import type { Overload } from "./schema";
import { Tensor, tensorWithHandle } from "./tensor";
import { type Options, dtypeWithCode, isInt } from "./values";

/** The result of an attempt whose arguments do not fit. */
export const MISMATCH = Symbol("mismatch");

const NOT_POSITIONAL = 1 << 20;
const REQUIRES_GRAD = new Slot({ name: "requires_grad", type: "bool", default: false });

export class Signature {
  /** The C function's parameters, then a factory's `requires_grad`. */
  readonly #slots: Slot[];
  readonly #positional: string[];
  /** For each slot, its position among the arguments of a call. */
  readonly #positions: number[];
  /** The same, once `#arrange` has put the arguments in the slots' order. */
  readonly #slotPositions: number[];
  readonly #command: number;
  readonly #returnsTensor: boolean;
  readonly #isFactory: boolean;
  readonly #isVariadic: boolean;

  constructor(
    readonly name: string,
    readonly overload: Overload,
    isMethod: boolean,
  ) {
    const { parameters, positional, receiver } = overload;
    this.#isFactory = overload.isFactory === true;
    this.#isVariadic = overload.variadic === true;
    this.#returnsTensor = overload.returns === "Tensor";
    this.#slots = parameters.map((parameter) => new Slot(parameter));
    if (this.#isFactory) this.#slots.push(REQUIRES_GRAD);
    this.#positional = isMethod
      ? [receiver!, ...positional.filter((name) => name !== receiver)]
      : positional;
    this.#positions = this.#slots
      .map((slot) => this.#positional.indexOf(slot.name))
      .map((position) => (position < 0 ? NOT_POSITIONAL : position));
    this.#slotPositions = this.#slots.map((_, i) => i);
    this.#command = findCommand(overload.call);
  }

  /** Runs the op, or gives MISMATCH. Checking and writing the arguments is one pass, for speed. */
  attempt(args: unknown[], options: Options | undefined, numbers: Numbers): unknown {
    const last = this.#positional.length - 1;
    if (this.#isVariadic && isInt(args[last])) args = packVariadic(args, last);
    if (args.length > last + 1) return MISMATCH;
    const values = options ? this.#arrange(args, options) : args;
    if (typeof values === "string") return MISMATCH;
    const positions = options ? this.#slotPositions : this.#positions;
    const slots = this.#slots;
    let value;
    begin();
    for (let i = 0; i < slots.length; i++) {
      const slot = slots[i]!;
      const position = positions[i]!;
      value = position < values.length ? values[position] : undefined;
      const isDefault = value === undefined;
      if (isDefault) value = slot.default;
      // The targets of an out form follow the C function's parameters directly.
      if (slot === REQUIRES_GRAD && typeof value === "boolean") break;
      if (!slot.put(this.name, value, isDefault ? Numbers.IntegralAreInts : numbers))
        return MISMATCH;
    }
    const result =
      options?.out != null && this.overload.out
        ? this.#runInto(options.out)
        : this.#runAndTake(values, positions);
    if (this.#isFactory && value) (result as Tensor).requires_grad = true;
    return result;
  }

  /** Why `attempt` gave MISMATCH. */
  explain(args: unknown[], options: Options | undefined): string {
    const last = this.#positional.length - 1;
    if (this.#isVariadic && isInt(args[last])) args = packVariadic(args, last);
    if (args.length > last + 1) return "too many arguments";
    const values = this.#arrange(args, options);
    if (typeof values === "string") return values;
    begin();
    const index = this.#slots.findIndex((slot, i) => {
      const value = values[i] === undefined ? slot.default : values[i];
      return !slot.put(this.name, value, Numbers.AreOperands);
    });
    const { name, type } = this.#slots[index]!;
    if (values[index] === undefined) return `missing argument '${name}'`;
    return `'${name}' must be of type ${type}, but is ${shown(values[index])}`;
  }

  /** A value for each slot, or the reason that the options do not fit. */
  #arrange(args: unknown[], options: Options | undefined): unknown[] | string {
    if (options && this.overload.positionalOnly) return "takes no options";
    const values = this.#positions.map((position) =>
      position < args.length ? args[position] : undefined,
    );
    for (const name in options) {
      if (name === "out" && this.overload.out) continue;
      const index = this.#indexOf(name);
      if (index < 0) return `unknown option '${name}'`;
      if (values[index] !== undefined) return `'${name}' is given twice`;
      values[index] = options[name];
    }
    return values;
  }

  #indexOf(name: string): number {
    return this.#slots.findIndex((slot) => slot.name === name);
  }

  #runInto(out: unknown): unknown {
    const names = Array.isArray(this.overload.returns) ? this.overload.returns : undefined;
    const outs = names && Array.isArray(out) ? [...out] : [out];
    if (outs.length !== (names?.length ?? 1) || !outs.every((tensor) => tensor instanceof Tensor)) {
      const expected = names ? `${names.length} tensors` : "a tensor";
      const cause = `'out' must be ${expected}, but is ${shown(out)}`;
      throw new RushlightError("TypeError", `${this.name}: ${cause}`);
    }
    for (const tensor of outs) put(tensor.handleFor(this.name));
    run(findCommand(this.overload.out!));
    return names ? addResultNames(outs, names) : out;
  }

  #runAndTake(values: unknown[], positions: number[]): unknown {
    run(this.#command);
    if (this.#returnsTensor) return tensorWithHandle(take());
    const { returns } = this.overload;
    switch (returns) {
      case "Tensor[]":
        return takeList().map(tensorWithHandle);
      case "Scalar":
        return takeScalar();
      case "int":
        return takeInt();
      case "float":
        return take();
      case "bool":
        return take() !== 0;
      case "ScalarType":
        return dtypeWithCode(take());
    }
    if (typeof returns === "string") return undefined;
    if (!Array.isArray(returns)) return values[positions[this.#indexOf(returns.parameter)]!];
    return addResultNames(returns.map(take).map(tensorWithHandle), returns);
  }

  toString(): string {
    const others = this.#slots
      .map(({ name }) => name)
      .filter((name) => !this.#positional.includes(name))
      .concat(this.overload.out ? ["out"] : []);
    const options =
      others.length > 0 && !this.overload.positionalOnly ? [`{${others.join(", ")}}`] : [];
    return `${this.name}(${[...this.#positional, ...options].join(", ")})`;
  }
}

/** The arguments from `start` on, as one list. */
function packVariadic(args: unknown[], start: number): unknown[] {
  const leading = args.slice(0, start);
  leading.push(args.slice(start));
  return leading;
}

/** Lets several results be read by name as well as by position. */
function addResultNames(tensors: Tensor[], names: string[]): Tensor[] {
  names.forEach((name, index) => Object.defineProperty(tensors, name, { value: tensors[index] }));
  return tensors;
}
