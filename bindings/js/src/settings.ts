/** Grad mode, seeds and threads. */
import { NO_GRAD_CELL } from "./backend";
import { RushlightError, checkArgumentCount, shown } from "./errors";
import { NO_HANDLE, backend, begin, call, findCommand, put, putInt, run, take } from "./frame";
import { Resource, runSynchronously } from "./resource";
import { type Int, isInt } from "./values";

function withGradMode<Result>(caller: string, enabled: boolean, callback: () => Result): Result {
  const before = backend.frame[NO_GRAD_CELL]!;
  backend.frame[NO_GRAD_CELL] = enabled ? 0 : 1;
  try {
    return runSynchronously(caller, callback);
  } finally {
    backend.frame[NO_GRAD_CELL] = before;
  }
}

/** Runs `callback` without recording anything for backward. */
export function no_grad<Result>(callback: () => Result): Result {
  return withGradMode("no_grad", false, callback);
}

/** Runs `callback` with recording on, even inside `no_grad`. */
export function enable_grad<Result>(callback: () => Result): Result {
  return withGradMode("enable_grad", true, callback);
}

export function is_grad_enabled(): boolean {
  return backend.frame[NO_GRAD_CELL] === 0;
}

function seedGenerator(handle: number, seed: Int): void {
  const isUnsigned = typeof seed === "bigint" && BigInt.asUintN(64, seed) === seed;
  if (!isInt(seed) && !isUnsigned) {
    throw new RushlightError(
      "TypeError",
      `manual_seed: expected a 64-bit integer, but got ${shown(seed)}`,
    );
  }
  begin();
  put(handle);
  putInt(BigInt.asIntN(64, BigInt(seed)));
  run(findCommand("manual_seed"));
}

/** Seeds the default generator, which then gives PyTorch's numbers. */
export function manual_seed(seed: Int): void {
  seedGenerator(NO_HANDLE, seed);
}

/** A stream of random numbers apart from the default one. */
export class Generator extends Resource {
  constructor() {
    checkArgumentCount("Generator", arguments.length, 0);
    call("new_generator");
    super(take());
  }

  manual_seed(seed: Int): this {
    seedGenerator(this.handleFor("manual_seed"), seed);
    return this;
  }
}

export function get_num_threads(): number {
  call("get_num_threads");
  return take();
}

/** Sets how many threads one op may use, for the whole process. */
export function set_num_threads(count: number): void {
  if (count !== (count | 0)) {
    throw new RushlightError(
      "TypeError",
      `set_num_threads: expected a count, but got ${shown(count)}`,
    );
  }
  call("set_num_threads", count);
}

/** The bytes that the process holds in tensors, leaving out small ones. */
export function memory_allocated(): number {
  call("live_bytes");
  return take();
}
