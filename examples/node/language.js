// Trains a small transformer to predict the next byte of a text, and samples from it:
// node language.js ../../docs/ops.md [--steps N] [--prompt TEXT]
const { readFileSync } = require("node:fs");
const { parseArgs } = require("node:util");
const { torch, nn, optim } = require("rushlight");
const { showProgress } = require("./progress.js");

const [CONTEXT, WIDTH, HEADS, DEPTH, BATCH_SIZE] = [64, 128, 4, 2, 32];
const LAYER = { dropout: 0, activation: "gelu", batch_first: true, norm_first: true };

class Encoder extends nn.Module {
  layers = Array.from(
    { length: DEPTH },
    () => new nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, LAYER),
  );
  norm = new nn.LayerNorm(WIDTH);

  forward(x) {
    for (const layer of this.layers) x = layer.forward(x, { is_causal: true });
    return this.norm.forward(x);
  }
}

// Its state has the same names as that of examples/language_model.py.
class LanguageModel extends nn.Module {
  tokens = new nn.Embedding(256, WIDTH);
  positions = new nn.PositionalEmbedding(CONTEXT, WIDTH);
  encoder = new Encoder();
  head = new nn.Linear(WIDTH, 256);

  forward(text) {
    const x = this.tokens.forward(text).add(this.positions.forward(text));
    return this.head.forward(this.encoder.forward(x));
  }

  /** The mean over passages that are chosen at random. */
  loss(text, count) {
    const starts = torch.randint(0, text.length - CONTEXT, [count], { dtype: "int64" });
    const passages = text.unfold(0, CONTEXT + 1, 1).get(starts);
    const logits = this.forward(passages.get(":", ":-1"));
    return nn.functional.cross_entropy(logits.flatten(0, 1), passages.get(":", "1:").flatten());
  }

  next(text) {
    const logits = this.forward(torch.tensor([text.slice(-CONTEXT)], { dtype: "int64" }));
    return logits.get(":", -1).div(0.6).softmax(1).multinomial(1).item();
  }
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    steps: { type: "string", default: "1000" },
    prompt: { type: "string", default: "The " },
  },
});
const raw = positionals.length === 1 ? readFileSync(positionals[0]) : [];
if (raw.length <= 10 * (CONTEXT + 1) || !values.prompt) {
  throw new Error(`needs a prompt, and a text file of over ${10 * (CONTEXT + 1)} bytes`);
}

torch.manual_seed(0);
const cut = raw.length - Math.floor(raw.length / 10);
const [training, heldOut] = torch.tensor(raw).to("int64").split(cut);
const model = new LanguageModel();
const parameters = model.parameters();
const optimizer = new optim.AdamW(parameters);
const steps = Number(values.steps);
for (let step = 0; step < steps; step++) {
  torch.scope(() => {
    const done = step / steps;
    optimizer.param_groups[0].lr = 6e-3 * Math.min(0.1 + 10 * done, 1 - done);
    optimizer.zero_grad();
    const loss = model.loss(training, BATCH_SIZE);
    loss.backward();
    nn.utils.clip_grad_norm_(parameters, 1);
    optimizer.step();
    showProgress(step + 1, steps, loss.item());
  });
}

model.eval();
const quietly = (work) => torch.no_grad(() => torch.scope(work));
console.log(`Loss: ${quietly(() => model.loss(heldOut, 256).item()).toFixed(4)} on held-out text`);
const text = [...Buffer.from(values.prompt)];
for (let i = 0; i < 300; i++) text.push(quietly(() => model.next(text)));
console.log(Buffer.from(text).toString());
