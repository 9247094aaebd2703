/** What each type of parameter accepts, and how it goes into the frame. */
import { recordDevice } from "./cuda";
import { ABSENT, NO_HANDLE, NUMBER_FOLLOWS, put, putInt, putScalar, putString } from "./frame";
import type { Parameter, ParameterType } from "./schema";
import { Generator } from "./settings";
import { type Operand, Tensor } from "./tensor";
import { DTYPES, LAYOUTS, MEMORY_FORMATS, isInt, isNameIn, isScalar, isText } from "./values";

/** The parameter types that are handled alike. A small number makes the switch below a jump. */
const enum Kind {
  Tensor,
  Operand,
  Scalar,
  Int,
  Ints,
  Float,
  Bool,
  Code,
  Tensors,
  OptionalTensors,
  Text,
  Device,
  Generator,
}

const KINDS: Record<ParameterType, [Kind, codes?: Record<string, number>]> = {
  Tensor: [Kind.Tensor],
  Operand: [Kind.Operand],
  Scalar: [Kind.Scalar],
  int: [Kind.Int],
  "int[]": [Kind.Ints],
  float: [Kind.Float],
  bool: [Kind.Bool],
  ScalarType: [Kind.Code, DTYPES],
  Layout: [Kind.Code, LAYOUTS],
  MemoryFormat: [Kind.Code, MEMORY_FORMATS],
  "Tensor[]": [Kind.Tensors],
  "Tensor?[]": [Kind.OptionalTensors],
  str: [Kind.Text],
  Device: [Kind.Device],
  Generator: [Kind.Generator],
};

/** These write null as ABSENT, and the others as 0. */
const HAVE_LENGTH_OR_CODE = [Kind.Ints, Kind.Code, Kind.Text, Kind.Device];

/** How one call treats plain numbers, as flags. */
export const enum Numbers {
  Default = 0,
  /** A number may stand for a tensor that is only read. */
  AreOperands = 1,
  /** Beside a tensor, an integral number must not promote it. With no tensor, numbers make float32. */
  IntegralAreInts = 2,
}

export function putOperand(op: string, value: Operand, integralIsInt: boolean): void {
  if (value instanceof Tensor) return put(value.handleFor(op));
  put(NUMBER_FOLLOWS);
  putScalar(value, integralIsInt);
}

export function putTensors(op: string, value: unknown, allowsNull: boolean): boolean {
  if (!Array.isArray(value)) return false;
  put(value.length);
  for (const item of value) {
    if (item instanceof Tensor) put(item.handleFor(op));
    else if (item === null && allowsNull) put(NO_HANDLE);
    else return false;
  }
  return true;
}

/** A parameter, ready to be written. */
export class Slot {
  readonly name: string;
  readonly type: ParameterType;
  /** Undefined if a value is required. */
  readonly default: unknown;
  readonly #kind: Kind;
  readonly #codes: Record<string, number> | undefined;
  readonly #repeat: number;
  /** The cell that stands for null, if that is allowed. */
  readonly #nullCell: number | undefined;

  constructor({ name, type, nullable, default: fallback, repeat = 0 }: Parameter) {
    this.name = name;
    this.type = type;
    this.default = fallback ?? (nullable && null);
    [this.#kind, this.#codes] = KINDS[type];
    this.#repeat = repeat;
    this.#nullCell = nullable && (HAVE_LENGTH_OR_CODE.includes(this.#kind) ? ABSENT : 0);
  }

  /** False if the value does not fit. Then part of it may have been written. */
  put(op: string, value: unknown, numbers: Numbers): boolean {
    if (value instanceof Tensor) {
      if (this.#kind > Kind.Operand) return false;
      put(value.handleFor(op));
      return true;
    }
    if (value !== null) return this.#putValue(op, value, numbers);
    if (this.#nullCell === undefined) return false;
    put(this.#nullCell);
    return true;
  }

  #putValue(op: string, value: unknown, numbers: Numbers): boolean {
    const integralIsInt = (numbers & Numbers.IntegralAreInts) !== 0;
    switch (this.#kind) {
      case Kind.Tensor:
        return false;
      case Kind.Operand:
        if (!(numbers & Numbers.AreOperands) || !isScalar(value)) return false;
        putOperand(op, value, integralIsInt);
        return true;
      case Kind.Scalar:
        if (!isScalar(value)) return false;
        putScalar(value, integralIsInt);
        return true;
      case Kind.Int:
        if (!isInt(value)) return false;
        if (this.#nullCell !== undefined) put(1);
        putInt(value);
        return true;
      case Kind.Float:
      case Kind.Bool:
        if (this.#kind === Kind.Bool ? typeof value !== "boolean" : typeof value !== "number") {
          return false;
        }
        if (this.#nullCell !== undefined) put(1);
        put(typeof value === "number" ? value : value ? 1 : 0);
        return true;
      case Kind.Ints:
        return this.#putInts(value);
      case Kind.Code:
        if (!isNameIn(this.#codes!, value)) return false;
        put(this.#codes![value as string]!);
        return true;
      case Kind.Tensors:
      case Kind.OptionalTensors:
        return putTensors(op, value, this.#kind === Kind.OptionalTensors);
      case Kind.Text:
      case Kind.Device:
        if (!isText(value) || (this.#kind === Kind.Device && isNameIn(DTYPES, value))) return false;
        putString(this.#kind === Kind.Device ? recordDevice(value) : value);
        return true;
      case Kind.Generator:
        if (!(value instanceof Generator)) return false;
        put(value.handleFor(op));
        return true;
    }
  }

  #putInts(value: unknown): boolean {
    const isList = Array.isArray(value);
    if (!isList && this.#repeat === 0) return false;
    const length = isList ? value.length : this.#repeat;
    put(length);
    for (let i = 0; i < length; i++) {
      const item: unknown = isList ? value[i] : value;
      if (!isInt(item)) return false;
      putInt(item);
    }
    return true;
  }
}
