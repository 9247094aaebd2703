import { RushlightError, checkArgumentCount, shown } from "./errors";
import { addReadOnlySetters } from "./guards";
import * as jsPytorchLayers from "./js_pytorch_layers";
import * as layers from "./layers";
import { Module } from "./module";
import type { Tensor } from "./tensor";

/** These keep no tensor that they take or give. */
const BUILT_IN = new Set(
  [...Object.values(layers), ...Object.values(jsPytorchLayers)].map(
    (each) => each.prototype.forward,
  ),
);

/** Applies its layers in turn, and frees what passes between two built-in ones. */
export class Sequential extends Module {
  [index: number]: Module;

  constructor(...modules: Module[]) {
    super();
    const invalidIndex = modules.findIndex((layer) => !(layer instanceof Module));
    if (invalidIndex >= 0) {
      throw new RushlightError(
        "TypeError",
        `Sequential: ${shown(modules[invalidIndex])} is not a module`,
      );
    }
    Object.assign(this, modules);
  }

  /** The number of layers. Assigning a module at this index appends it. */
  get length(): number {
    let length = 0;
    while (length in this) length++;
    return length;
  }

  override forward(input: Tensor): Tensor {
    checkArgumentCount("Sequential", arguments.length, 1);
    let ownsInput = false;
    for (let i = 0; i in this; i++) {
      const layer = this[i]!;
      const output = layer.forward(input);
      const isBuiltIn = BUILT_IN.has(layer.forward);
      if (ownsInput && isBuiltIn && output !== input) input.dispose();
      ownsInput = isBuiltIn && (ownsInput || output !== input);
      input = output;
    }
    return input;
  }
}

addReadOnlySetters(Sequential.prototype);
