/** CUDA devices, and the lenient device "gpu". */
import { RushlightError, shown } from "./errors";
import { call, take } from "./frame";
import { type Device, type Options, isPlainObject } from "./values";

export const cuda = {
  /** How many CUDA devices can be used. */
  device_count(): number {
    call("cuda_device_count");
    return take();
  },

  is_available: (): boolean => cuda.device_count() > 0,

  /** Waits for all the work on a device. */
  synchronize(index = 0): void {
    if (index !== (index | 0) || index < 0 || index >= cuda.device_count()) {
      throw new RushlightError(
        "ValueError",
        `synchronize: there is no CUDA device ${shown(index)}`,
      );
    }
    call("cuda_synchronize", index);
  },
};

/** Until a program names "cuda", no call pays to follow which tensors came from it. */
export const deviceUsage = { hasNamedCuda: false, hasNamedGpu: false };
const strictTensors = new WeakSet<object>();

export function recordDevice(device: Device): Device {
  deviceUsage.hasNamedGpu ||= device === "gpu";
  deviceUsage.hasNamedCuda ||= device.startsWith("cuda");
  return device;
}

function flattenValues(value: unknown): unknown[] {
  if (isPlainObject(value)) return Object.values(value).flatMap(flattenValues);
  return Array.isArray(value) ? value.flatMap(flattenValues) : [value];
}

/** What this file needs of a Tensor, whose class imports it. */
interface Tensor {
  device: Device;
  to(device: Device): Tensor;
}

function isTensor(value: unknown): value is Tensor {
  return typeof value === "object" && value !== null && "backward" in value;
}

function isStrict(value: unknown): boolean {
  return typeof value === "string" ? value.startsWith("cuda") : strictTensors.has(value as object);
}

export function inheritStrictness(results: unknown, sources: unknown): void {
  const leaves = flattenValues(sources);
  if (leaves.includes("gpu") || !leaves.some(isStrict)) return;
  for (const result of flattenValues(results)) if (isTensor(result)) strictTensors.add(result);
}

/**
 * The arguments of a call that mixed a tensor from "gpu" with others on the CPU, with those moved.
 * Throws any other error again. What the call writes to stays where it is.
 */
export function moveArgumentsToGpu(
  error: unknown,
  name: string,
  args: unknown[],
  options: Options | undefined,
): [unknown[], Options | undefined] {
  const isMixed = error instanceof RushlightError && error.message.includes("on the same device");
  if (!deviceUsage.hasNamedGpu || !isMixed) throw error;
  const gpuTensors = flattenValues([args, options]).filter(
    (v) => isTensor(v) && v.device !== "cpu",
  );
  if (gpuTensors.some(isStrict)) throw error;
  const moveToGpu = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(moveToGpu);
    return isTensor(value) && value.device === "cpu" ? value.to("gpu") : value;
  };
  const entries = Object.entries(options ?? {}).map(([k, v]) => [
    k,
    k === "out" ? v : moveToGpu(v),
  ]);
  return [
    args.map((value, i) => (i === 0 && name.endsWith("_") ? value : moveToGpu(value))),
    options && Object.fromEntries(entries),
  ];
}
