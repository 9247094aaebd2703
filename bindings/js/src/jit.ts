/** The namespace `torch.jit`: models in the .pt2 files of `torch.export.save` and `jit.trace`. */
import type { Placement } from "./arguments";
import { RushlightError, checkOptions, isFlag } from "./errors";
import { type LoadOptions, type Source, checkPath, runOnSource, takeFile } from "./files";
import { ABSENT, backend, begin, call, put, putString, runAs, take } from "./frame";
import { type Entry, Module } from "./module";
import { writeFile } from "./platform";
import { Resource } from "./resource";
import { fromValue, withValues } from "./tagged";
import { Tensor } from "./tensor";
import { DTYPES, isPlainObject, isText } from "./values";

/** A loaded model. Its parameters are ordinary tensors, and it sees each write to them. */
export class ScriptModule extends Module {
  readonly #model: Resource;
  #state: Entry[] | undefined;
  #graphIsTraining: boolean;

  /** @internal */
  constructor(handle: number) {
    super();
    this.#model = new Resource(handle).keep();
    call("model_is_training", handle);
    this.training = this.#graphIsTraining = take() !== 0;
  }

  /**
   * Runs the model. An object at the end gives inputs by name. Inside `no_grad` the run is fused,
   * and much faster.
   */
  override forward(...inputs: unknown[]): any {
    this.#applyEdits();
    const named = isPlainObject(inputs.at(-1)) ? inputs.pop() : {};
    const result = withValues("forward", [inputs, named], (handles) => {
      call("run_model", this.#model.handleFor("forward"), ...handles);
      return take();
    });
    return fromValue(result);
  }

  /** Passes an assigned mode to the graph, which cannot use an assigned layer or tensor. */
  #applyEdits(): void {
    if (this.training !== this.#graphIsTraining) this.setTraining(this.training);
    for (const [name, value] of Object.entries(this)) {
      if (![value].flat().some((item) => item instanceof Module || item instanceof Tensor))
        continue;
      const cause = `the graph of a loaded model is fixed, so it cannot use the field '${name}'`;
      throw new RushlightError("RuntimeError", `ScriptModule: ${cause}`);
    }
  }

  /** The bytes of the file that `save` would write. */
  serialize(): Uint8Array {
    this.#applyEdits();
    call("save_model_bytes", this.#model.handleFor("save"));
    return takeFile();
  }

  /** Writes a .pt2 file, which PyTorch reads too. If it fails, an earlier file stays whole. */
  save(path: string): void {
    checkPath(path);
    if (backend.name !== "addon") return writeFile(path, this.serialize());
    this.#applyEdits();
    begin();
    put(this.#model.handleFor("save"));
    putString(path);
    runAs("save", "save_model_file");
  }

  /** Its inputs, outputs and sizes. */
  override toString(): string {
    call("describe_model", this.#model.handleFor("toString"));
    return backend.text();
  }

  protected override ownEntries(): Entry[] {
    if (this.#state) return this.#state;
    call("model_state", this.#model.handleFor("parameters"));
    const parameters = new Set<Tensor>();
    const tensors = Object.entries(fromValue(take(), parameters) as Record<string, Tensor>);
    // Tied weights are one tensor, and so must be one object.
    const firsts = new Map<number, Tensor>();
    this.#state = tensors.map(([name, tensor]) => {
      call("identity", tensor.handleFor("parameters"));
      const identity = take();
      if (!firsts.has(identity)) firsts.set(identity, tensor.keep());
      return [name, firsts.get(identity)!, parameters.has(tensor)];
    });
    return this.#state;
  }

  protected override setTraining(mode: boolean): void {
    call("train_model", this.#model.handleFor("train"), Number(mode));
    this.#graphIsTraining = mode;
    super.setTraining(mode);
  }

  protected override convert({ device, dtype }: Placement): void {
    begin();
    put(this.#model.handleFor("to"));
    putString(device ?? null);
    put(dtype ? DTYPES[dtype] : ABSENT);
    runAs("to", "convert_model");
  }

  protected override release(): void {
    for (const [, tensor] of this.#state ?? []) tensor.dispose();
    this.#model.dispose();
  }
}

export interface ModelLoadOptions extends LoadOptions {
  /** Maps the weights copy-on-write. The file must not be changed in place while they live. */
  mmap?: boolean;
}

/** Reads a .pt2 file from its path or bytes, and runs no code from it. */
export function load(source: Source, options: ModelLoadOptions = {}): ScriptModule {
  checkOptions("load", options, { map_location: isText, mmap: isFlag });
  const { mmap, ...otherOptions } = options;
  if (mmap && !(isText(source) && backend.name === "addon")) {
    throw new RushlightError("ValueError", "load: mmap needs a path and the native addon");
  }
  runOnSource(mmap ? "map_model" : "load_model", source, otherOptions);
  return new ScriptModule(take());
}
