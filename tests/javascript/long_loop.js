// `node long_loop.js LOOP STEPS` runs a synchronous loop with no scope and no dispose(), as
// js-pytorch's users write them. It prints the loop's result, and the process's peak memory.
// With --expose-gc, it also prints how much the retained memory grew in the second half.
const { readFileSync } = require("node:fs");

// Node does not report the size of WebAssembly's memory.
let wasmMemory;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(...args) {
    wasmMemory = super(...args).exports.memory;
  }
};
const { torch, nn, optim } = require("rushlight");

torch.manual_seed(0);
const images = torch.rand([320, 64]);
const labels = images.get(":", ":10").argmax(1);
const getBatch = (step) => [images, labels].map((all) => all.narrow(0, 32 * (step % 10), 32));

function createClassifier() {
  const layers = [new nn.Linear(64, 128), new nn.ReLU(), new nn.Linear(128, 64), new nn.ReLU()];
  return new nn.Sequential(...layers, new nn.Linear(64, 10));
}

function createTrainingStep() {
  const [model, criterion] = [createClassifier(), new nn.CrossEntropyLoss()];
  const optimizer = new optim.Adam(model.parameters(), 1e-3);
  return (step) => {
    const [inputs, targets] = getBatch(step);
    const loss = criterion.forward(model.forward(inputs), targets);
    loss.backward();
    optimizer.step();
    optimizer.zero_grad();
    return loss;
  };
}

/** Each entry sets up a loop and returns its step, which returns a tensor of one element. */
const LOOPS = {
  largeTensors() {
    const x = torch.ones([1 << 20]);
    return (step) => x.add(step).get(0);
  },

  optimizer: createTrainingStep,

  storedLosses() {
    const [train, losses] = [createTrainingStep(), []];
    return (step) => losses[(losses.push(train(step)) - 1) >> 1];
  },

  dataAssignment() {
    const weights = [torch.randn([64, 16], true), torch.randn([16, 10], true)];
    const criterion = new nn.CrossEntropyLoss();
    return (step) => {
      const [inputs, targets] = getBatch(step);
      const loss = criterion.forward(inputs.matmul(weights[0]).relu().matmul(weights[1]), targets);
      loss.backward();
      for (const weight of weights) {
        weight._data = weight.add(weight._grad.mul(0.05).neg()).data;
        weight.zero_grad();
      }
      return loss;
    };
  },

  newLeaves() {
    let weight = torch.zeros([64, 10], true);
    return () => {
      const inputs = torch.randn([32, 64], true);
      const loss = inputs
        .matmul(weight)
        .sub(inputs.narrow(1, 0, 10))
        .pow(2)
        .mean();
      loss.backward();
      weight = weight.sub(weight.grad_tensor.mul(0.1)).detach().requires_grad_();
      return loss;
    };
  },

  inference() {
    const model = createClassifier();
    return () => model.forward(images).sum();
  },

  // Its memory is in autograd nodes and small tensors, which layers make inside their own scopes.
  tinyInference() {
    const model = new nn.Sequential(...[1, 2, 3].map(() => new nn.Block(4, 4, 2, 3)));
    const input = torch.randn([1, 3, 4]);
    return () => model.forward(input).sum();
  },

  tinyStoredLosses() {
    const model = new nn.Sequential(...[1, 2, 3].map(() => new nn.Block(4, 4, 2, 3)));
    const [input, losses] = [torch.randn([1, 3, 4]), []];
    return () => {
      losses.push(model.forward(input).sum());
      losses.at(-1).backward();
      return losses.at(-1);
    };
  },

  transformer() {
    const blocks = [1, 2].map(() => new nn.Block(32, 32, 4, 16, 0.1));
    const model = new nn.Sequential(new nn.Embedding(50, 32), ...blocks, new nn.Linear(32, 50));
    const [criterion, optimizer] = [new nn.CrossEntropyLoss(), new optim.Adam(model.parameters())];
    return () => {
      const text = torch.randint(0, 50, [4, 16, 1]);
      const loss = criterion.forward(model.forward(text), text);
      loss.backward();
      optimizer.step();
      optimizer.zero_grad();
      // An evaluation, whose graph is dropped.
      return criterion.forward(model.forward(text), text);
    };
  },

  // Writes through views, retained gradients, reference cycles and generators.
  autogradFeatures() {
    return (step) => {
      const generator = new torch.Generator().manual_seed(step);
      const leaf = torch.randn([32, 64], { generator, requires_grad: true });
      const hidden = leaf.exp().clone().set(0, leaf.get(1));
      hidden.retain_grad();
      hidden.square().sum().backward(null, { create_graph: true });
      return hidden.grad_tensor.mean();
    };
  },
};

function measureRetainedBytes() {
  if (!globalThis.gc) return NaN;
  gc();
  return process.memoryUsage().heapUsed + (wasmMemory?.buffer.byteLength ?? 0);
}

const [name, stepCount] = [process.argv[2], Number(process.argv[3])];
const runStep = LOOPS[name]();
// The first result lives through every collection.
const first = runStep(0);
let [sum, halfwayBytes] = [0, 0];
for (let step = 1; step < stepCount; step++) {
  sum += runStep(step).data[0];
  if (step === stepCount >> 1) halfwayBytes = measureRetainedBytes();
}
const growthMegabytes = (measureRetainedBytes() - halfwayBytes) / 1e6;
// The peak in resourceUsage() would start at that of the parent process.
const [, kibibytes] = readFileSync("/proc/self/status", "utf8").match(/VmHWM:\s*(\d+)/);
const peakMegabytes = Math.round((kibibytes * 1024) / 1e6);
const results = [first.item(), sum / (stepCount - 1)];
console.log(JSON.stringify({ results, peakMegabytes, growthMegabytes }));
