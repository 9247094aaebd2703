const { torch } = require("rushlight");

const [x, weight] = [torch.rand([4, 4]), torch.rand([4, 4], true)];
const step = {
  ops: () => x.add(x),
  training: () => {
    x.matmul(weight).tanh().sum().backward();
    torch.no_grad(() => weight.sub_(weight.grad_tensor.mul(0.01)));
    weight.zero_grad();
  },
}[process.argv[2]];

for (let round = 0; round < Number(process.argv[4]); round++) {
  for (let left = Number(process.argv[3]); left > 0; left--) step();
  console.log(require("fs").readFileSync("/proc/self/statm", "utf8").split(" ")[1]);
}
