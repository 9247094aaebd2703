import assert from "node:assert/strict";
import { createRequire } from "node:module";
import test from "node:test";
import { inspect } from "node:util";
import { Complex, torch } from "rushlight";

const same = assert.deepEqual;
const matrix = () =>
  torch.tensor([
    [1, 5, 3],
    [4, 2, 6],
  ]);
const holds = (tensor, dtype, elements) => same([tensor.dtype, tensor.tolist()], [dtype, elements]);
const fails = (name, message, work) => assert.throws(work, { name, message });

test("an op is a function and a method, with arguments in order or by name", () => {
  const x = matrix();
  for (const sums of [
    torch.sum(x, 1, true),
    x.sum([1], true),
    x.sum(-1, { keepdim: true }),
    x.sum({ dim: 1, keepdim: true }),
  ]) {
    holds(sums, "float32", [[9], [12]]);
  }
  holds(x.sum(undefined, true), "float32", [[21]]);
  holds(x.sum({ dtype: torch.float64 }), "float64", 21);
  holds(x.where(x.gt(3), 0), "float32", [
    [0, 5, 0],
    [4, 0, 6],
  ]);
  same([x.reshape(3, 2).shape, x.reshape([6]).shape, x.T.shape], [[3, 2], [6], [3, 2]]);
  same(torch.zeros(2, 1, { dtype: "int8" }).shape, [2, 1]);
  same(
    [x.equal(x), x.sum().item(), x.to("bool").dtype, x.to("cpu").device],
    [true, 21, "bool", "cpu"],
  );
});

test("plain numbers are operands", () => {
  const whole = torch.tensor([3], { dtype: "int32" });
  holds(whole.mul(2), "int32", [6]);
  holds(whole.mul(0.5), "float32", [1.5]);
  holds(torch.sub(1, whole), "int32", [-2]);
  holds(torch.add(1, 2), "float32", 3);
  holds(torch.neg(3), "float32", -3);
  holds(torch.full([1], 3), "float32", [3]);
  holds(torch.arange(2n), "int64", [0, 1]);
  holds(torch.arange(1n, 3n), "int64", [1, 2]);
  holds(whole.div(-0), "float32", [-Infinity]);
  holds(whole.mul(new Complex(0, 1)), "complex64", [new Complex(0, 3)]);
});

test("int64 keeps every digit", () => {
  const edges = [-(2n ** 63n), 2n ** 63n - 1n, -(2n ** 53n) - 1n];
  holds(torch.tensor([...edges, 5n]), "int64", [...edges, 5]);
  for (const value of [...edges, -(2 ** 40) - 1, -1, 2 ** 53 - 1]) {
    same(torch.tensor(0n).add(value).item(), value);
  }
});

test("several results, lists, in-place and out forms", () => {
  const x = matrix();
  const [values, indices] = x.max(1);
  same(
    [values.data, indices.data, x.max(1).indices.data],
    [
      [5, 6],
      [1, 2],
      [1, 2],
    ],
  );
  assert.equal(torch.min(x, 0, { out: [values.new_zeros([0]), indices] }).indices, indices);
  same(indices.data, [0, 1, 0]);
  assert.equal(torch.neg(x.sum(1), { out: values }), values);
  assert.equal(values.mul_(2), values);
  same(values.data, [-18, -24]);
  assert.equal(values.normal_(), values);
  const long = torch.arange(1000);
  assert.ok(torch.stack(long.unbind()).equal(long));
});

test("data goes in and out", () => {
  for (const array of [
    Uint8Array.of(255),
    Int16Array.of(-2),
    BigInt64Array.of(7n),
    Float64Array.of(0.1),
  ]) {
    same(torch.tensor(array).toTypedArray(), array);
  }
  holds(torch.tensor(Float32Array.of(1, 2, 3).subarray(1)), "float32", [2, 3]);
  holds(torch.tensor([Uint8Array.of(1), [2]], { dtype: "bfloat16" }), "bfloat16", [[1], [2]]);
  holds(torch.tensor([true, false]), "bool", [true, false]);
  holds(torch.tensor([[], []]), "float32", [[], []]);
  same(
    [inspect(torch.tensor([1, 2])), JSON.stringify(torch.tensor([1, 2]))],
    ["tensor([1., 2.])", "[1,2]"],
  );
});

