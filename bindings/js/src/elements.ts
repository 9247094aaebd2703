/// <reference lib="esnext.float16" preserve="true" />
/** Moves elements between JavaScript's arrays and a tensor's handle. */
import { RushlightError, shown } from "./errors";
import { begin, put, putInts, putString, runAs, take } from "./frame";
import {
  Complex,
  DTYPES,
  type Device,
  type Dtype,
  type Scalar,
  isScalar,
  narrowed,
} from "./values";

const MAX_RANK = 64;

/** The array that holds each dtype's elements. A complex number takes two elements. */
const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float32: Float32Array,
  float64: Float64Array,
  float16: Float32Array,
  bfloat16: Float32Array,
  complex64: Float32Array,
  complex128: Float64Array,
  bool: Uint8Array,
};
/** The dtype that each typed array's elements are stored as. */
const STORED_DTYPES: Record<string, Dtype | undefined> = {
  Uint8Array: "uint8",
  Uint8ClampedArray: "uint8",
  Int8Array: "int8",
  Int16Array: "int16",
  Int32Array: "int32",
  BigInt64Array: "int64",
  Float16Array: "float16",
  Float32Array: "float32",
  Float64Array: "float64",
};
/** These have no dtype of their own, and take one that holds their values exactly. */
const WIDENED_DTYPES: Record<string, Dtype | undefined> = {
  Uint16Array: "int32",
  Uint32Array: "int64",
  BigUint64Array: "int64",
};
const LIMITS: Partial<Record<Dtype, [min: bigint, max: bigint]>> = {
  uint8: [0n, 255n],
  int8: [-128n, 127n],
  int16: [-32768n, 32767n],
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
};

/** A new ArrayBuffer costs several small ops, so short arrays that do not escape share this one. */
const SHARED = new ArrayBuffer(4096);

export type TypedArray =
  Uint8Array | Int8Array | Int16Array | Int32Array | BigInt64Array | Float32Array | Float64Array;
type InputArray = Uint8ClampedArray | Uint16Array | Uint32Array | BigUint64Array | Float16Array;
export type TensorData = Scalar | TypedArray | InputArray | readonly TensorData[];
/** A number, or arrays of them nested as deep as the tensor has dimensions, which no type knows. */
export type Nested = any;

function fail(kind: RushlightError["name"], cause: string): never {
  throw new RushlightError(kind, `tensor: ${cause}`);
}

/** An array that is good until the next call of this function. */
function getTemporaryArray(dtype: Dtype, length: number): TypedArray {
  const Type = ARRAYS[dtype];
  const fits = length * Type.BYTES_PER_ELEMENT <= SHARED.byteLength;
  return fits ? new Type(SHARED, 0, length) : new Type(length);
}

