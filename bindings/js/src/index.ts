import { grad } from "./autograd";
import { load, save, serialize } from "./checkpoints";
import { cuda } from "./cuda";
import { ops } from "./dispatch";
import { RushlightError } from "./errors";
import { backend } from "./frame";
import * as jit from "./jit";
import { at, extendedOps } from "./js_pytorch";
import * as nn from "./nn";
import type { OpFunctions } from "./ops";
import * as optim from "./optimizers";
import { Parameter } from "./parameter";
import { scope } from "./resource";
import {
  Generator,
  enable_grad,
  get_num_threads,
  is_grad_enabled,
  manual_seed,
  memory_allocated,
  no_grad,
  set_num_threads,
} from "./settings";
import "./subscripts";
import { Tensor, get_rng_state, set_rng_state, tensor } from "./tensor";
import { Complex, DTYPES, type Dtype } from "./values";

// The generator reads these names, and keeps the ops clear of them.
const handWritten = {
  Complex,
  Generator,
  Parameter,
  Tensor,
  at,
  autograd: { grad },
  /** The name of the back end in use. */
  backend: backend.name,
  cuda,
  enable_grad,
  get_num_threads,
  get_rng_state,
  is_grad_enabled,
  jit,
  load,
  manual_seed,
  memory_allocated,
  nn,
  no_grad,
  optim,
  save,
  scope,
  serialize,
  set_num_threads,
  set_rng_state,
  tensor,
};

type Dtypes = { readonly [Name in Dtype]: Name };
const dtypes = Object.fromEntries(Object.keys(DTYPES).map((name) => [name, name])) as Dtypes;

export const torch: OpFunctions & typeof extendedOps & typeof handWritten & Dtypes = {
  ...ops,
  ...extendedOps,
  ...handWritten,
  ...dtypes,
};

export { Complex, Generator, Parameter, RushlightError, Tensor, jit, nn, optim };
export type { GradOptions } from "./autograd";
export type { Placement } from "./arguments";
export type { SaveOptions } from "./checkpoints";
export type { LoadOptions } from "./files";
export type { StateDict } from "./module";
export type { Optimizer, OptimizerState } from "./optimizer";
export type { Subscript } from "./subscripts";
export type { TensorData } from "./elements";
export type { BackwardOptions, Operand, TensorOptions } from "./tensor";
export type { Device, Dtype, MemoryFormat, Scalar } from "./values";
