/** js-pytorch's own layers, and the ways in which it calls the others. */
import { bind, checkArgument } from "./arguments";
import { ops } from "./dispatch";
import { RushlightError, checkArgumentCount } from "./errors";
import { addReadOnlySetters } from "./guards";
import { toIndexTensor } from "./js_pytorch";
import * as layers from "./layers";
import { Dropout, LayerNorm } from "./layers";
import { Module } from "./module";
import { scope } from "./resource";
import type { Then } from "./schema";
import type { Tensor } from "./tensor";
import { type Device, type Options, hasShape, isPlainObject } from "./values";

/** `input @ weight.T + bias`, with `weight` of shape `[out_features, in_features]`. */
export class Linear extends layers.Linear {
  constructor(...args: ConstructorParameters<typeof layers.Linear>);
  constructor(
    in_features: number,
    out_features: number,
    device: Device | undefined,
    bias?: boolean,
  );
  constructor(...args: any[]) {
    const [inputs, outputs, device, ...rest] = args;
    const hasPlacement =
      typeof device === "string" || (device === undefined && typeof rest[0] === "boolean");
    super(...((hasPlacement ? [inputs, outputs, ...rest, { device }] : args) as [number, number]));
  }

  /** js-pytorch's weight: a transposed view of `weight`, whose gradient is such a view too. */
  get W(): Tensor {
    const { weight } = this;
    const gradient = {
      get: () => weight.grad_tensor?.t() ?? null,
      set: (grad: Tensor | null) => void (weight.grad_tensor = grad?.t() ?? null),
    };
    return Object.defineProperty(weight.t(), "grad_tensor", gradient);
  }

  /** js-pytorch's name for `bias`. */
  get b(): Tensor | null {
    return this.bias;
  }
}

addReadOnlySetters(Linear.prototype);

/** Looks up a row for each index, which may be an integral float. `[B, T, 1]` counts as `[B, T]`. */
export class Embedding extends layers.Embedding {
  override forward(input: Tensor): Tensor {
    checkArgumentCount("Embedding", arguments.length, 1);
    return scope(() => {
      const indices = toIndexTensor("Embedding", input);
      const { shape } = indices;
      return super.forward(shape.length === 3 && shape[2] === 1 ? indices.squeeze(2) : indices);
    });
  }
}

/** A learned row for each position along the second dimension of the input. */
export class PositionalEmbedding extends layers.Embedding {
  override forward(input: Tensor): Tensor {
    checkArgumentCount("PositionalEmbedding", arguments.length, 1);
    const length = input.shape[1] ?? NaN;
    if (length <= this.num_embeddings) return this.weight.narrow(0, 0, length);
    const cause = `expected [batch, at most ${this.num_embeddings}, ...], but got [${input.shape}]`;
    throw new RushlightError("ValueError", `PositionalEmbedding: ${cause}`);
  }
}

/** Exponentiates along `dim`, and scales each row to sum to 1. */
export class Softmax extends layers.Softmax {
  constructor(dim: number | { dim: number } = -1) {
    checkArgumentCount("Softmax", arguments.length, 1);
    super(dim as number);
  }

  override forward(input: Tensor, dim = this.dim): Tensor {
    checkArgumentCount("Softmax", arguments.length, 2);
    return ops.softmax(input, dim);
  }
}

type CrossEntropyOptions = Partial<
  Pick<CrossEntropyLoss, "weight" | "ignore_index" | "reduction" | "label_smoothing" | "class_dim">
>;

/** Takes the classes last, unlike `functional.cross_entropy`. A class may be an integral float. */
export class CrossEntropyLoss extends layers.CrossEntropyLoss {
  /** The input's dimension of classes: -1 as in js-pytorch, or 1 as in PyTorch. */
  class_dim: number | null;

  constructor(...args: Then<[weight: Tensor | null], CrossEntropyOptions>);
  constructor(...args: unknown[]) {
    const { class_dim, ...options } = isPlainObject(args.at(-1)) ? (args.pop() as Options) : {};
    super(...([...args, options] as unknown as []));
    const rule = { name: "class_dim", type: "int", nullable: true, default: null } as const;
    this.class_dim = checkArgument("CrossEntropyLoss", rule, class_dim) as number | null;
  }

  override forward(input: Tensor, target: Tensor): Tensor {
    checkArgumentCount("CrossEntropyLoss", arguments.length, 2);
    return scope(() => {
      if (this.class_dim === null) {
        checkUnambiguousLayout(input.shape, target);
      } else {
        if (target.dim() === input.dim()) target = target.movedim(this.class_dim, -1);
        input = input.movedim(this.class_dim, -1);
      }
      const { shape } = input;
      const areClasses = !hasShape(target, shape) || shape.at(-1) === 1;
      if (areClasses) target = toIndexTensor("CrossEntropyLoss", target);
      if (areClasses && target.dim() === shape.length) target = target.squeeze(-1);
      if (shape.length <= 2) return super.forward(input, target);
      const batchShape = shape.slice(0, -1);
      if (areClasses && !hasShape(target, batchShape)) {
        const cause = `the input has shape [${shape}] with the classes last, but the target [${target.shape}]`;
        const advice =
          this.class_dim === null ? "; for PyTorch's layout, pass { class_dim: 1 }" : "";
        throw new RushlightError("ValueError", `CrossEntropyLoss: ${cause}${advice}`);
      }
      const loss = super.forward(input.flatten(0, -2), target.flatten(0, batchShape.length - 1));
      return this.reduction === "none" ? loss.view(batchShape) : loss;
    });
  }
}

