/** The namespace `torch.nn.utils`. */
import { ops } from "./dispatch";
import { checkArgumentCount } from "./errors";
import { scope } from "./resource";
import { no_grad } from "./settings";
import { Tensor } from "./tensor";

/** Scales the gradients so that their norm, as one vector, is at most `max_norm`. Gives the old. */
export function clip_grad_norm_(
  parameters: Tensor | Iterable<Tensor>,
  max_norm: number,
  norm_type = 2,
): number {
  checkArgumentCount("clip_grad_norm_", arguments.length, 3);
  const tensors = parameters instanceof Tensor ? [parameters] : [...parameters];
  const clipGradients = (): number => {
    const grads = tensors.flatMap((parameter) => parameter.grad_tensor ?? []);
    if (grads.length === 0) return 0;
    const norm = (tensor: Tensor) => ops.linalg_vector_norm(tensor, norm_type);
    const total = norm(ops.stack(grads.map(norm)));
    const factor = total.add(1e-6).reciprocal().mul(max_norm);
    if (!(Number(factor.item()) >= 1)) for (const grad of grads) grad.mul_(factor);
    return Number(total.item());
  };
  return no_grad(() => scope(clipGradients));
}
