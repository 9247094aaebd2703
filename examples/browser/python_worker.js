// Starts Pyodide, installs Rushlight's wheel, and runs each program that the page sends.
import { loadPyodide } from "./pyodide/pyodide.mjs";

const print = (line) => postMessage({ line });

async function start() {
  const pyodide = await loadPyodide({ stdout: print, stderr: print });
  const wheels = (await (await fetch("wheels.txt")).text()).split("\n");
  const wheel = (name) =>
    new URL(`wheels/${wheels.find((file) => file.startsWith(name))}`, location).href;
  await pyodide.loadPackage(wheel("micropip"), { messageCallback() {} });
  await pyodide.pyimport("micropip").install(wheel("rushlight"));
  return pyodide;
}

const started = start();

onmessage = async ({ data: program }) => {
  try {
    await (await started).runPythonAsync(program);
  } catch (error) {
    print(error.message);
  }
  postMessage({ isDone: true });
};
