const assert = require("node:assert/strict");
const { once } = require("node:events");
const test = require("node:test");
const { setTimeout } = require("node:timers/promises");
const { Worker } = require("node:worker_threads");
const { torch } = require("rushlight");

const FOUR_MEGABYTES = [1 << 20];
const onWasm = torch.backend === "wasm";

test("a disposed tensor is an error to use, and its views live on", () => {
  const x = torch.ones([2]);
  const view = x.unsqueeze(0);
  x[Symbol.dispose]();
  torch.zeros([2]);
  x.dispose();
  assert.throws(() => view.add(x), /^RuntimeError: add: this Tensor was disposed/);
  assert.throws(() => x.shape, /disposed/);
  assert.deepEqual(view.data, [[1, 1]]);
});

test("a scope frees all but what it returns or keeps", () => {
  const before = torch.memory_allocated();
  let dropped, passedOn, kept;
  const { sums } = torch.scope(() => {
    passedOn = torch.scope(() => {
      dropped = torch.ones(FOUR_MEGABYTES);
      kept = dropped.max().keep();
      return dropped.neg();
    });
    assert.deepEqual([dropped.disposed, passedOn.disposed], [true, false]);
    return { sums: [passedOn.sum()] };
  });
  assert.deepEqual([passedOn.disposed, kept.item(), sums[0].item()], [true, 1, -(1 << 20)]);
  assert.throws(() => torch.scope(() => torch.ones(FOUR_MEGABYTES).unsqueeze(9)), /unsqueeze/);
  assert.ok(torch.memory_allocated() <= before);
});

test("a worker has tensors of its own, which end with it", async () => {
  const before = torch.memory_allocated();
  const program = `
    const { torch } = require("rushlight");
    globalThis.held = torch.ones([1 << 20]);
    require("node:worker_threads").parentPort.postMessage(held.sum().item());`;
  const worker = new Worker(program, { eval: true });
  const [[total]] = await Promise.all([once(worker, "message"), once(worker, "exit")]);
  assert.equal(total, 1 << 20);
  assert.ok(torch.memory_allocated() <= before);
});

test("a synchronous loop that frees nothing stays bounded, and loses nothing that it holds", () => {
  const weights = torch.ones(FOUR_MEGABYTES, true);
  const loops = [
    [onWasm ? 100 : 1000, () => torch.empty(FOUR_MEGABYTES)],
    [100, () => weights.neg().square().sum().backward()],
    [100, () => weights.neg().square().sum()],
  ];
  for (const [count, step] of loops) {
    const held = [];
    for (let i = 0; i < count; i++) {
      step();
      held.push(torch.tensor(i));
      assert.ok(torch.memory_allocated() < 200 << 20, `too much memory after ${i} steps`);
    }
    held.forEach((tensor, i) => assert.equal(tensor.item(), i));
  }
});

test("dropped graphs are freed once the program waits", async () => {
  const weights = torch.ones(FOUR_MEGABYTES, true);
  const settle = async (isDone) => {
    for (let turn = 0; turn < 100 && !isDone(turn); turn++) {
      await setTimeout(20);
      gc();
    }
  };
  await settle((turn) => turn > 8);
  const before = torch.memory_allocated();
  const kept = weights.exp().sum();
  for (let i = 0; i < 30; i++) weights.exp().sum();
  const isFreed = () => torch.memory_allocated() <= before + (8 << 20);
  await settle(isFreed);
  assert.ok(isFreed());
  kept.backward();
  assert.equal(weights.grad_tensor.max().item(), Math.fround(Math.E));
});

