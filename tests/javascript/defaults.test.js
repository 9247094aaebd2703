// JavaScript that would otherwise give a wrong result silently. This file runs in sloppy mode, where
// an assignment to a property with no setter is ignored.
const assert = require("node:assert/strict");
const test = require("node:test");
const { MessageChannel } = require("node:worker_threads");
const { torch, nn, optim } = require("rushlight");

function assertTensor(tensor, dtype, elements) {
  assert.deepEqual([tensor.dtype, tensor.tolist()], [dtype, elements]);
}

function assertClose(actual, expected) {
  assert.deepEqual(actual.shape, expected.shape);
  assert.ok(actual.allclose(expected, 1e-5, 1e-6), `${actual} differs from ${expected}`);
}

test("_data and _grad update a weight", () => {
  const weight = torch.tensor([[1, 2]], true);
  weight.square().sum().backward();
  const previous = weight._data;
  weight._data = weight.add(weight._grad.mul(-0.25))._data;
  assert.deepEqual([weight.data, previous, weight.is_leaf], [[[0.5, 1]], [[1, 2]], true]);
  weight._grad._data = [[7, 8]];
  assert.deepEqual(weight.grad, [[7, 8]]);
  weight._grad = torch.zeros([1, 2]);
  assert.deepEqual(weight.grad, [[0, 0]]);
  assert.throws(() => (weight._data = [1, 2, 3]), /expected shape \[1,2\], but got \[3\]/);
});

test("assigning to an element of _data writes to the tensor", () => {
  const [matrix, scalar] = [torch.zeros([2, 2], true), torch.tensor(1)];
  const rows = matrix._data;
  rows[0][1] = 3;
  rows[0][1] += 1;
  matrix._data[1] = [5, 6];
  scalar._data[0] = 9;
  assert.deepEqual([matrix.data.flat(), rows[0], scalar.item()], [[0, 4, 5, 6], [0, 4], 9]);
  matrix._data[1].fill(2);
  assert.deepEqual(matrix.data[1], [2, 2]);
  assert.throws(() => matrix._data.push([1, 1]), { name: "IndexError" });
});

test("data and grad accept tensors and arrays", () => {
  const weight = torch.zeros([2], true);
  weight.data = weight.add(1);
  weight.grad = [3, 4];
  assert.deepEqual([weight.data, weight.grad].flat(), [1, 1, 3, 4]);
  weight.grad = weight.grad_tensor.neg();
  assert.deepEqual(weight.grad, [-3, -4]);
  weight.grad = null;
  assert.equal(weight.grad_tensor, null);
  assert.throws(() => (weight.data = weight.to("float64")), /expected dtype float32/);
});

test("assigning to a read-only property throws", () => {
  const [x, layer] = [torch.ones([2, 2]), new nn.Linear(2, 2)];
  for (const name of ["shape", "dtype", "device", "length", "ndims", "is_leaf", "T", "disposed"]) {
    assert.throws(() => (x[name] = 1), { message: `${name}: this property is read-only` });
  }
  assert.throws(() => (layer.W = x), /W: this property is read-only/);
  assert.throws(() => (layer.b = x), /b: this property is read-only/);
  x.label = "other properties are allowed";
  assert.ok(Object.hasOwn(x, "label"));
});

test("Linear.W is a transposed view of the weight and its gradient", () => {
  const layer = new nn.Linear(2, 1);
  layer.W._data = [[1], [2]];
  layer.b._data = [10];
  const output = layer.forward(torch.tensor([3, 4]));
  output.backward();
  assert.deepEqual([output.data, layer.W.grad], [[21], [[3], [4]]]);
  layer.W.zero_grad();
  assert.deepEqual(layer.weight.grad, [[0, 0]]);
});

test("brackets throw, and iteration gives the slices", () => {
  const x = torch.tensor([1, 2]);
  assert.throws(() => x[0], /use x\.get\(0\)/);
  assert.throws(() => (x[-1] = 5), /use x\.set\(-1, value\)/);
  assert.deepEqual(Array.from(x, Number), [1, 2]);
  assert.deepEqual(new Float32Array(x), Float32Array.of(1, 2));
  assert.equal(Math.max(...x), 2);
  assert.throws(() => [...x.sum()], /0-d/);
});

