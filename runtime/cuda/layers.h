// The card's side of the layers' natives, which runtime/native describes. Convolution,
// attention and the normalisation of rows also take half precision.
#pragma once

#include <span>

#include "core/tensor.h"

namespace rush::cuda {

Tensor convolve(const Tensor& input, const Tensor& weight, const OptionalTensor& bias,
                const Ints& stride, const Ints& padding, const Ints& dilation, int64_t groups,
                bool transposed, const Ints& extent);
Tensor correlate(const Tensor& input, const Tensor& output_grad, const Ints& stride,
                 const Ints& padding, const Ints& dilation, int64_t groups, const Ints& kernel);
// The indices are int64.
Tensors window_maxima(const Tensor& self, const Ints& kernel, const Ints& stride,
                      const Ints& padding, const Ints& dilation, const Ints& extent);
Tensor scatter_in_planes(const Tensor& values, const Tensor& indices, const Ints& shape);
// Both are contiguous. The terms of each result along `dim` run from its start to the next.
void mix(const Tensor& result, const Tensor& source, int64_t dim, std::span<const int64_t> starts,
         std::span<const int64_t> places, std::span<const double> weights);

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
              const OptionalTensor& mask, const OptionalTensor& kept, double kept_scale,
              bool is_causal, double scale);
Tensors attend_backward(const Tensor& grad, const Tensor& query, const Tensor& key,
                        const Tensor& value, const OptionalTensor& mask, const OptionalTensor& kept,
                        double kept_scale, bool is_causal, double scale);

Tensors normalise_rows(const Tensor& input, int64_t dims, const OptionalTensor& weight,
                       const OptionalTensor& bias, double eps, bool centers);
Tensors normalise_rows_backward(const Tensor& grad, const Tensor& input, int64_t dims,
                                const OptionalTensor& weight, const Tensor& mean,
                                const Tensor& rstd, bool centers);
Tensors normalise_channels(const Tensor& input, int64_t groups, const OptionalTensor& weight,
                           const OptionalTensor& bias, const OptionalTensor& mean,
                           const OptionalTensor& variance, double eps);
Tensors normalise_channels_backward(const Tensor& grad, const Tensor& input, int64_t groups,
                                    const OptionalTensor& weight, const Tensor& mean,
                                    const Tensor& variance, double eps, bool has_fixed_moments);

Tensors row_cross_entropy(const Tensor& logits, const Tensor& targets, const OptionalTensor& weight,
                          int64_t reduction, int64_t ignore_index);
Tensor row_cross_entropy_backward(const Tensor& grad, const Tensor& logits, const Tensor& targets,
                                  const OptionalTensor& weight, int64_t reduction,
                                  int64_t ignore_index, const Tensor& spreads);

Tensors recur(std::string_view kind, const Tensor& gates, const Tensor& hidden,
              const OptionalTensor& cell, const Tensor& weight, const OptionalTensor& bias);
Tensors recur_backward(std::string_view kind, const Tensor& grad,
                       const OptionalTensor& last_cell_grad, const Tensor& hidden,
                       const OptionalTensor& cell, const Tensor& weight, const Tensor& hiddens,
                       const Tensor& cells, const Tensor& saved);

// The tensors are a parameter, its gradient and its state, which may be absent. None has bits.
void descend(const Tensors& tensors, bool is_first_step, double lr, double momentum,
             double dampening, double weight_decay, bool nesterov, bool maximize);
void adapt(const Tensors& tensors, int64_t step, double lr, double beta1, double beta2, double eps,
           double weight_decay, double shrink, bool maximize);

}  // namespace rush::cuda