function isSequence(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** The class name of a typed array, which a subclass or another realm does not change. */
function getArrayType(data: unknown): string {
  return ArrayBuffer.isView(data) ? (data as TypedArray)[Symbol.toStringTag] : "Array";
}

function inferShape(data: unknown): number[] {
  const shape = [];
  for (let first = data; isSequence(first); first = first[0]) {
    if (shape.push(first.length) > MAX_RANK) fail("ValueError", `more than ${MAX_RANK} dimensions`);
  }
  return shape;
}

function flatten(data: unknown, shape: number[], depth: number, flat: Scalar[]): Scalar[] {
  if (depth === shape.length) {
    if (!isScalar(data)) {
      if (typeof data === "bigint") fail("OverflowError", `${shown(data)} does not fit in int64`);
      fail("TypeError", `expected a number, but got ${shown(data)}`);
    }
    flat.push(data);
  } else if (isSequence(data) && data.length === shape[depth]) {
    for (let i = 0; i < data.length; i++) flatten(data[i], shape, depth + 1, flat);
  } else {
    fail(
      "ValueError",
      `expected a row of length ${shape[depth]} in dimension ${depth}, but got ${shown(data)}`,
    );
  }
  return flat;
}

/** Adds the class name of each innermost row to `types`. */
function collectRowTypes(data: unknown, rank: number, types: string[]): string[] {
  if (rank > 1) for (const row of data as unknown[]) collectRowTypes(row, rank - 1, types);
  else if (!types.includes(getArrayType(data))) types.push(getArrayType(data));
  return types;
}

/** The dtype of rows that are typed arrays. Undefined if they are all ordinary arrays. */
function inferRowDtype(data: unknown, rank: number): Dtype | undefined {
  const types = collectRowTypes(data, rank, []);
  if (types.every((type) => type === "Array")) return undefined;
  const dtypes = types.map((type) => STORED_DTYPES[type] ?? WIDENED_DTYPES[type] ?? "float32");
  if (dtypes.every((dtype) => dtype === dtypes[0])) return dtypes[0];
  fail("TypeError", `the rows mix ${types.join(" and ")}; pass the dtype option`);
}

function inferDtype(flat: Scalar[]): Dtype {
  let dtype: Dtype = flat.length === 0 ? "float32" : "bool";
  for (const value of flat) {
    if (typeof value === "object") return "complex64";
    if (typeof value === "number") dtype = "float32";
    else if (typeof value === "bigint" && dtype === "bool") dtype = "int64";
  }
  return dtype;
}

/** The values in the widest array of their kind. The runtime rounds them from there. */
function toWidestArray(flat: Scalar[], dtype: Dtype): [TypedArray, Dtype] {
  if (dtype.startsWith("complex")) {
    const parts = flat.flatMap((z) => (z instanceof Complex ? [z.real, z.imag] : [Number(z), 0]));
    return [new Float64Array(parts), "complex128"];
  }
  if (dtype === "float32" && flat.every((value) => typeof value === "number")) {
    const array = getTemporaryArray(dtype, flat.length) as Float32Array;
    for (let i = 0; i < flat.length; i++) array[i] = flat[i]!;
    return [array, dtype];
  }
  const limits = LIMITS[dtype];
  const array = limits ? new BigInt64Array(flat.length) : new Float64Array(flat.length);
  flat.forEach((value, i) => {
    if (typeof value === "object")
      fail("TypeError", `a complex number cannot be converted to ${dtype}`);
    const real = typeof value === "bigint" && limits ? value : Number(value);
    const integer = typeof real === "number" ? Math.trunc(real) : real;
    if (limits && !(integer >= limits[0] && integer <= limits[1])) {
      fail("OverflowError", `${shown(value)} cannot be converted to ${dtype} without overflow`);
    }
    array[i] = limits ? BigInt(integer) : real;
  });
  return [array, limits ? "int64" : "float64"];
}

/** Makes a tensor, and returns its handle. */
export function upload(data: unknown, dtype: Dtype | null, device: Device | null): number {
  const shape = inferShape(data);
  let array = data as TypedArray;
  let storedAs = STORED_DTYPES[getArrayType(data)];
  if (!storedAs) {
    const flat = flatten(data, shape, 0, []);
    dtype ??= inferRowDtype(data, shape.length) ?? inferDtype(flat);
    [array, storedAs] = toWidestArray(flat, dtype);
  }
  begin();
  put(DTYPES[storedAs]);
  putInts(shape);
  put(DTYPES[dtype ?? storedAs]);
  putString(device);
  runAs("tensor", "from_bytes", array);
  return take();
}

function getArrayLength(dtype: Dtype, shape: number[]): number {
  return shape.reduce((product, size) => product * size, dtype.startsWith("complex") ? 2 : 1);
}

function download(op: string, handle: number, dtype: Dtype, array: TypedArray): TypedArray {
  begin();
  put(handle);
  put(DTYPES[dtype === "float16" || dtype === "bfloat16" ? "float32" : dtype]);
  runAs(op, "to_bytes", array);
  return array;
}

export function toTypedArray(handle: number, dtype: Dtype, shape: number[]): TypedArray {
  return download("toTypedArray", handle, dtype, new ARRAYS[dtype](getArrayLength(dtype, shape)));
}

export function toNested(handle: number, dtype: Dtype, shape: number[]): Nested {
  const array = download(
    "tolist",
    handle,
    dtype,
    getTemporaryArray(dtype, getArrayLength(dtype, shape)),
  );
  let position = 0;
  const next = (): number => array[position++] as number;
  let element: () => Scalar = next;
  if (array instanceof BigInt64Array) element = () => narrowed(array[position++]!);
  if (dtype === "bool") element = () => next() !== 0;
  if (dtype.startsWith("complex")) element = () => new Complex(next(), next());
  const build = (depth: number): Nested => {
    if (depth === shape.length) return element();
    const row = [];
    for (let i = 0; i < shape[depth]!; i++) row.push(build(depth + 1));
    return row;
  };
  return build(0);
}