test("operators use the value of a single element", () => {
  const small = torch.tensor([0.0625]);
  assert.deepEqual(
    [small < 0.1, small >= 0.1, small == 0.0625, small + 1, Math.sqrt(small)],
    [true, false, true, 1.0625, 0.25],
  );
  assert.equal(torch.tensor(2n ** 60n + 1n) > 2n ** 60n, true);
  assert.equal(+torch.tensor(true), 1);
  assert.equal(`${small}`, "tensor([0.0625])");
  for (const other of [torch.ones([2]), torch.ones([0]), small.to("complex64")]) {
    assert.throws(() => other < 0.1, /cannot be converted to a number/);
    assert.throws(() => other + 1, /cannot be converted to a number/);
  }
});

test("operators do not discard a gradient that is still needed", () => {
  const loss = torch.tensor([0.25], true).square().sum();
  assert.throws(() => 0.1 * loss, /would discard the gradient/);
  assert.ok(torch.no_grad(() => loss < 0.1));
  loss.backward();
  assert.ok(loss < 0.1);
});

test("typed arrays keep their values, alone and as rows", () => {
  for (const [array, dtype, value] of [
    [Uint16Array.of(65535), "int32", 65535],
    [Uint32Array.of(2 ** 32 - 1), "int64", 2 ** 32 - 1],
    [BigUint64Array.of(2n ** 63n - 1n), "int64", 2n ** 63n - 1n],
    [Float16Array.of(0.1), "float16", Math.f16round(0.1)],
    [Float64Array.of(0.1), "float64", 0.1],
    [Int32Array.of(2 ** 24 + 1), "int32", 2 ** 24 + 1],
    [Uint8ClampedArray.of(255), "uint8", 255],
    [Buffer.from([7]), "uint8", 7],
  ]) {
    assertTensor(torch.tensor(array), dtype, [value]);
    assertTensor(torch.tensor([[array, array]]), dtype, [[[value], [value]]]);
    assertTensor(torch.tensor(array.subarray(1)), dtype, []);
    assertTensor(torch.tensor(array, { dtype: "float64" }), "float64", [Number(value)]);
  }
  assertTensor(torch.tensor([Float32Array.of(1), [2]]), "float32", [[1], [2]]);
  assert.throws(() => torch.tensor(BigUint64Array.of(2n ** 63n)), { name: "OverflowError" });
  assert.throws(() => torch.tensor([Float64Array.of(1), [2]]), /mix Float64Array and Array/);
});

test("at takes an array of booleans as a mask", () => {
  assert.deepEqual(torch.tensor([5, 6, 7]).at([true, false, true]).data, [5, 7]);
});

test("CrossEntropyLoss needs class_dim where both layouts fit", () => {
  torch.manual_seed(0);
  for (const shape of [
    [2, 3, 3],
    [2, 3, 3, 3],
  ]) {
    const scores = torch.randn(shape);
    const classes = torch.randint(0, 3, shape.slice(0, -1), {});
    for (const target of [classes, torch.rand(shape)]) {
      assert.throws(() => new nn.CrossEntropyLoss().forward(scores, target), /class_dim: 1/);
      for (const class_dim of [1, -1]) {
        const toPytorch = (x) => (x === classes ? x : x.movedim(class_dim, 1));
        const options = { reduction: "none", weight: torch.tensor([1, 2, 3]) };
        assertClose(
          new nn.CrossEntropyLoss({ ...options, class_dim }).forward(scores, target),
          nn.functional.cross_entropy(toPytorch(scores), toPytorch(target), options),
        );
      }
    }
  }
  const [scores, classes] = [torch.randn([2, 3, 5]), torch.randint(0, 3, [2, 5], {})];
  assert.throws(() => new nn.CrossEntropyLoss().forward(scores, classes), /class_dim: 1/);
  assertClose(
    new nn.CrossEntropyLoss({ class_dim: 1 }).forward(scores, classes),
    nn.functional.cross_entropy(scores, classes),
  );
  assert.throws(() => new nn.CrossEntropyLoss({ class_dim: "1" }), /'class_dim' must be/);
});

