// What the core needs of CUDA. Each call must be guarded by is_card() or kHasCuda.
#pragma once

#include "core/tensor.h"

namespace rush::cuda {

int device_count();
// The device with its index. Throws if this machine has none such.
Device available(Device device);
Backend& backend(Device device);
void synchronize(Device device);
// In tensors, on all cards.
int64_t live_bytes();

// A new tensor in page-locked host memory, which a card can copy while the host goes on.
Tensor empty_pinned(const Ints& sizes, const Ints& strides, DType dtype);
bool is_pinned(const rush_tensor& tensor);
// Starts a copy between a card and pinned memory. False if it needs more than moving bytes.
bool start_copy(const rush_tensor& to, const rush_tensor& from);

}  // namespace rush::cuda
