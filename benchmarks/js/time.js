// Times one library: `node time.js LIBRARY ARGUMENT...`. For each case it prints a line of JSON, with
// the median seconds of a call and a checksum of the result.
import { LOADERS } from "./libraries.js";

const WARM_UP_SECONDS = 0.06;
const SAMPLE_SECONDS = 0.015;
const SAMPLES = 7;

const [name, ...settings] = process.argv.slice(2);
const library = await LOADERS[name](...settings);

let state = 1;
function random(rows, columns, scale = 1, middle = 0.5) {
  const next = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const values = new Float32Array(rows * columns).map(() => (next() - 0.5) * scale + middle);
  return library.matrix(values, rows, columns);
}

async function secondsFor(count, work) {
  const start = performance.now();
  for (let i = 0; i < count; i++) {
    const pending = work();
    if (pending instanceof Promise) await pending;
  }
  return (performance.now() - start) / 1000;
}

async function report(title, checksum, work) {
  let [count, each, spent] = [1, 0, 0];
  for (; spent < WARM_UP_SECONDS; count *= 2) {
    each = (await secondsFor(count, work)) / count;
    spent += each * count;
  }
  count = Math.ceil(SAMPLE_SECONDS / each);
  const samples = [];
  while (samples.length < (each > WARM_UP_SECONDS ? 3 : SAMPLES)) {
    samples.push((await secondsFor(count, work)) / count);
  }
  const seconds = samples.sort((a, b) => a - b)[samples.length >> 1];
  console.log(JSON.stringify({ title, seconds, checksum }));
}

const CASES = [
  ["a + b", "add", [4, 100, 1024]],
  ["a * 0.5", "scale", [4, 100, 1024]],
  ["exp(a)", "exp", [4, 100, 1024]],
  ["sum(a)", "sum", [4, 100, 1024]],
  ["sum(a, 1)", "sumRows", [4, 100, 1024]],
  ["mean(a, 0)", "meanColumns", [4, 100, 1024]],
  ["a @ b", "matmul", [4, 100, 512]],
];

for (const [statement, op, sizes] of CASES) {
  for (const size of sizes) {
    const [a, b, run] = [random(size, size), random(size, size), library[op]];
    const checksum = library.read(run(a, b)).reduce((total, value) => total + value, 0);
    await report(`\`${statement}\`, ${size}²`, checksum, () => library.finish(run(a, b)));
  }
}

for (const [batch, ...widths] of [
  [32, 64, 128, 64, 10],
  [64, 784, 256, 10],
]) {
  const labels = Array.from({ length: batch }, (_, i) => i % 10);
  const layers = widths
    .slice(1)
    .map((width, i) => [widths[i], 1].map((rows) => random(rows, width, widths[i] ** -0.5, 0)));
  const step = library.learner(random(batch, widths[0]), labels, layers);
  step();
  await report(`Training step, ${widths.join("-")}, batch ${batch}`, step(), step);
}
