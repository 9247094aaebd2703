// Sends the program to python_worker.js, so that one that never ends can be stopped.
const [program, run, stop, output, status] = ["program", "run", "stop", "output", "status"].map(
  (id) => document.getElementById(id),
);
let worker;

function show(text, isRunning) {
  status.textContent = text;
  run.disabled = isRunning;
  stop.disabled = !isRunning;
}

function end(text) {
  worker.terminate();
  worker = undefined;
  show(text, false);
}

run.onclick = () => {
  output.textContent = "";
  show(worker ? "Running…" : "Loading Python…", true);
  worker ??= new Worker("python_worker.js", { type: "module" });
  worker.onmessage = ({ data }) =>
    data.isDone ? show("Done", false) : output.append(data.line, "\n");
  worker.onerror = ({ message }) => end(message ?? "Python could not start");
  worker.postMessage(program.value);
};
stop.onclick = () => end("Stopped");
run.click();
