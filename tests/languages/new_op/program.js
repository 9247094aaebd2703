const { deepEqual: same } = require("node:assert/strict");
const { torch } = require("rushlight");

const x = torch.tensor([-1, 0.5, 2], { dtype: "float64", requires_grad: true });
const ramp = x.soft_ramp();
ramp.sum().backward();
console.log(ramp.data, x.grad);

const y = torch.tensor([0, -2]);
same([y.count_given(), y.count_given('é"', { whole: null, pair: 5 })], [73, 5]);
same(y.count_given("", "", 0, 0, false, 0, [1, 2]), 1111102);
same(torch.both_signs(y.neg(), { out: [y.clone(), y.clone()] }).minus.data, [-0, -2]);
same([torch.scope_op(y), y.scope(), y.dispose_op(y, 1, 2, 3)], ["float32", "float32", 6]);
same([y.exp_out_(), y.data[0]], [undefined, 1]);