test("bad input names the op and the cause", () => {
  const x = matrix();
  fails("RuntimeError", /^mm: /, () => x.mm(x));
  fails("IndexError", /^unsqueeze: /, () => x.unsqueeze(9));
  fails("TypeError", /^unsqueeze: 'dim' must be of type int, but is 0.5/, () => x.unsqueeze(0.5));
  fails("TypeError", /^unsqueeze: missing argument 'dim'/, () => x.unsqueeze());
  fails("TypeError", /^sum: unknown option 'keepdims'/, () => x.sum({ keepdims: true }));
  fails("TypeError", /^exp: too many/, () => x.exp(1));
  fails("TypeError", /^cumsum: 'dim' is given twice/, () => x.cumsum(0, { dim: 1 }));
  fails("TypeError", /^add: .*"1"/s, () => x.add("1"));
  fails("TypeError", /^add: /, () => x.add(2n ** 63n));
  fails("TypeError", /^neg_: /, () => torch.neg_(1));
  fails("TypeError", /^reshape: /, () => x.reshape([2, , 3]));
  fails("TypeError", /^cat: /, () => torch.cat([x, null]));
  assert.throws(() => x.to("abacus"), /abacus/);
  fails("ValueError", /^tensor: .*length 2/, () => torch.tensor([[1, 2], [3]]));
  fails("TypeError", /^tensor: .*"1"/, () => torch.tensor(["1"]));
  fails("TypeError", /^tensor: dtype/, () => torch.tensor([1], { dtype: "toString" }));
  fails("OverflowError", /^tensor: 256/, () => torch.tensor([256], { dtype: "uint8" }));
  fails("OverflowError", /^tensor: NaN/, () => torch.tensor([NaN], { dtype: "int64" }));
  const cycle = [];
  cycle.push(cycle);
  fails("ValueError", /dimensions/, () => torch.tensor(cycle));
  same(x.sum().item(), 21);
});

test("seeds", () => {
  torch.manual_seed(7);
  const generator = new torch.Generator().manual_seed(7n);
  const first = torch.rand([4]);
  assert.ok(torch.rand([4], { generator }).equal(first));
  assert.ok(!torch.rand([4]).equal(first));
});

test("autograd", () => {
  const x = torch.tensor([1, 2], { requires_grad: true });
  same([x.grad, x.grad_tensor], [undefined, null]);
  const y = x.square();
  y.backward(torch.tensor([1, 10]), { retain_graph: true });
  y.backward();
  same(x.grad, [4, 44]);
  assert.throws(() => y.backward(), { name: "RuntimeError" });
  torch.no_grad(() => x.sub_(x.grad_tensor, { alpha: 0.25 }));
  same([x.data, x.is_leaf, torch.is_grad_enabled()], [[0, -9], true, true]);
  fails("TypeError", /synchronous/, () => torch.no_grad(async () => {}));
});

