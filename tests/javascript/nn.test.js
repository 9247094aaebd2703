const assert = require("node:assert/strict");
const test = require("node:test");
const { torch } = require("rushlight");

const { nn, optim } = torch;
const near = (actual, expected) =>
  assert.ok(actual.allclose(expected, 1e-4, 1e-5), `${actual} ${expected}`);

class Speller extends nn.Module {
  constructor(device) {
    super();
    this.letters = new nn.Embedding(7, 8);
    this.places = new nn.PositionalEmbedding(5, 8);
    this.blocks = [new nn.Block(8, 8, 2, 5, 0, device), new nn.Block(8, 8, 4, 5, 0.1, device)];
    this.norm = new nn.LayerNorm(8);
    this.head = new nn.Linear(8, 7, device);
  }

  forward(text) {
    const start = torch.add(this.letters.forward(text), this.places.forward(text));
    return this.head.forward(this.norm.forward(this.blocks.reduce((x, b) => b.forward(x), start)));
  }
}

test("js-pytorch's layers learn, look only backwards, and are saved and loaded", () => {
  torch.manual_seed(0);
  const [model, criterion] = [new Speller("gpu"), new nn.CrossEntropyLoss()];
  const optimizer = new optim.Adam(model.parameters(), 2e-2, 0);
  const text = torch.randint(0, 7, [16, 5, 1]);
  const earlier = text.squeeze(2).roll([1], [1]).set(":", 0, 0);
  const losses = Array.from({ length: 150 }, () => {
    const loss = criterion.forward(model.forward(text), earlier);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
    return loss.data[0];
  });
  assert.ok(losses.at(-1) < 0.05 * losses[0], String(losses));
  assert.equal(model.eval().blocks[1].mode, "eval");
  near(model.forward(text.get(":", ":3")), model.forward(text).get(":", ":3"));
  torch.save(model, "speller.json");
  assert.ok(
    torch.load(new Speller().eval(), "speller.json").forward(text).equal(model.forward(text)),
  );
  assert.throws(() => model.forward(text.add(0.5)), /Embedding: indices must be integers/);
  assert.throws(() => model.forward(torch.zeros([1, 6])), /at most 5/);
});

test("js-pytorch's calls give PyTorch's values", () => {
  const [scores, classes] = [torch.randn([2, 3, 4]), torch.randint(0, 4, [2, 3])];
  const expected = nn.functional.cross_entropy(scores.mT, classes.to("int64"), {
    reduction: "none",
  });
  near(new nn.CrossEntropyLoss({ reduction: "none" }).forward(scores, classes), expected);
  near(new nn.CrossEntropyLoss().forward(scores, classes.unsqueeze(2)), expected.mean());
  assert.throws(() => new nn.CrossEntropyLoss().forward(scores, classes.T), /the target \[3,2\]/);
  near(new nn.Softmax().forward(scores), scores.softmax(2));
  near(new nn.Softmax().forward(scores, 0), scores.softmax(0));
  assert.equal(new nn.Linear(2, 3, "cpu", false).bias, null);
  const { params, ...settings } = new optim.Adam([torch.ones([1], true)], 1, 2, [0.3, 0.4], 5)
    .param_groups[0];
  assert.deepEqual(Object.values(settings).slice(0, 4), [1, 2, [0.3, 0.4], 5]);
  assert.deepEqual(Object.keys(settings).slice(0, 4), ["lr", "weight_decay", "betas", "eps"]);
});

test("a module finds what its fields hold", () => {
  const model = new nn.Module();
  model.child = new nn.BatchNorm1d(2, { affine: false });
  model.child.parent = model;
  model.register_buffer("mask", torch.tensor([true], { dtype: "bool" }));
  model.plain = model.tied = torch.ones([2], true);
  model.frozen = new nn.Parameter([1, 2], false);
  [model.constant, model.result] = [torch.ones([1]), model.plain.neg()];
  assert.deepEqual(Object.keys(model.state_dict()).slice(0, 5), [
    "tied",
    "plain",
    "frozen",
    "mask",
    "child.running_mean",
  ]);
  assert.deepEqual(model.parameters(), [model.plain, model.frozen]);
  model.result.sum().backward();
  model.to("float64");
  const dtypes = [model.plain.grad_tensor, model.mask, model.constant].map(({ dtype }) => dtype);
  assert.deepEqual(dtypes, ["float64", "bool", "float32"]);
  assert.equal(
    new nn.TransformerEncoderLayer(4, 2, { dtype: "float64" }).norm1.bias.dtype,
    "float64",
  );
});

