// The network of examples/c/train.c.
const { torch } = require("rushlight");

torch.manual_seed(0);
const points = torch.randn([512, 2]);
const labels = points.prod(1).gt(0).to(torch.int64);
const normal = (...shape) => torch.randn(shape, true);
const parameters = [normal(32, 2), normal(1, 32), normal(2, 32), normal(1, 2)];
const [w1, b1, w2, b2] = parameters;
for (let step = 0; step <= 300; step++) {
  const loss = torch.cross_entropy_loss(points.linear(w1, b1).tanh().linear(w2, b2), labels);
  loss.backward();
  for (const parameter of parameters) {
    torch.no_grad(() => parameter.sub_(parameter.grad_tensor.mul(0.2)));
    parameter.zero_grad();
  }
  if (step % 100 === 0) console.log(`step ${step}: loss ${loss.item().toFixed(6)}`);
}

if (Math.abs(torch.linalg_det(torch.eye(64).mul(2)).item() / 2 ** 64 - 1) > 1e-5) process.exit(1);
