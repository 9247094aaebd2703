#include "native/cross_entropy.h"

#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

enum Reduction { kNone, kMean };

double real_at(const Tensor& tensor, int64_t index) {
  return tensor->dtype == DType::float32 ? tensor->data<float>()[index]
                                         : tensor->data<double>()[index];
}

struct Rows {
  Rows(const Tensor& given, const Tensor& given_targets, const Tensor& given_weight,
       int64_t ignored)
      : logits(packed(given)),
        targets(packed(given_targets, DType::int64)),
        weight(packed_if_given(given_weight, given->dtype)) {
    work.classes = logits->sizes[1], work.ignored = ignored;
    work.logits = element(logits), work.class_weights = element(weight),
    work.targets = targets->data<int64_t>();
    for (int64_t row = 0; row < targets->numel; ++row) {
      const int64_t target = work.targets[row];
      if (target == ignored) continue;
      if (target < 0 || target >= work.classes)
        fail(RUSH_INDEX_ERROR, "target ", target, " is out of bounds");
      total_weight += weight ? real_at(weight, target) : 1;
    }
  }

  void run(void (*kernel)(const rush_cross_entropy*, int64_t, int64_t)) const {
    parallel_for(targets->numel, grain_for(2 * work.classes + 64),
                 [&](int64_t begin, int64_t end) { kernel(&work, begin, end); });
  }

  Tensor logits, targets, weight;
  rush_cross_entropy work{};
  double total_weight = 0;
};

}  // namespace

Tensors row_cross_entropy(const Tensor& logits, const Tensor& targets, const OptionalTensor& weight,
                          int64_t reduction, int64_t ignore_index) {
  if (goes_to_card(logits, layer_kernels))
    return cuda::row_cross_entropy(logits, targets, weight, reduction, ignore_index);
  Rows rows(logits, targets, weight, ignore_index);
  const Tensor losses = empty({targets->numel}, logits->dtype, logits->device);
  const Tensor spreads = empty({targets->numel, 2}, logits->dtype, logits->device);
  rows.work.losses = element(losses), rows.work.spreads = element(spreads);
  rows.run(layer_kernels(logits->dtype).cross_entropy);
  if (reduction == kNone) return {losses, spreads};
  double total = 0;
  for (int64_t row = 0; row < losses->numel; ++row) total += real_at(losses, row);
  const Tensor loss = empty({}, logits->dtype, logits->device);
  copy_elements(loss, number(Scalar(reduction == kMean ? total / rows.total_weight : total)));
  return {loss, spreads};
}

Tensor row_cross_entropy_backward(const Tensor& given_grad, const Tensor& logits,
                                  const Tensor& targets, const OptionalTensor& weight,
                                  int64_t reduction, int64_t ignore_index, const Tensor& spreads) {
  if (goes_to_card(given_grad, layer_kernels))
    return cuda::row_cross_entropy_backward(given_grad, logits, targets, weight, reduction,
                                            ignore_index, spreads);
  Rows rows(logits, targets, weight, ignore_index);
  const Tensor grad = packed(given_grad, logits->dtype),
               result = empty(logits->sizes, logits->dtype, logits->device);
  rows.work.spreads = element(spreads), rows.work.result = element(result);
  rows.work.grad = element(grad), rows.work.grad_stride = reduction == kNone;
  rows.work.grad_scale = reduction == kMean ? 1 / rows.total_weight : 1;
  rows.run(layer_kernels(logits->dtype).cross_entropy_backward);
  return result;
}

}  // namespace rush::native
