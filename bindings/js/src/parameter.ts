import type { Placement } from "./arguments";
import { ops } from "./dispatch";
import type { TensorData } from "./elements";
import { call } from "./frame";
import { scope } from "./resource";
import { Tensor } from "./tensor";
import type { Device } from "./values";

/** Makes `tensor` share the elements of `source`, and keep its autograd history. */
export function setData(tensor: Tensor, source: Tensor): void {
  call("set_data", tensor.handleFor("to"), source.handleFor("to"));
}

/** A tensor that a module saves and trains, even while it is frozen. No scope frees it. */
export class Parameter extends Tensor {
  /** Shares the elements of a tensor, and copies any other data. */
  constructor(data: Tensor | TensorData, requires_grad = true, device?: Device) {
    super(data instanceof Tensor ? 0 : data, false, device);
    if (data instanceof Tensor) scope(() => setData(this, device ? data.to(device) : data));
    this.keep().requires_grad = requires_grad;
  }
}

export function emptyParameter(shape: number[], placement: Placement): Parameter {
  return scope(() => new Parameter(ops.empty(shape, placement)));
}
