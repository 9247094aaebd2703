/** The runtime's tagged values, to and from JavaScript's own. */
import { RushlightError, shown } from "./errors";
import { backend, begin, call, put, putScalar, runAs, take, takeDevice, takeScalar } from "./frame";
import { Tensor, tensorWithHandle } from "./tensor";
import { dtypeWithCode, isPlainObject, isScalar } from "./values";

// The codes of the C ABI.
const enum Kind {
  None = 0,
  Bool = 1,
  Complex = 4,
  Tensor = 5,
  String = 6,
  Bytes = 7,
  Dtype = 8,
  Device = 9,
  List = 11,
  Dict = 13,
}
const BIG_INT_CLASS = 7;
const PARAMETER_CLASS = 9;
const MAX_DEPTH = 256;

function itemsOf(op: string, value: unknown): [Kind, unknown[]] {
  if (Array.isArray(value)) return [Kind.List, value];
  if (value instanceof Map) return [Kind.Dict, [...value].flat()];
  if (isPlainObject(value)) return [Kind.Dict, Object.entries(value).flat()];
  throw new RushlightError("TypeError", `${op}: cannot take ${shown(value)}`);
}

function newValue(op: string, kind: Kind, putContents?: () => void, bytes?: Uint8Array): number {
  begin();
  put(kind);
  putContents?.();
  runAs(op, "new_value", bytes);
  return take();
}

/** Returns a handle, for the caller to release. */
function toValue(op: string, value: unknown, depth: number): number {
  if (value === null) return newValue(op, Kind.None);
  if (isScalar(value)) return newValue(op, Kind.Bool, () => putScalar(value, true));
  if (value instanceof Tensor) return newValue(op, Kind.Tensor, () => put(value.handleFor(op)));
  if (value instanceof Uint8Array) return newValue(op, Kind.Bytes, undefined, value);
  if (typeof value === "string") {
    return newValue(op, Kind.String, undefined, new TextEncoder().encode(value));
  }
  if (depth === MAX_DEPTH) {
    throw new RushlightError("ValueError", `${op}: the value nests too deeply, or holds itself`);
  }
  const [kind, items] = itemsOf(op, value);
  const join = (handles: number[]): number =>
    newValue(op, kind, () => [handles.length, ...handles].forEach((cell) => put(cell)));
  return withValues(op, items, join, depth + 1);
}

/** Lends `use` a handle for each value. */
export function withValues<Result>(
  op: string,
  values: unknown[],
  use: (handles: number[]) => Result,
  depth = 0,
): Result {
  const handles: number[] = [];
  try {
    for (const value of values) handles.push(toValue(op, value, depth));
    return use(handles);
  } finally {
    for (const handle of handles) backend.release(handle);
  }
}

function bytesOf(handle: number, size: number): Uint8Array {
  const bytes = new Uint8Array(size);
  begin();
  put(handle);
  runAs("load", "value_bytes", bytes);
  return bytes;
}

function bigIntOf(bytes: Uint8Array): bigint {
  const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).reverse();
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${digits.join("")}`));
}

function dictOf(items: unknown[]): object {
  const entries: [unknown, unknown][] = [];
  for (let i = 0; i < items.length; i += 2) entries.push([items[i], items[i + 1]]);
  const hasNames = entries.every(([key]) => typeof key === "string");
  return hasNames ? Object.fromEntries(entries) : new Map(entries);
}

/** Takes over the handle. Adds to `parameters` each tensor that is marked as one. */
export function fromValue(handle: number, parameters?: Set<Tensor>): unknown {
  try {
    call("open_value", handle);
    const [kind, valueClass]: [Kind, number] = [take(), take()];
    if (kind === Kind.None) return null;
    if (kind <= Kind.Complex) return takeScalar();
    if (kind === Kind.Tensor) {
      const tensor = tensorWithHandle(take());
      if (valueClass === PARAMETER_CLASS) parameters?.add(tensor);
      return tensor;
    }
    if (kind === Kind.Dtype) return dtypeWithCode(take());
    if (kind === Kind.Device) return takeDevice();
    const size = take();
    if (kind === Kind.String) {
      return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytesOf(handle, size));
    }
    if (valueClass === BIG_INT_CLASS) return bigIntOf(bytesOf(handle, size));
    if (kind === Kind.Bytes) return bytesOf(handle, size);
    const items = Array.from({ length: size }, (_, i) => {
      call("value_item", handle, i);
      return fromValue(take(), parameters);
    });
    return kind === Kind.Dict ? dictOf(items) : items;
  } finally {
    backend.release(handle);
  }
}
