// The page: a loss curve and a drawing pad. digits_worker.js does all the arithmetic.
const [curve, status, train, pad, chances, guess, clear] = [
  "curve",
  "status",
  "train",
  "pad",
  "chances",
  "guess",
  "clear",
].map((id) => document.getElementById(id));
const worker = new Worker("digits_worker.js", { type: "module" });

const [LEFT, RIGHT, TOP, BOTTOM] = [36, 436, 10, 226];
const [LEAST_LOSS, MOST_LOSS] = [0.03, 3];
const heightOf = (loss) =>
  TOP + ((BOTTOM - TOP) * Math.log(MOST_LOSS / loss)) / Math.log(MOST_LOSS / LEAST_LOSS);

function addToCurve(tag, attributes, text = "") {
  const element = document.createElementNS(curve.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  curve.prepend(element);
}

for (const loss of [0.03, 0.1, 0.3, 1, 3]) {
  const y = heightOf(loss);
  addToCurve("line", { x1: LEFT, x2: RIGHT, y1: y, y2: y });
  addToCurve("text", { x: LEFT - 6, y: y + 4, "text-anchor": "end" }, loss);
}
addToCurve("text", { x: (LEFT + RIGHT) / 2, y: BOTTOM + 20, "text-anchor": "middle" }, "Epoch");

const bars = Array.from({ length: 10 }, (_, digit) => {
  const label = chances.appendChild(document.createElement("label"));
  label.append(digit);
  return Object.assign(label.appendChild(document.createElement("progress")), { value: 0 });
});

function showProgress({ losses, epochs, accuracy, seconds }) {
  const points = losses.map((loss, i) => [
    LEFT + ((RIGHT - LEFT) * i) / (epochs - 1),
    heightOf(loss),
  ]);
  curve.querySelector("polyline").setAttribute("points", points.join(" "));
  status.textContent =
    `Epoch ${losses.length} of ${epochs}, ${seconds.toFixed(1)} s. ` +
    `Held-out accuracy: ${(100 * accuracy).toFixed(1)}%`;
  train.disabled = losses.length < epochs;
}

function showReading({ probabilities }) {
  bars.forEach((bar, digit) => (bar.value = probabilities?.[digit] ?? 0));
  guess.value = probabilities ? probabilities.indexOf(Math.max(...probabilities)) : "nothing yet";
}

worker.onmessage = ({ data }) => (data.losses ? showProgress(data) : showReading(data));
worker.onerror = ({ message }) => (status.textContent = message ?? "The worker could not start");
train.onclick = () => {
  train.disabled = true;
  worker.postMessage({ train: true });
};
worker.postMessage({ train: true });

let strokes = [];

function paint(context, width, place) {
  Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(...place(stroke[0]));
    for (const point of stroke) context.lineTo(...place(point));
  }
  context.stroke();
}

/** The drawing as the data set's were made: thick, centred, and as tall as a 32 x 32 bitmap. */
function bitmap() {
  const extent = (axis) => {
    const all = strokes.flat().map((point) => point[axis]);
    const [least, most] = [Math.min(...all), Math.max(...all)];
    return [(least + most) / 2, most - least + 1];
  };
  const [[x, width], [y, height]] = [extent(0), extent(1)];
  const tall = 27 / Math.max(width, height);
  const wide = Math.min(tall, 17 / width);
  const context = new OffscreenCanvas(32, 32).getContext("2d");
  paint(context, 5, (point) => [16 + (point[0] - x) * wide, 16 + (point[1] - y) * tall]);
  return context.getImageData(0, 0, 32, 32).data;
}

function redraw() {
  pad.getContext("2d").reset();
  paint(pad.getContext("2d"), 18, (point) => point);
  worker.postMessage({ drawing: strokes.length > 0 ? bitmap() : null });
}

pad.onpointerdown = (event) => {
  pad.setPointerCapture(event.pointerId);
  strokes.push([[event.offsetX, event.offsetY]]);
  redraw();
};
pad.onpointermove = (event) => {
  if (!pad.hasPointerCapture(event.pointerId)) return;
  strokes.at(-1).push([event.offsetX, event.offsetY]);
  redraw();
};
clear.onclick = () => {
  strokes = [];
  redraw();
};
