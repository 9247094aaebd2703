// Drives the pages, and the package under Vite, in Chromium. test_browser.py sets the variables.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import test, { after } from "node:test";

const { CHROMIUM, SCREENSHOTS, SITE, TOOLS } = process.env;
const tool = createRequire(join(TOOLS, "package.json"));
const { chromium } = tool("playwright-core");
const vite = await import(tool.resolve("vite"));

const browser = await chromium.launch({ executablePath: CHROMIUM });
after(() => browser.close());

const HOST = { host: "127.0.0.1", port: 0 };
const serveFolder = (outDir) =>
  vite.preview({ configFile: false, appType: "mpa", preview: HOST, build: { outDir } });

async function open(context, server, path = "") {
  const page = await browser.newPage({ viewport: { width: 1000, height: 640 } });
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  context.after(async () => {
    await page.close();
    await server.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(server.resolvedUrls.local[0] + path);
  return page;
}

const arc = (x, y, width, height, from, to) =>
  Array.from({ length: 21 }, (_, i) => {
    const angle = 2 * Math.PI * (from + ((to - from) * i) / 20);
    return [x + width * Math.cos(angle), y + height * Math.sin(angle)];
  });

// prettier-ignore
const DRAWINGS = [
  [arc(120, 120, 50, 80, 0, 1)],
  [[[120, 40], [118, 200]]],
  [[...arc(120, 80, 45, 40, 0.5, 1.1), [70, 200], [175, 200]]],
  [[...arc(115, 80, 45, 38, 0.6, 1.25), ...arc(115, 160, 50, 42, 0.75, 1.4)]],
  [[[130, 40], [65, 150], [180, 150]], [[150, 90], [140, 205]]],
  [[[170, 40], [85, 40], [80, 110], ...arc(115, 155, 50, 45, 0.7, 1.4)]],
  [[[140, 35], [90, 90], ...arc(120, 160, 45, 42, 0.5, -0.5)]],
  [[[65, 45], [175, 45], [100, 205]]],
  [arc(120, 78, 38, 38, 0, 1), arc(120, 160, 45, 44, 0, 1)],
  [[...arc(120, 80, 42, 40, 0, 1), ...arc(115, 150, 50, 55, 0, 0.35)]],
];

test("the page trains off the main thread, and reads drawn digits", async (context) => {
  const page = await open(context, await serveFolder(SITE));
  await page.waitForSelector("#train:enabled");
  assert.equal(page.workers().length, 1);
  const [, accuracy] = (await page.textContent("#status")).match(/accuracy: ([\d.]+)%/);
  assert.ok(accuracy > 96, accuracy);
  const heights = await page.$eval("polyline", ({ points }) => [...points].map(({ y }) => y));
  assert.ok(heights.length > 10 && heights.at(-1) > heights[0] + 100);

  const { x, y } = await page.locator("#pad").boundingBox();
  const read = [];
  for (const strokes of DRAWINGS) {
    await page.click("#clear");
    await page.waitForSelector("#guess:text('nothing')");
    for (const stroke of strokes) {
      await page.mouse.move(x + stroke[0][0], y + stroke[0][1]);
      await page.mouse.down();
      for (const point of stroke) await page.mouse.move(x + point[0], y + point[1]);
      await page.mouse.up();
    }
    // The worker has answered every move once it runs a task that was queued after them.
    await page.workers()[0].evaluate(() => new Promise((resolve) => setTimeout(resolve, 50)));
    read.push(Number(await page.textContent("#guess")));
    if (read.length === 4) await page.screenshot({ path: join(SCREENSHOTS, "digits-page.png") });
  }
  context.diagnostic(`accuracy ${accuracy}%, read ${read}`);
  assert.ok(read.filter((digit, i) => digit === i).length >= 8, `read ${read}`);
});

test("the Python page runs autograd, with no NumPy", async (context) => {
  const page = await open(context, await serveFolder(SITE), "python.html");
  const output = async () => {
    await page.waitForSelector("#status:text('Done')");
    return page.textContent("#output");
  };
  assert.equal(await output(), "tensor([2., 4., 6.])\nslope 3.000\nintercept -1.000\n");
  await page.screenshot({ path: join(SCREENSHOTS, "python-page.png") });
  await page.fill("#program", "import sys; print('<b>', 'numpy' in sys.modules); x.mm(x)");
  await page.click("#run");
  assert.match(await output(), /^<b> False\n.*RuntimeError: mm: /s);
});

const GRADIENT = `
  import { torch } from "rushlight";
  const x = torch.tensor([1, 2], true);
  x.mul(x).sum().backward();
  const answer = torch.backend + " " + torch.load(torch.serialize(x.grad_tensor)).data;`;
const APP = {
  "index.html": '<body><script type="module" src="main.js"></script></body>',
  "worker.js": `${GRADIENT} onmessage = () => postMessage(answer);`,
  "main.js": `${GRADIENT}
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => (document.body.textContent = answer + " and " + data);
    worker.postMessage("sent at once");`,
};

test("a page loads exported and traced models, and tunes one", async (context) => {
  mkdirSync("models");
  writeFileSync("models/index.html", "");
  copyFileSync("node_modules/rushlight/dist/browser.mjs", "models/rushlight.js");
  for (const name of ["tied.pt2", "traced.pt2", "expected.pt"])
    copyFileSync(name, `models/${name}`);
  const page = await open(context, await serveFolder(join(process.cwd(), "models")));
  const errors = await page.evaluate(async () => {
    const { torch, jit, optim } = await import("./rushlight.js");
    const bytesOf = async (name) => (await fetch(name)).arrayBuffer();
    const { x, shift, scores, traced, tuned } = torch.load(await bytesOf("expected.pt"));
    const model = jit.load(await bytesOf("tied.pt2")).eval();
    const run = () => model.forward(x, { shift }).scores;
    const before = torch.no_grad(run);
    const optimizer = new optim.Adam(model.parameters(), 0.1);
    for (let step = 0; step < 3; step++) {
      optimizer.zero_grad();
      run().square().sum().backward();
      optimizer.step();
    }
    const found = [before, torch.no_grad(run), jit.load(await bytesOf("traced.pt2")).forward(x)];
    return [scores, tuned, traced].map((wanted, i) => wanted.sub(found[i]).abs().max().item());
  });
  assert.deepEqual(
    errors.map((error) => error < 1e-5),
    [true, true, true],
    String(errors),
  );
});

for (const mode of ["dev", "build"]) {
  test(`Vite's ${mode} needs no settings, in a page or a worker`, async (context) => {
    const root = join(process.cwd(), `vite-${mode}`);
    mkdirSync(root);
    for (const [name, text] of Object.entries(APP)) writeFileSync(join(root, name), text);
    const settings = { root, configFile: false, logLevel: "error", server: HOST };
    if (mode === "build") await vite.build(settings);
    const server = await (mode === "build"
      ? serveFolder(join(root, "dist"))
      : (await vite.createServer(settings)).listen());
    const page = await open(context, server);
    assert.equal(await page.textContent("body:has-text('and')"), "wasm 2,4 and wasm 2,4");
  });
}
