// Attention on tensor cores, in one kernel, for the shapes that models in half precision have.
#pragma once

#include "cuda/kernels/attention.h"
#include "cuda/queue.h"

namespace rush::cuda {

class FusedAttention {
 public:
  // None of the three is empty.
  static bool suits(const Tensor& query, const Tensor& key, const Tensor& value);

  FusedAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const OptionalTensor& mask, const OptionalTensor& kept, double kept_scale,
                 bool is_causal, double scale);

  Tensor forward();
  Tensors backward(const Tensor& grad);

 private:
  enum Pass { kForward, kQueryGrads, kKeyGrads };

  Heads heads_of(const Tensor& tensor) const;
  // A block for each tile of the rows of `owned`.
  void launch(Pass pass, const Tensor& owned, uint64_t options = 0) const;

  const Queue queue_;
  const Tensor query_, key_, value_, mask_, kept_;
  AttentionWork work_{};
};

}  // namespace rush::cuda
