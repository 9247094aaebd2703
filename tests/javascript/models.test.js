// test_node.py writes the files that these read.
const assert = require("node:assert/strict");
const { readFileSync, writeFileSync } = require("node:fs");
const test = require("node:test");
const { torch, jit, nn, optim } = require("rushlight");

const { x, shift, ...expected } = torch.load("expected.pt");
const near = (found, wanted) => assert.ok(found.allclose(wanted, 1e-4, 1e-5), `${found} ${wanted}`);
const fused = (model) => torch.no_grad(() => model.forward({ shift, x }).scores);

test("a model loads from a path or bytes, and takes inputs by place or name", () => {
  const bytes = readFileSync("tied.pt2");
  for (const source of ["tied.pt2", bytes, new Uint8Array(bytes).buffer]) {
    const model = torch.scope(() => jit.load(source, { map_location: "cpu" }));
    assert.equal(model.training, true);
    near(fused(model.eval()), expected.scores);
    const { scores, parts } = model.forward(x.get(":2"), shift);
    near(scores, expected.scores.get(":2"));
    assert.deepEqual([scores.requires_grad, parts[1].shape], [true, []]);
    assert.match(String(model), /shift/);
  }
  near(jit.load("traced.pt2").forward(x), expected.traced);
});

test("a model is tuned and saved again, while its idle tensors are moved out of memory", () => {
  const holder = new nn.Sequential(jit.load("tied.pt2")).eval();
  const model = holder[0];
  near(fused(model), expected.scores);
  assert.equal(holder.named_parameters()[0][0], "0.first.weight");
  const optimizer = new optim.Adam(holder.parameters(), 0.1);
  for (let step = 0; step < 3; step++) {
    for (let i = 0; i < 30; i++) torch.ones([1 << 20]);
    optimizer.zero_grad();
    model.forward(x, { shift }).scores.square().sum().backward();
    optimizer.step();
  }
  model.save("tuned.pt2");
  for (const each of [model, jit.load(model.serialize())]) near(fused(each), expected.tuned);
});

test("a model changes its mode and dtype", () => {
  const model = jit.load("tied.pt2").eval().to("float64");
  near(model.forward(x.to("float64"), shift.to("float64")).scores, expected.scores.to("float64"));
  model.train().to({ dtype: "float32", device: "cpu" });
  assert.equal(fused(model).equal(fused(model)), false);
  assert.equal(model.state_dict()["norm.num_batches_tracked"].item(), 2);
});

test("a model keeps its weights when its file is overwritten, unless it is mapped", () => {
  const bytes = readFileSync("tied.pt2");
  const path = `overwritten-${process.pid}.pt2`;
  writeFileSync(path, bytes);
  const model = jit.load(path).eval();
  writeFileSync(path, new Uint8Array(bytes.length));
  near(fused(model), expected.scores);
  assert.throws(() => jit.load(bytes, { mmap: true }), /mmap needs a path and the native addon/);
  const loadMapped = () => jit.load("tied.pt2", { mmap: true }).eval();
  if (torch.backend === "addon") near(fused(loadMapped()), expected.scores);
  else assert.throws(loadMapped, /native addon/);
});

test("an assigned mode takes effect, and an assigned layer is an error", () => {
  const model = jit.load("tied.pt2");
  model.mode = "eval";
  near(fused(model), expected.scores);
  model.first = new nn.Linear(4, 4);
  assert.throws(() => fused(model), /cannot use the field 'first'/);
  assert.throws(() => model.serialize(), /cannot use the field 'first'/);
});

test("a model refuses bad input", () => {
  assert.throws(() => jit.load("none.pt2"), { name: "IOError" });
  assert.throws(() => jit.load("expected.pt"), { name: "CheckpointError" });
  assert.throws(() => jit.load(3), /load: expected a path or bytes/);
  const model = jit.load("tied.pt2");
  assert.throws(() => model.forward(x.T, { shift }), /x.*\[4, 5\]/);
  assert.throws(() => model.forward(x), /shift/);
  assert.throws(() => model.forward(() => x), /forward: cannot take a function/);
  const [weight] = model.parameters();
  const view = weight.detach();
  const before = view.clone();
  model.dispose();
  assert.throws(() => fused(model), /this model was disposed/);
  near(view, before);
});
