#include "cuda/fused_attention.h"

#include <algorithm>

#include "core/copy.h"
#include "core/geometry.h"

namespace rush::cuda {
namespace {

// Fewer, as in generation, would leave most of each tile and most of the card idle.
constexpr int64_t kFewestQueries = 16;

// The tensor, or a copy whose rows can be read 16 bytes at a time.
Tensor aligned(const Tensor& tensor) {
  uint64_t all = tensor->address();
  for (int d = 0; d < 3; ++d) all |= 2 * broadcast_stride(*tensor, d, 4);
  if (all % 16 == 0 && tensor->strides[3] == 1 && !tensor->has_bits()) return tensor;
  Tensor copy = empty(tensor->sizes, tensor->dtype, tensor->device);
  copy_elements(copy, tensor);
  return copy;
}

// If the model has its heads inside its positions, so does this, and merging them needs no copy.
Tensor empty_ordered_as(const Tensor& model) {
  const Ints order = model->strides[1] < model->strides[2] ? Ints{3, 1, 2, 0} : Ints{3, 2, 1, 0};
  return empty_strided(model->sizes, strides_in_order(model->sizes, order), model->dtype,
                       model->device);
}

}  // namespace

bool FusedAttention::suits(const Tensor& query, const Tensor& key, const Tensor& value) {
  const int64_t features = query->sizes[3];
  return item_size(query->dtype) == 2 && Card::of(query->device).major >= 8 &&
         (features == 32 || features == 64 || features == 128) && value->sizes[3] == features &&
         query->sizes[2] >= kFewestQueries &&
         std::max(query->numel, key->numel) / features <= INT32_MAX / 2;
}

FusedAttention::FusedAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                               const OptionalTensor& mask, const OptionalTensor& kept,
                               double kept_scale, bool is_causal, double scale)
    : queue_(query->device),
      query_(aligned(query)),
      key_(aligned(key)),
      value_(aligned(value)),
      mask_(mask ? resolved(mask) : mask),
      kept_(kept) {
  work_.queries = query->sizes[2], work_.keys = key->sizes[2];
  work_.heads = query->sizes[1], work_.sharers = query->sizes[1] / key->sizes[1];
  work_.is_causal = is_causal, work_.scale = scale, work_.kept_scale = kept_scale;
  work_.query = heads_of(query_), work_.key = heads_of(key_), work_.value = heads_of(value_);
  work_.mask.data = queue_.at(mask_), work_.kept.data = queue_.at(kept_);
  if (mask_) std::ranges::copy(mask_->strides, work_.mask.strides);
  if (kept_) std::ranges::copy(kept_->strides, work_.kept.strides);
}

Heads FusedAttention::heads_of(const Tensor& tensor) const {
  return {queue_.at(tensor), {tensor->strides[0], tensor->strides[1], tensor->strides[2]}};
}

void FusedAttention::launch(Pass pass, const Tensor& owned, uint64_t options) const {
  static constexpr const char* kNames[][3] = {
      {"attend<32>", "attend<64>", "attend<128>"},
      {"query_grads<32>", "query_grads<64>", "query_grads<128>"},
      {"key_grads<32>", "key_grads<64>", "key_grads<128>"}};
  const Ints& sizes = owned->sizes;
  queue_.launch({"attention", kNames[pass][sizes[3] / 64], owned->dtype},
                {sizes[0] * sizes[1] * divide_up(sizes[2], kAttentionRows), kAttentionThreads},
                work_, options | (mask_ ? kIsMasked : 0) | (kept_ ? kDrops : 0));
}

Tensor FusedAttention::forward() {
  Tensor result = empty_ordered_as(query_);
  work_.result = heads_of(result);
  launch(kForward, query_);
  return result;
}

Tensors FusedAttention::backward(const Tensor& given_grad) {
  const Tensor grad = aligned(given_grad);
  const Tensor summaries =
      empty({grad->numel / grad->sizes[3], sizeof(Summary)}, DType::uint8, grad->device);
  Tensors grads{empty_ordered_as(query_), empty_ordered_as(key_), empty_ordered_as(value_)};
  work_.grad = heads_of(grad);
  work_.summaries = queue_.at(summaries);
  launch(kForward, query_, kSummarises);
  work_.result = heads_of(grads[0]);
  launch(kQueryGrads, query_);
  work_.result = heads_of(grads[1]), work_.value_grad = heads_of(grads[2]);
  launch(kKeyGrads, key_);
  return grads;
}

}  // namespace rush::cuda