test("a recurrent layer passes over the parameters of a subclass", () => {
  class Tagger extends nn.GRU {
    head = new nn.Linear(3, 1);
  }
  const [output] = new Tagger(2, 3).forward(torch.ones([4, 1, 2]));
  assert.deepEqual(output.shape, [4, 1, 3]);
});

test("state is loaded whole or not at all", () => {
  const layer = new nn.Linear(1, 2);
  const state = { weight: torch.ones([2, 1]), gain: torch.ones([1]) };
  assert.throws(() => layer.load_state_dict(state), /"bias" is missing; "gain" is unexpected/);
  assert.throws(
    () => layer.load_state_dict({ ...state, bias: state.gain }, { strict: false }),
    /"bias" must have shape \[2\], not \[1\]/,
  );
  assert.notDeepEqual(layer.weight.data, [[1], [1]]);
  assert.deepEqual(layer.load_state_dict(state, { strict: false }), {
    missing_keys: ["bias"],
    unexpected_keys: ["gain"],
  });
  assert.deepEqual(layer.weight.data, [[1], [1]]);
  const adam = new optim.Adam(layer.parameters());
  assert.throws(
    () => adam.load_state_dict(new optim.SGD(layer.parameters(), 5).state_dict()),
    /missing argument/,
  );
  assert.throws(
    () => adam.load_state_dict(new optim.Adam([layer.bias]).state_dict()),
    /sizes \[1\], but these \[2\]/,
  );
  assert.equal(adam.param_groups[0].lr, 1e-3);
});

test("bad settings are refused", () => {
  const leaf = torch.ones([1], true);
  for (const [make, cause] of [
    [() => new nn.Linear(2), /Linear: missing argument 'out_features'/],
    [() => new nn.Linear(2, 1.5), /'out_features' must be of type int, but is 1.5/],
    [() => new nn.Conv2d(1, 1, [1, 2, 3]), /'kernel_size' must be of type int\[2\]/],
    [() => new nn.Conv2d(1, 1, 3, { padding_mode: "reflect" }), /unknown option 'padding_mode'/],
    [() => new nn.Conv2d(1, 1, 3, 2, { stride: 2 }), /'stride' is given twice/],
    [() => new nn.Tanh(1), /Tanh: too many arguments/],
    [() => new nn.MSELoss("sum"), /too many arguments/],
    [() => new nn.Dropout(2), /ValueError: Dropout: the probability/],
    [() => new nn.Sequential(leaf), /is not a module/],
    [() => new nn.Tanh().to("int8"), /floating-point/],
    [() => new optim.SGD(leaf), /expected parameters/],
    [() => new optim.SGD([leaf, leaf]), /appears twice/],
    [() => new optim.SGD([leaf.neg()]), /not a leaf/],
    [() => new optim.SGD([{ params: [leaf], lr: -1 }]), /lr must not be negative/],
  ]) {
    assert.throws(make, cause);
  }
});

test("Sequential frees neither its input nor what a layer of the user's has seen", () => {
  const seen = [];
  class Spy extends nn.Tanh {
    forward(x) {
      seen.push(x, super.forward(x));
      return seen.at(-1);
    }
  }
  const x = torch.ones([2]);
  const same = () => new nn.ReLU(true);
  const model = new nn.Sequential(same(), new nn.Tanh(), new Spy(), same(), new nn.Tanh(), same());
  near(model.forward(x), x.tanh().tanh().tanh());
  assert.deepEqual(
    seen.map(({ disposed }) => disposed),
    [false, false],
  );
});

test("layers and optimisers free their own intermediates", () => {
  const inside = [new nn.TransformerEncoderLayer(64, 2, 64), new nn.Block(64, 64, 2, 64)];
  const [model, x] = [
    new nn.Sequential(...inside, new nn.Linear(64, 64)),
    torch.ones([64, 64, 64]),
  ];
  const optimizer = new optim.AdamW(model.parameters());
  const step = () => {
    const output = model.forward(x);
    output.backward();
    output.dispose();
    optimizer.step();
    optimizer.zero_grad();
  };
  step();
  // Nothing may be left for the collector, or for the scope around it.
  const growth = torch.scope(() => {
    const before = torch.memory_allocated();
    step();
    return torch.memory_allocated() - before;
  });
  assert.ok(growth <= 0, `${growth} bytes`);
});
