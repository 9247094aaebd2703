// Compiles against the package's declarations, and then runs.
import { type Scalar, type Tensor, nn, optim, torch } from "rushlight";

const x: Tensor = torch.randn([2, 3], true, "cpu");
const { values, indices } = x.max(1);
const [first]: Tensor[] = torch.max(x, 1, { keepdim: true });
const total: Scalar = torch.add(1, values.mul(indices)).sum({ dtype: "float64" }).item();
const rows: Tensor[] = x.view(3, 2).T.argmax(0, { keepdim: true }).unbind();
const isSame: boolean = torch.zeros(2, 3, { requires_grad: true }).equal(x.variance(0));
torch.masked_fill(x, (element) => element > 0, 0).masked_fill(x.gt(0), 1);

const [slope]: Tensor[] = torch.autograd.grad(x.get(0, "1:", null).sum(), x);
const file: Uint8Array = torch.serialize({ slope: slope!.set(0, [0, 1], 2) });
const backend: "addon" | "wasm" = torch.backend;

class Model extends nn.Module {
  head: nn.Linear = new nn.Linear(3, 4, { bias: false, dtype: "float32" });
  body = new nn.LSTM(4, 2, 1, { batch_first: true });

  override forward(input: Tensor): Tensor {
    const [output] = this.body.forward(this.head.forward(input).unsqueeze(0));
    return nn.functional.dropout(output, 0.1, this.training);
  }
}
const model: Model = torch.load(new Model(), torch.serialize(new Model())).eval();
model.forward(x).backward();
const optimizer = new optim.Adam(model.parameters(), 0.1, { betas: [0.5, 0.9] });
optimizer.param_groups[0]!.lr /= 2;
optimizer.step();

x._data = x.sub(x._grad!)._data;
optimizer.lr /= 2;
const [row]: Tensor[] = [...torch.tensor([Float16Array.of(1)])];
new nn.CrossEntropyLoss({ class_dim: 1, reduction: "sum" });

let escaped: Tensor;
{
  using temporary = x.exp();
  escaped = temporary;
}
if (!escaped.disposed) throw new Error("`using` did not dispose of the tensor");

export function refused(): void {
  // @ts-expect-error: no such option
  x.sum({ keepdims: true });
  // @ts-expect-error: no such setting
  new nn.Conv2d(1, 1, 3, { strides: 2 });
  // @ts-expect-error: a target is missing
  new nn.MSELoss().forward(x);
  // @ts-expect-error: no such dtype
  torch.ones([1], { dtype: "float128" });
  // @ts-expect-error: a dimension is missing
  x.unsqueeze();
  // @ts-expect-error: a number cannot be changed in place
  torch.neg_(1);
}
