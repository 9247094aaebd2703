/**
 * Writes a call's arguments into the frame, runs it, and reads its results. native/frame.c is the
 * other half of this encoding. Nothing may start another call between `begin` and the last read.
 */
import { FIRST_CELL, NO_HANDLE } from "./backend";
import { ERROR_KINDS, OUT_OF_MEMORY, RushlightError, createOutOfMemoryError } from "./errors";
import { loadBackend } from "./platform";
import { Complex, type Device, type Int, type Scalar, narrowed } from "./values";

export const backend = loadBackend();
backend.grow(256);

/** In place of a length or a code. */
export const ABSENT = -1;
export { NO_HANDLE };
/** In place of a tensor's handle. */
export const NUMBER_FOLLOWS = -1;

const enum ScalarKind {
  Bool = 1,
  Int,
  Float,
  Complex,
}

let position = 0;

export function begin(): void {
  position = FIRST_CELL;
}

export function put(value: number): void {
  if (position === backend.frame.length) backend.grow(2 * position);
  backend.frame[position++] = value;
}

export function putInt(value: Int): void {
  put(typeof value === "number" ? 0 : Number(value >> 32n));
  put(typeof value === "number" ? value : Number(value & 0xffffffffn));
}

export function putInts(values: Int[]): void {
  put(values.length);
  for (const value of values) putInt(value);
}

/** JavaScript cannot tell 2 from 2.0, so `integralIsInt` says which an integral number is. */
export function putScalar(value: Scalar, integralIsInt: boolean): void {
  if (typeof value === "boolean") {
    put(ScalarKind.Bool);
    putInt(Number(value));
  } else if (typeof value === "object") {
    put(ScalarKind.Complex);
    put(value.real);
    put(value.imag);
  } else if (
    typeof value === "bigint" ||
    (integralIsInt && Number.isSafeInteger(value) && !Object.is(value, -0))
  ) {
    put(ScalarKind.Int);
    putInt(value);
  } else {
    put(ScalarKind.Float);
    put(value);
  }
}

export function putString(value: string | null): void {
  const bytes = value === null ? null : new TextEncoder().encode(value);
  put(bytes ? bytes.length : ABSENT);
  bytes?.forEach((byte) => put(byte));
}

const commands = new Map<string, number>();

export function findCommand(name: string): number {
  let command = commands.get(name);
  if (command === undefined) {
    command = backend.find(name);
    if (command < 0)
      throw new RushlightError("RuntimeError", `the back end has no ${name}; rebuild it`);
    commands.set(name, command);
  }
  return command;
}

function createError(kind: number, message: string): RushlightError {
  if (kind === OUT_OF_MEMORY) return createOutOfMemoryError(message);
  return new RushlightError(ERROR_KINDS[kind - 1] ?? "RuntimeError", message);
}

export function run(command: number): void {
  const kind = backend.run(command);
  if (kind) throw createError(kind, backend.text());
  position = FIRST_CELL;
}

/** Runs a command that may read or fill `view`. An error names `op`, not the C function. */
export function runAs(op: string, name: string, view?: ArrayBufferView): void {
  const bytes = view && new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  const command = findCommand(name);
  const kind = bytes ? backend.runWithBytes(command, bytes) : backend.run(command);
  if (kind) throw createError(kind, `${op}: ${backend.text().replace(/^[\w.]+: /, "")}`);
  position = FIRST_CELL;
}

/** Runs a command whose arguments are each one cell. */
export function call(name: string, ...cells: number[]): void {
  begin();
  for (const cell of cells) put(cell);
  run(findCommand(name));
}

export function take(): number {
  return backend.frame[position++]!;
}

export function takeNumbers(count: number): number[] {
  const numbers = [];
  while (numbers.length < count) numbers.push(take());
  return numbers;
}

export function takeDevice(): Device {
  const type = take() === 0 ? "cpu" : "cuda";
  const index = take();
  return index < 0 ? type : `${type}:${index}`;
}

export function takeInt(): Int {
  const high = take();
  const low = take();
  return high === 0 ? low : narrowed((BigInt(high) << 32n) + BigInt(low));
}

export function takeScalar(): Scalar {
  const kind: ScalarKind = take();
  if (kind === ScalarKind.Bool) return takeInt() !== 0;
  if (kind === ScalarKind.Int) return takeInt();
  return kind === ScalarKind.Float ? take() : new Complex(take(), take());
}

/** The handles of a list of tensors. */
export function takeList(): number[] {
  const length = take();
  if (FIRST_CELL + length > backend.frame.length) backend.grow(FIRST_CELL + length);
  call("take_list");
  return takeNumbers(length);
}
