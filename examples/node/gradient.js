// The gradient of sum(x * tanh(x)). docs/javascript.md says how to install the package.
const { torch } = require("rushlight");

const x = torch.tensor([-1, 0.5, 2], { requires_grad: true });
x.mul(x.tanh()).sum().backward();
console.log(x.grad);
