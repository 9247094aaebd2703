// What the forward pass keeps is four rows: the losses, their weights, and each softmax's peak and
// the log of its sum.
#include "cuda/composing.h"
#include "cuda/families.h"
#include "cuda/layers.h"

namespace rush::cuda {
namespace {

enum Reduction { kNone, kMean };

class Rows {
 public:
  Rows(const Tensor& logits, const Tensor& targets, const Tensor& weight, int64_t ignored)
      : queue(logits->device),
        logits(packed(logits)),
        targets_(packed(targets, DType::int64)),
        weight_(weight ? packed(weight, logits->dtype) : weight),
        ignored_(ignored) {}

  Call call(const char* name, const Tensor& kept) const {
    return {{"layers", name, logits->dtype},
            {logits.get()},
            0,
            {{.i64 = ignored_}},
            {queue.at(targets_), queue.at(weight_), queue.at(kept)}};
  }

  const Queue queue;
  const Tensor logits;

 private:
  const Tensor targets_, weight_;
  const int64_t ignored_;
};

Tensor row_of(const Tensor& matrix, int64_t row) {
  return ops::select_int(inner(), matrix, 0, row);
}

}  // namespace

Tensors row_cross_entropy(const Tensor& logits, const Tensor& targets, const OptionalTensor& weight,
                          int64_t reduction, int64_t ignore_index) {
  const Rows rows(logits, targets, weight, ignore_index);
  const Tensor kept = empty({4, targets->numel}, logits->dtype, logits->device);
  const Report report(rows.queue);
  Call call = rows.call("cross_entropy", kept);
  call.status = report.slot();
  run_on_rows(rows.queue, call, rows.logits);
  Tensor loss;
  if (reduction == kNone) {
    loss = converted(row_of(kept, 0), kept->dtype);
  } else if (reduction == kMean) {
    const Tensor sums = ops::sum_dim_intlist(inner(), part_of(kept, 0, 0, 2), Ints{1}, false, {});
    loss = ops::div_tensor(inner(), row_of(sums, 0), row_of(sums, 1));
  } else {
    loss = ops::sum(inner(), row_of(kept, 0), {});
  }
  if (const Status& status = report.read(); status.has_failed) {
    fail(RUSH_INDEX_ERROR, "target ", status.culprit, " is out of bounds");
  }
  return {loss, kept};
}

Tensor row_cross_entropy_backward(const Tensor& given_grad, const Tensor& logits,
                                  const Tensor& targets, const OptionalTensor& weight,
                                  int64_t reduction, int64_t ignore_index, const Tensor& kept) {
  const Rows rows(logits, targets, weight, ignore_index);
  Tensor grad = shaped(packed(given_grad), {given_grad->numel, 1});
  if (reduction == kMean)
    grad = ops::div_tensor(inner(), grad, ops::sum(inner(), row_of(kept, 1), {}));
  Tensor result = empty_as(*rows.logits, logits->dtype);
  Call call = rows.call("cross_entropy_backward", kept);
  call.inputs.push_back(grad.get());
  run_rowwise(rows.queue, call, 1, *result);
  return result;
}

}  // namespace rush::cuda
