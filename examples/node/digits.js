// Trains a convolutional network on scikit-learn's 8x8 handwritten digits. After
// `python examples/browser/write_digits.py FILE`: node digits.js FILE [--epochs N] [--checkpoint PATH]
const { readFileSync } = require("node:fs");
const { parseArgs } = require("node:util");
const { torch, nn, optim } = require("rushlight");
const { showProgress } = require("./progress.js");

const BATCH_SIZE = 32;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { epochs: { type: "string", default: "10" }, checkpoint: { type: "string" } },
});
if (positionals.length !== 1) throw new Error("expected the file that write_digits.py wrote");
const epochs = Number(values.epochs);

torch.manual_seed(0);
const digits = JSON.parse(readFileSync(positionals[0], "utf8"));
const images = torch.tensor(digits.images).view(-1, 1, 8, 8).div(16);
const labels = torch.tensor(digits.labels, { dtype: "int64" });
const cut = Math.floor((labels.length * 3) / 4);
const [training, heldOut] = torch.randperm(labels.length).split(cut);

const same = { padding: 1, bias: false };
const model = new nn.Sequential(
  ...[new nn.Conv2d(1, 32, 3, same), new nn.BatchNorm2d(32), new nn.ReLU()],
  ...[new nn.Conv2d(32, 64, 3, same), new nn.BatchNorm2d(64), new nn.ReLU()],
  ...[new nn.MaxPool2d(2), new nn.Flatten(), new nn.Dropout(0.25), new nn.Linear(64 * 4 * 4, 10)],
);
const optimizer = new optim.SGD(model.parameters(), { momentum: 0.9 });

function learn(batch) {
  optimizer.zero_grad();
  const loss = nn.functional.cross_entropy(model.forward(images.get(batch)), labels.get(batch));
  loss.backward();
  optimizer.step();
  return loss.item();
}

let loss = 0;
for (let epoch = 0; epoch < epochs; epoch++) {
  optimizer.param_groups[0].lr = 0.01 * (1 - epoch / epochs);
  const batches = training.get(torch.randperm(cut)).split(BATCH_SIZE);
  loss = 0;
  for (const batch of batches) loss += torch.scope(() => learn(batch)) / batches.length;
  showProgress(epoch + 1, epochs, loss);
}

const guesses = torch.no_grad(() => model.eval().forward(images.get(heldOut))).argmax(1);
const correct = guesses.eq(labels.get(heldOut)).sum().item();
console.log(`Loss: ${loss.toFixed(4)}`);
console.log(`Held-out digits read correctly: ${correct} of ${heldOut.length}`);
if (values.checkpoint) torch.save(model, values.checkpoint);
