/** The namespace `torch.nn`. */
export * from "./layers";
export {
  Block,
  CrossEntropyLoss,
  Embedding,
  FullyConnected,
  Linear,
  MSELoss,
  MultiHeadSelfAttention,
  PositionalEmbedding,
  Softmax,
} from "./js_pytorch_layers";
export { Module } from "./module";
export { Sequential } from "./sequential";
export { Parameter } from "./parameter";
export * as functional from "./nn_functional";
export * as utils from "./nn_utils";
