// Node's side of benchmarks/training_languages.py. The models are those of benchmarks/models.py.
const { createInterface } = require("node:readline");
const { torch, nn, optim } = require("rushlight");

class Recurrent extends nn.LSTM {
  forward(x) {
    return super.forward(x)[0];
  }
}

class Encoder extends nn.Module {
  constructor({ width, layers, dropout = 0 }) {
    super();
    const options = { dropout, activation: "gelu", batch_first: true, norm_first: true };
    const newLayer = () => new nn.TransformerEncoderLayer(width, 4, 4 * width, options);
    this.layers = Array.from({ length: layers }, newLayer);
    this.norm = new nn.LayerNorm(width);
  }

  forward(x) {
    for (const layer of this.layers) x = layer.forward(x, { is_causal: true });
    return this.norm.forward(x);
  }
}

const around = (width, body) => [
  new nn.Embedding(256, width),
  body,
  new nn.Linear(width, 256),
  new nn.Flatten(0, 1),
];
const LAYERS = {
  mlp: ({ widths }) =>
    widths
      .slice(1)
      .flatMap((width, i) => [new nn.Linear(widths[i], width), new nn.ReLU()])
      .slice(0, -1),
  cnn: ({ side, channels }) => [
    ...channels
      .slice(1)
      .flatMap((count, i) => [
        new nn.Conv2d(channels[i], count, 3, { padding: 1, bias: false }),
        ...[new nn.BatchNorm2d(count), new nn.ReLU(), new nn.MaxPool2d(2)],
      ]),
    new nn.Flatten(),
    new nn.Linear(channels.at(-1) * (side >> (channels.length - 1)) ** 2, 10),
  ],
  lstm: ({ width, layers }) =>
    around(width, new Recurrent(width, width, layers, { batch_first: true })),
  transformer: (sizes) => around(sizes.width, new Encoder(sizes)),
};

const sizes = require("./task.json");
const { state, inputs, targets } = torch.load("task.pt");
const model = new nn.Sequential(...LAYERS[sizes.kind](sizes));
model.load_state_dict(state);
const optimizer = new optim.Adam(model.parameters());

function step() {
  optimizer.zero_grad();
  const loss = nn.functional.cross_entropy(model.forward(inputs), targets);
  loss.backward();
  optimizer.step();
  return loss.item();
}

const timed = process.argv.includes("--scopes") ? () => torch.scope(step) : step;
torch.manual_seed(0);
createInterface(process.stdin).on("line", (request) => {
  const [steps, rate] = request.split(" ").map(Number);
  optimizer.param_groups[0].lr = rate;
  const start = performance.now();
  let loss;
  for (let i = 0; i < steps; i++) loss = timed();
  console.log((performance.now() - start) / 1000, loss);
});