test("MSELoss rejects shapes that js-pytorch pairs and PyTorch broadcasts", () => {
  const [criterion, column] = [new nn.MSELoss(), torch.tensor([[1], [3]])];
  assert.throws(() => criterion.forward(column, column.flatten()), /reshape one/);
  assert.throws(() => criterion.forward(column.flatten(), column), /reshape one/);
  assert.equal(criterion.forward(column, torch.tensor([2])).item(), 1);
});

test("cloning a tensor, module, optimizer or generator throws and names the fix", () => {
  const [layer, { port1 }] = [new nn.Linear(1, 1), new MessageChannel()];
  const optimizer = new optim.Adam(layer.parameters());
  const error = { name: "DataCloneError", message: /torch\.serialize/ };
  const objects = [layer, new nn.ReLU(), optimizer, new torch.Generator()];
  for (const value of [layer.weight, { batch: [torch.ones([1])] }, ...objects]) {
    assert.throws(() => structuredClone(value), error);
    assert.throws(() => port1.postMessage(value), error);
  }
  for (const value of [...objects, optimizer.state_dict()]) {
    assert.throws(() => JSON.stringify(value), /torch\.serialize/);
  }
  const copy = torch.load(structuredClone(torch.serialize(layer.weight)));
  assert.ok(copy.equal(layer.weight));
  port1.close();
});

test("deep equality does not hold between different tensors", () => {
  assert.notDeepEqual(torch.ones([1]), torch.zeros([1]));
});

test("extra arguments throw", () => {
  const [x, layer] = [torch.ones([1, 1]), new nn.Linear(1, 1)];
  const optimizer = new optim.SGD(layer.parameters());
  for (const call of [
    () => new torch.Generator(42),
    () => x.toTypedArray("float64"),
    () => x.at([0], [0], [0]),
    () => layer.to("cpu", "float64"),
    () => layer.parameters(false),
    () => layer.register_buffer("cache", x, false),
    () => layer.forward(x, x),
    () => new nn.Sequential(layer).forward(x, x),
    () => new nn.L1Loss().forward(x, x, { reduction: "sum" }),
    () => new nn.Block(1, 1, 1, 1).forward(x, x),
    () => optimizer.step(() => x),
    () => optimizer.zero_grad(false),
    () => nn.utils.clip_grad_norm_([x], 1, 2, true),
  ]) {
    assert.throws(call, /expected at most \d arguments/);
  }
  assert.throws(() => torch.no_grad(function* () {}), /synchronous/);
});

test("an optimizer's settings can be assigned as in js-pytorch", () => {
  const weights = [torch.ones([1], true), torch.ones([1], true)];
  const optimizer = new optim.SGD(
    weights.map((weight) => ({ params: [weight] })),
    1,
  );
  optimizer.lr *= 0.25;
  for (const weight of weights) weight.grad = [1];
  optimizer.step();
  assert.deepEqual(
    weights.map((weight) => weight.item()),
    [0.75, 0.75],
  );
  assert.throws(() => (optimizer.lr = -1), /lr must not be negative/);
  assert.equal(optimizer.lr, 0.25);
});

test("a module finds layers in plain objects and maps, and those appended to a Sequential", () => {
  const model = new nn.Module();
  model.heads = { left: new nn.Linear(1, 1, false), drop: new nn.Dropout() };
  model.heads.self = model.heads;
  model.byName = new Map([["a", new nn.Parameter([1])]]);
  assert.deepEqual(Object.keys(model.state_dict()), ["byName.a", "heads.left.weight"]);
  model.mode = "eval";
  assert.equal(model.heads.drop.training, false);
  assert.throws(() => (model.mode = "test"), /expected "train" or "eval"/);
  const layers = new nn.Sequential(new nn.ReLU());
  layers[1] = new nn.Sigmoid();
  assert.deepEqual([layers.length, layers.forward(torch.tensor(-1)).item()], [2, 0.5]);
});

test("saving a disposed module throws", () => {
  const layer = new nn.Linear(1, 1);
  layer.dispose();
  assert.throws(() => torch.serialize(layer), /was disposed/);
});
