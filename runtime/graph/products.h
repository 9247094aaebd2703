// Matrix products and convolutions with weights that were laid out beforehand.
#pragma once

#include <span>

#include "core/context.h"
#include "core/value.h"

namespace rush::graph {

// These give null unless it pays. `settings` are the stride, padding and dilation.
Tensor pack_matrix(const Context& context, const Tensor& weight, bool is_by_outputs);
Tensor pack_kernel(const Context& context, const Tensor& weight, std::span<const Value> settings);

// These add to the thread's Chain. They give null if the operands need the op itself.
Tensor multiply(const Tensor& input, const Tensor& packed_weight, const Tensor& bias);
// The result's channels come last in memory.
Tensor convolve(const Context& context, const Tensor& input, const Tensor& packed_weight,
                const Tensor& bias, const Tensor& weight, std::span<const Value> settings);

}  // namespace rush::graph
