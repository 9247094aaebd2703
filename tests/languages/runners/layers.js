// Runs each of the cases that test_layers.py writes, and saves what it gave.
const { torch } = require("rushlight");
const cases = require("./cases.js")(torch.nn);

const results = torch.load("given.pt").map((inputs, i) => {
  const [make, forward] = cases[i];
  torch.manual_seed(0);
  // A layer must outlive the scope that it was made in.
  const layer = torch.scope(() => make(inputs));
  const outputs = () => [forward(layer, inputs)].flat().filter(Boolean);
  const trained = outputs();
  if (trained[0].requires_grad) trained[0].sin().sum().backward();
  const grads = layer.parameters().map((parameter) => parameter.grad_tensor);
  return [layer.eval().state_dict(), trained, grads, outputs()];
});
torch.save(results, "found.pt");
