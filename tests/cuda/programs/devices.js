const assert = require("node:assert/strict");
const { torch } = require("rushlight");

assert.ok(torch.cuda.is_available());
const host = torch.tensor([1, 2], true);
const strict = torch.ones([2], { device: "cuda" });
assert.throws(() => strict.add(host), /same device/);

const best = torch.tensor([3, 4], true, "gpu");
const product = host.mul(best.mul(2));
product.sum().backward();
torch.cuda.synchronize();
assert.deepEqual([product.device, product.data], ["cuda:0", [6, 16]]);
assert.deepEqual([...host.grad, ...best.grad], [6, 8, 2, 4]);
assert.deepEqual(torch.cat([best, host]).data, [3, 4, 1, 2]);
assert.equal(new torch.nn.Linear(2, 3, "gpu").forward(host).device, "cuda:0");

assert.throws(() => strict.mul(2).add(host), /same device/);
assert.throws(() => torch.zeros([2]).add_(best.detach()), /same device/);
assert.throws(() => torch.cuda.synchronize(9), /no CUDA device 9/);
