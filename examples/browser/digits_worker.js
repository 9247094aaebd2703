// Trains a network on 8x8 handwritten digits, and reads the page's drawing with it.
import { torch } from "./rushlight.js";

const WIDTHS = [64, 128, 64, 10];
const EPOCHS = 150;
const BATCH_SIZE = 32;

const examples = fetch("digits.json").then(async (response) => {
  const digits = await response.json();
  const images = torch.tensor(digits.images).div(16);
  const labels = torch.tensor(digits.labels, { dtype: "int64" });
  torch.manual_seed(0);
  const order = torch.randperm(labels.length);
  const split = Math.round(labels.length * 0.75);
  const part = (slice) => [images, labels].map((all) => all.get(order.get(slice)));
  return { training: part(`:${split}`), heldOut: part(`${split}:`) };
});

let layers, drawing;

function newLayer(inputs, outputs) {
  const weight = torch.randn([outputs, inputs]).mul(Math.sqrt(2 / inputs));
  return [weight.requires_grad_(), torch.zeros([outputs], { requires_grad: true })];
}

function logits(images) {
  return layers.reduce(
    (x, [weight, bias], i) => torch.linear(i ? x.relu() : x, weight, bias),
    images,
  );
}

/** Shifts and smudges the images, since a drawing is less regular than the data set. */
function distorted(images) {
  const [down, across] = torch.randn([2]).mul(0.4).tolist();
  const shifted = (x, amount, dim) => x.lerp(x.roll([Math.sign(amount)], [dim]), Math.abs(amount));
  const moved = shifted(shifted(images.view(-1, 8, 8), down, 1), across, 2).view(-1, 64);
  return moved.add(torch.randn_like(moved), { alpha: 0.15 });
}

function optimiser(parameters) {
  const averages = parameters.map((one) => [one.zeros_like(), one.zeros_like()]);
  let step = 0;
  return (loss, rate) => {
    const grads = torch.autograd.grad(loss, parameters);
    step += 1;
    torch.no_grad(() =>
      parameters.forEach((one, i) =>
        torch.adam_step(one, grads[i], ...averages[i], null, step, rate),
      ),
    );
  };
}

/** Returns the mean loss. */
function trainEpoch([images, labels], descend, rate) {
  const batches = torch.randperm(labels.length).split(BATCH_SIZE);
  const losses = batches.map((rows) =>
    torch.scope(() => {
      const loss = torch.cross_entropy_loss(logits(distorted(images.get(rows))), labels.get(rows));
      descend(loss, rate);
      return loss.item();
    }),
  );
  return losses.reduce((total, loss) => total + loss) / losses.length;
}

const evaluate = (work) => torch.scope(() => torch.no_grad(work));

async function train() {
  const { training, heldOut } = await examples;
  layers = WIDTHS.slice(1).map((outputs, i) => newLayer(WIDTHS[i], outputs));
  const [descend, losses, start] = [optimiser(layers.flat()), [], performance.now()];
  while (losses.length < EPOCHS) {
    const rate = 2e-3 * (1 - losses.length / EPOCHS);
    losses.push(torch.scope(() => trainEpoch(training, descend, rate)));
    const correct = evaluate(() => logits(heldOut[0]).argmax(1).eq(heldOut[1]).sum().item());
    const seconds = (performance.now() - start) / 1000;
    postMessage({ losses, epochs: EPOCHS, accuracy: correct / heldOut[1].length, seconds });
    read();
    // Lets a new drawing in.
    await new Promise((resolve) => setTimeout(resolve));
  }
}

function read() {
  if (!drawing || !layers) return postMessage({ probabilities: null });
  const probabilities = evaluate(() => {
    // Each of the 8 x 8 cells is the mean opacity of 4 x 4 pixels.
    const cells = torch.tensor(drawing).view(8, 4, 8, 4, 4).get("...", 3).div(255).mean([1, 3]);
    return logits(cells.flatten()).softmax(0).tolist();
  });
  postMessage({ probabilities });
}

onmessage = ({ data }) => {
  if (data.train) return train().catch(reportError);
  drawing = data.drawing;
  read();
};
