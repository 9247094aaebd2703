/** Gradients as results, which leave every tensor's `grad` alone. */
import { RushlightError, checkOptions, isFlag, shown } from "./errors";
import { NO_HANDLE, begin, put, runAs, take } from "./frame";
import { putTensors } from "./parameters";
import { type BackwardOptions, Tensor, tensorWithHandle } from "./tensor";

type Tensors = Tensor | readonly Tensor[];

export interface GradOptions extends BackwardOptions {
  /** The gradient of each output. One with a single element needs none. */
  grad_outputs?: Tensor | readonly (Tensor | null)[];
  /** Give null for an input that no output depends on, in place of an error. */
  allow_unused?: boolean;
}

function putAll(name: string, value: unknown, allowsNull: boolean): void {
  if (!putTensors("grad", value instanceof Tensor ? [value] : value, allowsNull)) {
    throw new RushlightError("TypeError", `grad: '${name}' must be tensors, not ${shown(value)}`);
  }
}

/** The gradient of the outputs with respect to each input. */
export function grad(
  outputs: Tensors,
  inputs: Tensors,
  options?: GradOptions & { allow_unused?: false },
): Tensor[];
export function grad(outputs: Tensors, inputs: Tensors, options: GradOptions): (Tensor | null)[];
export function grad(outputs: Tensors, inputs: Tensors, options: GradOptions = {}) {
  const flags = { retain_graph: isFlag, create_graph: isFlag, allow_unused: isFlag };
  checkOptions("grad", options, { ...flags, grad_outputs: () => true });
  const { grad_outputs, create_graph, retain_graph = create_graph, allow_unused } = options;
  begin();
  putAll("outputs", outputs, false);
  putAll("grad_outputs", grad_outputs ?? [], true);
  putAll("inputs", inputs, false);
  for (const flag of [retain_graph, create_graph, allow_unused]) put(flag ? 1 : 0);
  runAs("grad", "grad");
  const handles = [inputs].flat().map(take);
  return handles.map((handle) => (handle === NO_HANDLE ? null : tensorWithHandle(handle)));
}
