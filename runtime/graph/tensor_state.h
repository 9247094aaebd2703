// Detects changes to a tensor, for the weight cache and the tracer.
#pragma once

#include "core/tensor.h"

namespace rush::graph {

// Includes writes through `.data`, which the version counter omits.
inline int64_t count_writes(const rush_tensor& tensor) {
  return tensor.storage->version + tensor.storage->hidden_writes;
}

inline bool is_same_view(const rush_tensor& a, const rush_tensor& b) {
  return a.storage.get() == b.storage.get() && a.offset == b.offset && a.dtype == b.dtype &&
         a.sizes == b.sizes && a.strides == b.strides && a.is_conj == b.is_conj &&
         a.is_neg == b.is_neg;
}

}  // namespace rush::graph
