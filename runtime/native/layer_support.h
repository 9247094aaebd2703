// What the hand-written layers share: their kernels, and plain access to a tensor's elements.
#pragma once

#include <algorithm>

#include "core/copy.h"
#include "cpu/allocator.h"
#include "cpu/gemm_internal.h"
#include "cpu/isa.h"
#include "cpu/parallel.h"
#include "kernels/layers.h"
#include "kernels/windows.h"

namespace rush::native {

using matmul::copy_matrix, matmul::divide_up, matmul::even_piece, matmul::round_up;

inline const rush_layer_table& layer_table() {
  static constexpr const rush_layer_table* kChoices[] = RUSH_ISA_CHOICES(rush_layers);
  return *kChoices[active_isa()];
}

inline const rush_layer_kernels& layer_kernels(DType dtype) {
  if (dtype == DType::float32) return *layer_table().f32;
  if (dtype == DType::float64) return *layer_table().f64;
  fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", dtype);
}

inline const rush_window_kernels& window_kernels(DType dtype) {
  static constexpr const rush_window_table* kChoices[] = RUSH_ISA_CHOICES(rush_windows);
  const rush_window_table& table = *kChoices[active_isa()];
  if (dtype == DType::float32) return *table.f32;
  if (dtype == DType::float64) return *table.f64;
  if (dtype == DType::int64) return *table.i64;
  fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", dtype);
}

// Whether a layer's work goes to a card. `kernels_for` throws for a dtype that the layer lacks.
inline bool goes_to_card(const Tensor& tensor, auto kernels_for) {
  return is_card(tensor->device) && (kernels_for(facts(tensor->dtype).compute), true);
}

// How many items of `cost` simple steps each are worth a thread.
inline int64_t grain_for(int64_t cost) { return divide_up(16384, std::max<int64_t>(cost, 1)); }

inline Tensor packed_if_given(const Tensor& tensor, DType dtype) {
  return tensor ? packed(tensor, dtype) : tensor;
}

// The address that lies `index` elements on from the first, or null if there is no tensor.
inline char* element(const Tensor& tensor, int64_t index = 0) {
  return tensor ? tensor->data() + index * item_size(tensor->dtype) : nullptr;
}

inline Tensor zeroed(Tensor tensor) {
  if (is_card(tensor->device)) {
    copy_elements(tensor, number(Scalar()));
  } else if (tensor->numel > 0) {
    std::memset(tensor->data(), 0, tensor->numel * item_size(tensor->dtype));
  }
  return tensor;
}

}  // namespace rush::native
