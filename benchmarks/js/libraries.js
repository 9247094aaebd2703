// The same work in each library, written as its own documentation would, and freeing what it makes.
//
// Each loader gives: `matrix(values, rows, columns)`; the ops; `finish(result)`, which waits for a
// result and frees it; `read(result)`; and `learner(...)`, which gives a step of gradient descent
// that returns the loss.
import { createRequire } from "node:module";

const RATE = 0.05;

async function rushlight(folder, threads) {
  const { torch } = createRequire(import.meta.url)(folder);
  if (threads) torch.set_num_threads(Number(threads));
  return {
    matrix: (values, rows, columns) => torch.tensor(values).view(rows, columns),
    add: (a, b) => a.add(b),
    scale: (a) => a.mul(0.5),
    exp: (a) => a.exp(),
    sum: (a) => a.sum(),
    sumRows: (a) => a.sum(1),
    meanColumns: (a) => a.mean(0),
    matmul: (a, b) => a.matmul(b),
    finish: (result) => result.dispose(),
    read: (result) => result.toTypedArray(),
    learner(images, labels, layers) {
      const parameters = layers.flat().map((one) => one.detach().requires_grad_());
      const targets = torch.tensor(labels, { dtype: "int64" });
      const step = () => {
        let x = images;
        for (let i = 0; i < parameters.length; i += 2) {
          x = torch.addmm(parameters[i + 1], i ? x.relu() : x, parameters[i]);
        }
        const loss = torch.cross_entropy_loss(x, targets);
        const grads = torch.autograd.grad(loss, parameters);
        torch.no_grad(() => parameters.forEach((one, i) => one.sub_(grads[i], { alpha: RATE })));
        return loss.item();
      };
      return () => torch.scope(step);
    },
  };
}

async function tensorflow() {
  const tf = await import("@tensorflow/tfjs-core").then((module) => module.default);
  await import("@tensorflow/tfjs-backend-wasm");
  if (!(await tf.setBackend("wasm"))) throw new Error("TensorFlow.js has no wasm back end");
  tf.enableProdMode();
  return {
    matrix: (values, rows, columns) => tf.tensor2d(values, [rows, columns]),
    add: (a, b) => tf.add(a, b),
    scale: (a) => tf.mul(a, 0.5),
    exp: (a) => tf.exp(a),
    sum: (a) => tf.sum(a),
    sumRows: (a) => tf.sum(a, 1),
    meanColumns: (a) => tf.mean(a, 0),
    matmul: (a, b) => tf.matMul(a, b),
    finish: (result) => result.dispose(),
    read: (result) => result.dataSync(),
    learner(images, labels, layers) {
      createRequire(import.meta.url)("@tensorflow/tfjs-layers");
      const variables = layers.map((layer) => layer.map((one) => tf.variable(one)));
      const targets = tf.cast(tf.oneHot(labels, 10), "float32");
      const optimizer = tf.train.sgd(RATE);
      const dense = (x, [weight, bias], i) => tf.add(tf.matMul(i ? tf.relu(x) : x, weight), bias);
      const loss = () => tf.losses.softmaxCrossEntropy(targets, variables.reduce(dense, images));
      return () => tf.tidy(() => optimizer.minimize(loss, true).dataSync()[0]);
    },
  };
}

async function jaxJs() {
  const { defaultDevice, init, jit, nn, numpy: np, valueAndGrad } = await import("@jax-js/jax");
  await init("wasm");
  defaultDevice("wasm");
  return {
    matrix: (values, rows, columns) => np.array(values).reshape([rows, columns]),
    add: (a, b) => a.ref.add(b.ref),
    scale: (a) => a.ref.mul(0.5),
    exp: (a) => np.exp(a.ref),
    sum: (a) => a.ref.sum(),
    sumRows: (a) => a.ref.sum(1),
    meanColumns: (a) => a.ref.mean(0),
    matmul: (a, b) => np.matmul(a.ref, b.ref),
    // It computes nothing until it is asked to.
    finish: async (result) => (await result.blockUntilReady()).dispose(),
    read: (result) => result.dataSync(),
    learner(images, labels, layers) {
      const targets = nn.oneHot(np.array(labels, { dtype: np.int32 }), 10);
      const dense = (x, [weight, bias], i) => np.matmul(i ? nn.relu(x) : x, weight).add(bias);
      const loss = (all, x, y) =>
        nn.logSoftmax(all.reduce(dense, x)).mul(y).sum().div(-labels.length);
      const step = jit((all, x, y) => {
        const shared = all.map((layer) => layer.map((one) => one.ref));
        const [value, grads] = valueAndGrad(loss)(shared, x, y);
        return [value, all.map((layer, i) => layer.map((p, j) => p.sub(grads[i][j].mul(RATE))))];
      });
      return () => {
        let value;
        [value, layers] = step(layers, images.ref, targets.ref);
        return value.dataSync()[0];
      };
    },
  };
}

async function jsPytorch() {
  const { torch } = await import("js-pytorch");
  const nested = (values, rows, columns) =>
    Array.from({ length: rows }, (_, i) => [...values.subarray(i * columns, (i + 1) * columns)]);
  return {
    matrix: (...given) => torch.tensor(nested(...given)),
    add: (a, b) => a.add(b),
    scale: (a) => a.mul(0.5),
    exp: (a) => a.exp(),
    sum: (a) => a.sum(1).sum(0),
    sumRows: (a) => a.sum(1),
    meanColumns: (a) => a.mean(0),
    matmul: (a, b) => a.matmul(b),
    finish() {},
    read: (result) => result.data.flat(),
    learner(images, labels, layers) {
      const parameters = layers.map(([w, b]) =>
        [w.data, b.data[0]].map((p) => torch.tensor(p, true)),
      );
      const targets = torch.tensor(labels);
      const [relu, criterion] = [new torch.nn.ReLU(), new torch.nn.CrossEntropyLoss()];
      const dense = (x, [weight, bias], i) => (i ? relu.forward(x) : x).matmul(weight).add(bias);
      return () => {
        const loss = criterion.forward(parameters.reduce(dense, images), targets);
        loss.backward();
        for (const one of parameters.flat()) {
          // As its own optimiser does.
          one._data = one.add(one._grad.mul(-RATE))._data;
          one.zero_grad();
        }
        return loss.data[0];
      };
    },
  };
}

export const LOADERS = {
  rushlight,
  "TensorFlow.js": tensorflow,
  "jax-js": jaxJs,
  "js-pytorch": jsPytorch,
};
