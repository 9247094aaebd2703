// Moving elements between tensors, below autograd.
#pragma once

#include "core/tensor.h"

namespace rush {

// Broadcasts and converts. Throws if `to` cannot be written, or partly overlaps `from`.
void copy_elements(const Tensor& to, const Tensor& from);
// A copy in the same order of dimensions, with no conjugate or negative bit.
Tensor converted(const Tensor& tensor, DType dtype);
// The tensor itself if it is contiguous, of this dtype and without bits, else such a copy.
Tensor packed(const Tensor& tensor, DType dtype);
inline Tensor packed(const Tensor& tensor) { return packed(tensor, tensor->dtype); }
// The tensor itself, or a copy if it has a conjugate or negative bit.
inline Tensor resolved(const Tensor& tensor) {
  return tensor->has_bits() ? converted(tensor, tensor->dtype) : tensor;
}
// The tensor itself if it is on that device, or else a copy.
Tensor moved_to(const Tensor& tensor, Device device);
// The same for the CPU, in a call that names no stream: it waits for all of them.
Tensor fetched(const Tensor& tensor);
inline Tensor on_host(const Tensor& tensor) {
  return is_card(tensor->device) ? fetched(tensor) : tensor;
}
// A new dense tensor in the same order of dimensions, whose elements are not set.
Tensor empty_in_order_of(const rush_tensor& model, DType dtype);
Tensor empty_in_order_of(const rush_tensor& model, DType dtype, Device device);

// Throws if several of its elements surely share a place, as in an expanded tensor.
void check_writable(const rush_tensor& tensor);
[[noreturn]] void fail_partial_overlap();

}  // namespace rush
