/** The namespace `torch.nn.functional`. */
import { ops } from "./dispatch";

export * from "./functions";

// These take just what their ops take.
export const {
  adaptive_avg_pool1d,
  adaptive_avg_pool2d,
  avg_pool1d,
  avg_pool2d,
  conv1d,
  conv2d,
  conv3d,
  conv_transpose1d,
  conv_transpose2d,
  conv_transpose3d,
  cosine_similarity,
  gelu,
  glu,
  group_norm,
  layer_norm,
  linear,
  log_sigmoid: logsigmoid,
  log_softmax,
  max_pool1d,
  max_pool2d,
  normalize,
  one_hot,
  pad,
  rms_norm,
  scaled_dot_product_attention,
  sigmoid,
  softmax,
  softplus,
  tanh,
} = ops;
