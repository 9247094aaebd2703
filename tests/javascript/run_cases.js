// `node run_cases.js FILE` prints the outcome of each of tests/languages/shared_cases.py's cases.
const { readFileSync } = require("node:fs");
const { Complex, RushlightError, Tensor, torch } = require("rushlight");

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

const DECODERS = {
  int: BigInt,
  float: Number,
  complex: ([real, imag]) => new Complex(Number(real), Number(imag)),
  generator: (seed) => new torch.Generator().manual_seed(seed),
  tensor({ dtype, shape, data, requires_grad }) {
    const tensor = torch.empty(shape, { dtype });
    if (data) tensor.copy_(torch.tensor(Buffer.from(data, "base64")).view(dtype).view(shape));
    return tensor.requires_grad_(requires_grad);
  },
};

function decoded(value) {
  if (Array.isArray(value)) return value.map(decoded);
  if (typeof value !== "object" || value === null) return value;
  const [[tag, contents]] = Object.entries(value);
  return (DECODERS[tag] ?? String)(contents);
}

function encoded(value) {
  if (Array.isArray(value)) return value.map(encoded);
  if (value instanceof Tensor) {
    const { dtype, shape } = value;
    const dense = torch.empty([value.numel()], { dtype }).copy_(value.detach().flatten());
    const data = Buffer.from(dense.view("uint8").toTypedArray()).toString("base64");
    return { tensor: { dtype, shape, data } };
  }
  if (value instanceof Complex) return { complex: [`${value.real}`, `${value.imag}`] };
  if (typeof value === "bigint") return { int: `${value}` };
  if (typeof value === "number") return { float: Object.is(value, -0) ? "-0" : `${value}` };
  return typeof value === "string" ? { dtype: value } : value;
}

function outcome({ op, form, arguments: given, results: expected, gradients }) {
  const values = mapValues(given, decoded);
  const options = {};
  const outs = [];
  for (const [name, value] of Object.entries(values)) {
    if (form === "out" && /^out(_|$)/.test(name) && value instanceof Tensor) outs.push(value);
    else options[name] = value;
  }
  if (outs.length > 0) options.out = outs.length > 1 ? outs : outs[0];
  torch.manual_seed(1);
  let returned;
  try {
    returned = torch[op.split(".")[0] + (form === "inplace" ? "_" : "")](options);
  } catch (error) {
    if (!(error instanceof RushlightError)) throw error;
    return { error: error.name, message: error.message };
  }
  const results = expected?.length === 1 ? [returned] : [returned ?? []].flat();
  const found = { results: encoded(results) };
  if (gradients) {
    results[0].sum().backward();
    found.gradients = {};
    for (const name in gradients) found.gradients[name] = encoded(values[name].grad_tensor);
  }
  return found;
}

const lines = readFileSync(process.argv[2], "utf8").trim().split("\n");
console.log(JSON.stringify(lines.map((line) => outcome(JSON.parse(line)))));
