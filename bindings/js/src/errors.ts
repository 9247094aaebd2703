import { isNameIn, isPlainObject } from "./values";

/** By their codes in the C ABI, less one. */
export const ERROR_KINDS = [
  "RuntimeError",
  "ValueError",
  "TypeError",
  "IndexError",
  "NotImplementedError",
  "OutOfMemoryError",
  "LinAlgError",
  "IOError",
  "OverflowError",
  "CheckpointError",
] as const;
export const OUT_OF_MEMORY = ERROR_KINDS.indexOf("OutOfMemoryError") + 1;

/** What the library throws. Its `name` is the exception that PyTorch raises for the same cause. */
export class RushlightError extends Error {
  constructor(
    override readonly name: (typeof ERROR_KINDS)[number],
    message: string,
  ) {
    super(message);
  }
}

export function createOutOfMemoryError(message: string): RushlightError {
  const advice =
    "Put each step of a loop in torch.scope(() => { ... }) to free its tensors when it ends, " +
    "and in torch.no_grad(() => { ... }) if it does not call backward()";
  return new RushlightError("OutOfMemoryError", `${message}. ${advice}`);
}

/** A value as an error message shows it. */
export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  if (!Array.isArray(value)) return value.constructor?.name ?? "Object";
  const items = value.slice(0, 6).map((item) => (Array.isArray(item) ? "[...]" : shown(item)));
  return `[${items.join(", ")}${value.length > items.length ? ", ..." : ""}]`;
}

export const isFlag = (value: unknown): boolean => typeof value === "boolean";

export function checkOptions(
  op: string,
  options: unknown,
  tests: Record<string, (value: unknown) => boolean>,
): void {
  if (!isPlainObject(options)) {
    throw new RushlightError("TypeError", `${op}: expected options, but got ${shown(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!isNameIn(tests, name))
      throw new RushlightError("TypeError", `${op}: unknown option '${name}'`);
    if (value != null && !tests[name]!(value)) {
      throw new RushlightError("TypeError", `${op}: ${name} cannot be ${shown(value)}`);
    }
  }
}

/** JavaScript ignores extra arguments, such as those of PyTorch that a call here does not have. */
export function checkArgumentCount(op: string, count: number, maxCount: number): void {
  if (count <= maxCount) return;
  throw new RushlightError(
    "TypeError",
    `${op}: expected at most ${maxCount} arguments, got ${count}`,
  );
}
