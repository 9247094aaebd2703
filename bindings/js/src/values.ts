/** The plain values that ops take and give. */

// Each name's code in the C ABI.
export const DTYPES = {
  uint8: 0,
  int8: 1,
  int16: 2,
  int32: 3,
  int64: 4,
  float16: 5,
  float32: 6,
  float64: 7,
  complex64: 9,
  complex128: 10,
  bool: 11,
  bfloat16: 15,
} as const;
export const LAYOUTS = { strided: 0 } as const;
export const MEMORY_FORMATS = {
  contiguous_format: 0,
  preserve_format: 1,
  channels_last: 2,
  channels_last_3d: 3,
} as const;

export type Dtype = keyof typeof DTYPES;
export type Layout = keyof typeof LAYOUTS;
export type MemoryFormat = keyof typeof MEMORY_FORMATS;
/** "cpu", "cuda", "cuda:1", or "gpu" for the best device that there is. */
export type Device = string;

export class Complex {
  constructor(
    readonly real: number,
    readonly imag: number,
  ) {}
}

/** The object at the end of a call, which gives arguments by name. */
export type Options = Record<string, unknown>;
export type Int = number | bigint;
export type Scalar = number | bigint | boolean | Complex;

export function isInt(value: unknown): value is Int {
  return (
    Number.isSafeInteger(value) || (typeof value === "bigint" && BigInt.asIntN(64, value) === value)
  );
}

export function isScalar(value: unknown): value is Scalar {
  return (
    typeof value === "number" ||
    typeof value === "boolean" ||
    isInt(value) ||
    value instanceof Complex
  );
}

/** A string that C can take. */
export function isText(value: unknown): value is string {
  return typeof value === "string" && !value.includes("\0");
}

export function isNameIn(names: object, value: unknown): boolean {
  return typeof value === "string" && Object.hasOwn(names, value);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  // Not a test against Object.prototype, which differs in a test runner's sandbox.
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

export function hasShape(tensor: { shape: number[] }, shape: readonly number[]): boolean {
  return String(tensor.shape) === String(shape);
}

/** A number, unless that would lose digits. */
export function narrowed(value: bigint): Int {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

const DTYPE_NAMES = new Map(
  Object.entries(DTYPES).map(([name, code]) => [code as number, name as Dtype]),
);

export function dtypeWithCode(code: number): Dtype {
  return DTYPE_NAMES.get(code)!;
}