test("js-pytorch's call shapes", () => {
  const x = matrix();
  const w = torch.ones([3, 1], true, "gpu");
  torch.matmul(x, w).backward();
  same(w.grad, [[5], [7], [9]]);
  w.zero_grad();
  w.data = [[1], [2], [3]];
  same([w.grad, w.data, w.ndims, w.length], [[[0], [0], [0]], [[1], [2], [3]], 2, 3]);
  fails("ValueError", /^data: /, () => (w.data = [1, 2, 3]));
  same(x.sum().data, [21]);
  same([torch.randint(0, 9, [2]).dtype, torch.randint(0, 9, [2], {}).dtype], ["float32", "int64"]);
  same(torch.variance(x, 0).data, [2.25, 2.25, 2.25]);
  same(torch.at(x, [0, 1, 1], torch.tensor([2, 0, 1])).data, [3, 4, 2]);
  same(x.at([1]).data, [[4, 2, 6]]);
  fails("IndexError", /^at: /, () => x.at([0.5]));
  const lower = torch.tril([2, 3], true);
  same(
    [lower.data, lower.requires_grad, lower.is_leaf],
    [
      [
        [1, 0, 0],
        [1, 1, 0],
      ],
      true,
      true,
    ],
  );
  same(x.masked_fill(lower, (element) => element === 0, -1).data, [
    [1, -1, -1],
    [4, 2, -1],
  ]);
  for (const mask of [(element) => element > 3, x.gt(3)]) {
    same(torch.masked_fill(x, mask, 0).data, [
      [1, 0, 3],
      [0, 2, 0],
    ]);
  }
});

test("the back end is the one that was asked for", () => {
  same(torch.backend, process.env.RUSHLIGHT_BACKEND);
  assert.equal(createRequire(import.meta.url)("rushlight").torch, torch);
});

test("subscripts", () => {
  const x = matrix();
  same(x.get(-1, "::2").data, [4, 6]);
  same(x.get("...", null, "1:-1").shape, [2, 1, 1]);
  same(x.get(x.gt(3)).data, [5, 4, 6]);
  same(x.get([1, 0], [0, 2]).data, [4, 3]);
  same(x.get([false, true], ":99999999999999999999").data, [[4, 2, 6]]);
  same(x.get([]).shape, [0, 3]);
  x.get(0).set("1:", 0);
  x.set(1, [0, 2], torch.tensor([7, 8]));
  same(x.flatten().data, [1, 0, 0, 7, 2, 8]);
  fails("IndexError", /^get: .*2/, () => x.get(2));
  for (const bad of ["a:b", "1", 0.5, [0.5], undefined, {}]) {
    fails("IndexError", /^get: expected/, () => x.get(bad));
  }
  fails("TypeError", /^set: /, () => x.set(0, "1:"));
});

test("gradients as results, and of gradients", () => {
  const [x, unused] = [torch.tensor([1, 2], true), torch.ones([1], true)];
  const [slope] = torch.autograd.grad(x.pow(3).sum(), x, { create_graph: true });
  const options = { grad_outputs: torch.tensor([1, 10]), allow_unused: true };
  const [curvature, none] = torch.autograd.grad(slope, [x, unused], options);
  same([slope.data, curvature.data, none, x.grad], [[3, 12], [6, 120], null, undefined]);
  fails("TypeError", /^grad: 'inputs'/, () => torch.autograd.grad(x.sum(), [1]));
});

test("checkpoints as bytes", () => {
  const plain = {
    ["__proto__"]: [null, true, 3, 0.5, 2n ** 60n, "\ufeffé\0", "", new Complex(1, 2)],
    bytes: Uint8Array.of(0, 255),
    byNumber: new Map([[1, []]]),
  };
  const bytes = torch.serialize({ plain, x: matrix().t() });
  for (const source of [
    bytes,
    bytes.buffer,
    Buffer.concat([bytes, bytes]).subarray(bytes.length),
  ]) {
    const loaded = torch.load(source);
    same([loaded.plain, loaded.x.data], [plain, matrix().t().data]);
  }
  const cycle = [];
  cycle.push(cycle);
  fails("ValueError", /^save: /, () => torch.serialize(cycle));
  fails("TypeError", /^save: .*a function/, () => torch.serialize([matrix]));
  fails("TypeError", /^serialize: format/, () => torch.serialize(1, { format: "json" }));
  fails("CheckpointError", /^load: /, () => torch.load(bytes.subarray(0, 200)));
  fails("IOError", /^load: /, () => torch.load("no/such/file"));
  fails("IOError", /^save: /, () => torch.save(1, "no/such/file"));
  fails("TypeError", /^load: /, () => torch.load(1));
});
