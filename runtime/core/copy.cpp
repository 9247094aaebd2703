#include "core/copy.h"

#include "core/context.h"
#include "core/geometry.h"
#include "cuda/devices.h"

namespace rush {

void check_writable(const rush_tensor& tensor) {
  for (int64_t d = 0; !tensor.is_contiguous && d < tensor.rank(); ++d) {
    if (tensor.strides[d] == 0 && tensor.sizes[d] > 1) {
      fail(RUSH_RUNTIME_ERROR,
           "more than one element of the written tensor refers to a single memory location; "
           "clone it first");
    }
  }
}

void fail_partial_overlap() {
  fail(RUSH_RUNTIME_ERROR,
       "some elements of an input and of the written tensor refer to a single memory location; "
       "clone the input first");
}

void copy_elements(const Tensor& to, const Tensor& from) {
  if (!broadcasts_to(from->sizes, to->sizes)) {
    fail(RUSH_RUNTIME_ERROR, "the shape ", from->sizes, " cannot be broadcast to ", to->sizes);
  }
  check_writable(*to);
  const Overlap sharing = overlap(*to, *from);
  if (sharing == Overlap::partial) fail_partial_overlap();
  const bool flips = to->is_conj != from->is_conj || to->is_neg != from->is_neg;
  if (sharing == Overlap::same && !flips && to->dtype == from->dtype) return;
  // Signs are flipped after the conversion, which an integer or a bool would not survive.
  const bool needs_copy = sharing != Overlap::none || (flips && !is_inexact(to->dtype));
  const Tensor source = needs_copy ? converted(from, from->dtype) : from;
  backend(is_card(to->device) ? to->device : from->device).copy(*to, *source);
}

Tensor empty_in_order_of(const rush_tensor& model, DType dtype) {
  if (is_dense(model)) return empty_as(model, dtype);
  return empty_in_order_of(model, dtype, model.device);
}

Tensor empty_in_order_of(const rush_tensor& model, DType dtype, Device device) {
  const rush_tensor* const operands[] = {&model};
  const Ints strides = is_dense(model) ? model.strides : strides_like(model.sizes, operands);
  return empty_strided(model.sizes, strides, dtype, device);
}

Tensor moved_to(const Tensor& tensor, Device device) {
  if (tensor->device == device) return tensor;
  Tensor copy = empty_in_order_of(*tensor, tensor->dtype, device);
  copy_elements(copy, tensor);
  return copy;
}

Tensor fetched(const Tensor& tensor) {
  if (kHasCuda && has_streams) cuda::synchronize(tensor->device);
  return moved_to(tensor, {});
}

Tensor converted(const Tensor& tensor, DType dtype) {
  Tensor copy = empty_in_order_of(*tensor, dtype);
  copy_elements(copy, tensor);
  return copy;
}

Tensor packed(const Tensor& tensor, DType dtype) {
  if (tensor->is_contiguous && tensor->dtype == dtype && !tensor->has_bits()) return tensor;
  Tensor copy = empty(tensor->sizes, dtype, tensor->device);
  copy_elements(copy, tensor);
  return copy;
}

}  // namespace rush
