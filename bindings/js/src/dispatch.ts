/** Turns the generated descriptions into functions and methods. */
import { deviceUsage, inheritStrictness, moveArgumentsToGpu } from "./cuda";
import { RushlightError } from "./errors";
import { createReadOnlySetter } from "./guards";
import { OPS, type OpFunctions } from "./ops";
import { Numbers } from "./parameters";
import type { Op } from "./schema";
import { MISMATCH, Signature } from "./signature";
import { Tensor } from "./tensor";
import { type Options, isPlainObject } from "./values";

function throwOverloadError(
  signatures: Signature[],
  args: unknown[],
  options: Options | undefined,
): never {
  const causes = signatures.map((signature) => signature.explain(args, options));
  const details = signatures.map((signature, i) => `\n  ${signature}: ${causes[i]}`).join("");
  const cause = new Set(causes).size === 1 ? causes[0] : `the arguments fit no overload${details}`;
  throw new RushlightError("TypeError", `${signatures[0]!.name}: ${cause}`);
}

function hasTensor(args: unknown[], options: Options | undefined): boolean {
  for (let i = 0; i < args.length; i++) if (args[i] instanceof Tensor) return true;
  for (const name in options) if (name !== "out" && options[name] instanceof Tensor) return true;
  return false;
}

function dispatch(signatures: Signature[], args: unknown[]): unknown {
  const last = args[args.length - 1];
  let options = !(last instanceof Tensor) && isPlainObject(last) ? last : undefined;
  if (options) args.pop();
  while (args.length > 0 && args[args.length - 1] === undefined) args.pop();
  const numberFlags = hasTensor(args, options) ? Numbers.IntegralAreInts : Numbers.Default;
  // Numbers stand for tensors only in the second round, so that max(x, 1) takes 1 as a dimension.
  for (let round = Numbers.Default; round <= Numbers.AreOperands; round++) {
    for (let i = 0; i < signatures.length; i++) {
      let result;
      try {
        result = signatures[i]!.attempt(args, options, numberFlags | round);
      } catch (error) {
        [args, options] = moveArgumentsToGpu(error, signatures[i]!.name, args, options);
        result = signatures[i]!.attempt(args, options, numberFlags | round);
      }
      if (result === MISMATCH) continue;
      if (deviceUsage.hasNamedCuda) inheritStrictness(result, [args, options]);
      return result;
    }
  }
  throwOverloadError(signatures, args, options);
}

function createSignatures(name: string, op: Op, isMethod: boolean): Signature[] {
  return op
    .overloads()
    .filter((overload) => !isMethod || overload.receiver)
    .map((overload) => new Signature(name, overload, isMethod));
}

function createFunction(name: string, op: Op): (...args: unknown[]) => unknown {
  let signatures: Signature[] | undefined;
  return (...args) => dispatch((signatures ??= createSignatures(name, op, false)), args);
}

function createMethod(name: string, op: Op): (this: Tensor, ...args: unknown[]) => unknown {
  let signatures: Signature[] | undefined;
  return function (...args) {
    // A literal is several times as fast as a spread.
    const all = args.length === 0 ? [this] : args.length === 1 ? [this, args[0]] : [this, ...args];
    return dispatch((signatures ??= createSignatures(name, op, true)), all);
  };
}

/** Adds a method or a property to every tensor. */
export function addToTensor(name: string, descriptor: PropertyDescriptor): void {
  Object.defineProperty(Tensor.prototype, name, { configurable: true, ...descriptor });
}

for (const [name, op] of Object.entries(OPS)) {
  if (op.method) addToTensor(op.method, { value: createMethod(name, op), writable: true });
  if (op.property)
    addToTensor(op.property, {
      get: createMethod(name, op),
      set: createReadOnlySetter(op.property),
    });
}

export const ops = Object.fromEntries(
  Object.entries(OPS).map(([name, op]) => [name, createFunction(name, op)]),
) as unknown as OpFunctions;