function checkUnambiguousLayout(shape: number[], target: Tensor): void {
  if (shape.length <= 2) return;
  const fitsWithout = (dim: number) => hasShape(target, shape.toSpliced(dim, 1));
  if (!hasShape(target, shape) && !(fitsWithout(1) && fitsWithout(-1))) return;
  const cause = `an input of shape [${shape}] and a target of shape [${target.shape}] fit two layouts`;
  const advice = "pass { class_dim: -1 } for classes last, or { class_dim: 1 } for PyTorch's";
  throw new RushlightError("ValueError", `CrossEntropyLoss: ${cause}; ${advice}`);
}

/** Whether broadcasting `shape` with `other` makes it larger. */
function isExpandedBy(shape: number[], other: number[]): boolean {
  return other.some((size, i) => size > (shape.at(i - other.length) ?? 1));
}

/** The squared difference from the target. */
export class MSELoss extends layers.MSELoss {
  override forward(input: Tensor, target: Tensor): Tensor {
    checkArgumentCount("MSELoss", arguments.length, 2);
    // js-pytorch pairs [N, 1] with [N] element by element, where PyTorch broadcasts them to [N, N].
    const [shape, targetShape] = [input?.shape, target?.shape];
    if (
      shape &&
      targetShape &&
      isExpandedBy(shape, targetShape) &&
      input.numel() === target.numel()
    ) {
      const cause = `the input has shape [${shape}], but the target [${targetShape}]`;
      throw new RushlightError("ValueError", `MSELoss: ${cause}; reshape one to match the other`);
    }
    return super.forward(input, target);
  }
}

/** Each position attends to itself and to those before it. */
export class MultiHeadSelfAttention extends Module {
  Wk: Linear;
  Wq: Linear;
  Wv: Linear;
  residual_proj: Linear;
  residual_dropout: Dropout;

  constructor(
    in_size: number,
    out_size: number,
    readonly n_heads: number,
    readonly n_timesteps: number,
    dropout = 0,
    device?: Device,
  ) {
    super();
    const op = "MultiHeadSelfAttention";
    checkArgumentCount(op, arguments.length, 6);
    bind(op, [n_timesteps], [{ name: "n_timesteps", type: "int" }]);
    if (!(n_heads > 0 && in_size % n_heads === 0)) {
      throw new RushlightError(
        "ValueError",
        `${op}: in_size=${in_size} must be divisible by n_heads=${n_heads}`,
      );
    }
    this.Wk = new Linear(in_size, in_size, { device });
    this.Wq = new Linear(in_size, in_size, { device });
    this.Wv = new Linear(in_size, in_size, { device });
    this.residual_proj = new Linear(in_size, out_size, { device });
    this.residual_dropout = new Dropout(dropout);
  }

  override forward(x: Tensor): Tensor {
    checkArgumentCount("MultiHeadSelfAttention", arguments.length, 1);
    if (!(x.shape[1]! <= this.n_timesteps)) {
      const cause = `expected [batch, at most ${this.n_timesteps}, features], but got [${x.shape}]`;
      throw new RushlightError("ValueError", `MultiHeadSelfAttention: ${cause}`);
    }
    return scope(() => {
      const [q, k, v] = [this.Wq.forward(x), this.Wk.forward(x), this.Wv.forward(x)];
      const p = this.training ? this.residual_dropout.p : 0;
      const attended = ops.multi_head_attention(q, k, v, this.n_heads, null, p, true);
      return this.residual_dropout.forward(this.residual_proj.forward(attended));
    });
  }
}

/** Two linear layers, with a ReLU of twice the input's size between them. */
export class FullyConnected extends Module {
  l1: Linear;
  l2: Linear;
  dropout: Dropout;

  constructor(in_size: number, out_size: number, dropout = 0, device?: Device, bias = true) {
    super();
    checkArgumentCount("FullyConnected", arguments.length, 5);
    this.l1 = new Linear(in_size, 2 * in_size, { bias, device });
    this.l2 = new Linear(2 * in_size, out_size, { bias, device });
    this.dropout = new Dropout(dropout);
  }

  override forward(x: Tensor): Tensor {
    checkArgumentCount("FullyConnected", arguments.length, 1);
    return scope(() => this.dropout.forward(this.l2.forward(this.l1.forward(x).relu())));
  }
}

/** A transformer's decoder block, with each norm before its branch. */
export class Block extends Module {
  att: MultiHeadSelfAttention;
  ln1: LayerNorm;
  fcc: FullyConnected;
  ln2: LayerNorm;

  constructor(
    in_size: number,
    out_size: number,
    n_heads: number,
    n_timesteps: number,
    dropout = 0,
    device?: Device,
  ) {
    super();
    checkArgumentCount("Block", arguments.length, 6);
    this.att = new MultiHeadSelfAttention(in_size, in_size, n_heads, n_timesteps, dropout, device);
    this.ln1 = new LayerNorm(in_size, { device });
    this.fcc = new FullyConnected(in_size, out_size, dropout, device);
    this.ln2 = new LayerNorm(out_size, { device });
  }

  override forward(x: Tensor): Tensor {
    checkArgumentCount("Block", arguments.length, 1);
    return scope(() => {
      const attended = x.add(this.att.forward(this.ln1.forward(x)));
      return attended.add(this.fcc.forward(this.ln2.forward(attended)));
    });
  }
}
