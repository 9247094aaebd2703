// `node pyodide.js SITE PROGRAM FILE...` installs the wheel with micropip, and runs a Python program
// that finds the files in its root folder.
const { readFileSync, readdirSync } = require("node:fs");
const { basename, join } = require("node:path");

async function main(site, program, ...files) {
  const pyodide = await require(join(site, "pyodide")).loadPyodide();
  const wheel = (name) => {
    const found = readdirSync(join(site, "wheels")).find((file) => file.startsWith(name));
    return join(site, "wheels", found);
  };
  for (const file of [wheel("rushlight"), ...files]) {
    pyodide.FS.writeFile(`/${basename(file)}`, readFileSync(file));
  }
  await pyodide.loadPackage(wheel("micropip"), { messageCallback() {} });
  await pyodide.pyimport("micropip").install(`emfs:/${basename(wheel("rushlight"))}`);
  pyodide.setStdout({ batched: console.log });
  pyodide.runPython(readFileSync(program, "utf8"));
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