/** A seeded program of views, writes and gradients. Returns all that it can observe. */
function runRandomProgram(seed, interrupt) {
  const choose = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
  // Eviction stores the elements of a small tensor in another way.
  const size = choose([3, 12]);
  const createMatrix = () => torch.arange(size * size).view(size, size);
  const leaf = createMatrix().div(100).requires_grad_();
  const generator = new torch.Generator().manual_seed(seed);
  const pool = [leaf, leaf.mul(2), torch.ones([size, size]), createMatrix().sin()];
  const steps = [
    (a) => pool.push(a.t()),
    (a) => pool.push(a.get(":", ":")),
    (a) => pool.push(a.detach()),
    (a) => pool.push(a.detach().clone().requires_grad_()),
    (a) => pool.push(new torch.Parameter(a)),
    (a) => pool.push(torch.no_grad(() => a.t())),
    (a) => pool.push(a.get(":1", ":1").clone().expand(size, size)),
    (a) => pool.push(torch.complex(a, a).conj().imag),
    (a) => pool.push(a.sort(1).values, a.softmax(0)),
    (a) => pool.push(torch.cat(a.unbind().reverse()).view(size, size)),
    (a) => pool.push(a.mul(torch.randn([size], { generator }))),
    (a) => pool.push(a.grad_tensor ?? a),
    (a, b) => pool.push(a.add(b)),
    (a, b) => pool.push(a.mul(b)),
    (a, b) => pool.push(...torch.autograd.grad(a.sum(), b, { retain_graph: true })),
    (a, b) => a.add_(b),
    (a, b) => a.set(1, b.get(0)),
    (a) => a.get("2:5").mul_(0.5),
    (a) => a.retain_grad(),
    (a) => a.sum().backward(),
    (a) => a.square().sum().backward(null, { create_graph: true }),
    (a) => a === leaf || a.dispose(),
  ];
  const observations = [];
  const observeErrors = (callback) => {
    try {
      callback();
    } catch (error) {
      observations.push(error.message);
    }
  };
  for (let i = 0; i < 40; i++) {
    observeErrors(() => choose(steps)(choose(pool), choose(pool)));
    if (choose([true, false, false])) interrupt();
  }
  for (const x of pool) {
    observeErrors(() => observations.push(x.tolist(), x.requires_grad, x.is_leaf, x.grad));
  }
  return observations;
}

test("collection changes nothing that a program can see", () => {
  const forceCollection = () =>
    torch.empty([torch.memory_allocated() + (24 << 20)], { dtype: "uint8" }).dispose();
  for (let seed = 1; seed <= 150; seed++) {
    // Nothing that a scope owns is collected or evicted.
    const expected = torch.scope(() => runRandomProgram(seed * 7919, () => {}));
    assert.deepEqual(runRandomProgram(seed * 7919, forceCollection), expected, `seed ${seed}`);
  }
});

test("a long graph gives its gradient after being evicted in parts", () => {
  const weight = torch.ones([1], true);
  let total = weight;
  for (let i = 0; i < 30_000; i++) total = total.add(weight.mul(2));
  total.backward();
  assert.deepEqual(weight.grad, [60_001]);
});

test("backward() frees the loss's graph, and a second pass through it throws", () => {
  const weight = torch.tensor([1, 2], true);
  const hidden = weight.mul(3);
  const loss = hidden.square().sum();
  loss.backward();
  const error = /backward through the graph a second time/;
  assert.throws(() => loss.backward(), error);
  assert.throws(() => loss.add(weight.sum()).backward(), error);
  for (const input of [weight, hidden]) {
    assert.throws(() => torch.autograd.grad(loss.add(input.sum()), input), error);
  }
  const scale = torch.tensor(2, true);
  const gradients = torch.autograd.grad(loss.mul(scale), [loss, scale]);
  assert.deepEqual([loss.is_leaf, ...gradients.map(Number)], [false, 2, 45]);
  // This graph saves no tensor, so nothing of it is freed.
  const total = scale.add(1).sum();
  total.backward();
  total.backward();
  assert.deepEqual(scale.grad, [2]);
});

test("running out of memory is an error that the program outlives", () => {
  const early = torch.tensor([1, 2]);
  const advice = { name: "OutOfMemoryError", message: /^\w+: .*torch\.scope/ };
  assert.throws(() => torch.empty([2 ** 45]), advice);
  if (onWasm) {
    // Its size in bytes is 16, in 32 bits.
    assert.throws(() => torch.ones([2 ** 30 + 4]), advice);
    for (const size of [1 << 24, 1 << 16]) {
      const fill = () => {
        for (let i = 0; i < 1e5; i++) torch.empty([size]);
      };
      assert.throws(() => torch.scope(fill), advice);
    }
    // Addresses past 2 GiB reach JavaScript as negative numbers.
    const high = torch.scope(() => {
      for (let i = 0; i < 40; i++) torch.empty([1 << 24]);
      return torch
        .tensor(new Float32Array(1 << 24).fill(3, -1))
        .get("-2:")
        .tolist();
    });
    assert.deepEqual(high, [0, 3]);
  }
  assert.deepEqual(early.add(torch.ones(FOUR_MEGABYTES).mean()).data, [2, 3]);
});
