// Bundles the package in a build directory: `node bundle.mjs node|browser DIRECTORY`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [platform, directory] = process.argv.slice(2);
const dist = (name) => join(directory, "dist", name);
const common = { entryPoints: [join(directory, "src/index.ts")], bundle: true };

if (platform === "node") {
  // `import` and `require` both load this, and so share one Tensor class.
  await build({ ...common, platform, target: "node26", outfile: dist("index.js") });
} else {
  await build({
    ...common,
    format: "esm",
    target: "es2024",
    resolveExtensions: [".browser.ts", ".ts"],
    // Unlike base64, this keeps the repeats that gzip finds.
    define: { WASM_CODE: JSON.stringify(readFileSync(dist("rushlight.wasm"), "latin1")) },
    charset: "utf8",
    outfile: dist("browser.mjs"),
  });
}
