#include "native/normalisation.h"

#include <tuple>

#include "core/geometry.h"
#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

int64_t trailing_size(const Tensor& tensor, int64_t dims) {
  return checked_numel(Ints(tensor->sizes.end() - dims, dims));
}

// The gradient that arrives, packed, and room for the input's: the same memory, if it is spare.
std::pair<Tensor, Tensor> gradient_and_room(const Tensor& given, DType dtype) {
  const bool is_spare = is_sole_owner(given);
  const Tensor grad = packed(given, dtype);
  return {grad, is_spare || grad.get() != given.get() ? grad : empty_as(*grad, dtype)};
}

// How a contiguous [items, channels, ...] falls into the sets that are normalised.
struct Sets {
  Sets(const Tensor& input, int64_t groups)
      : groups(groups),
        length(trailing_size(input, input->rank() - 2)),
        runs(groups ? input->sizes[1] / groups : input->sizes[0]),
        count(groups ? input->sizes[0] * groups : input->sizes[1]) {}

  int64_t start(int64_t set) const { return set * (groups ? runs : 1) * length; }
  int64_t channel(int64_t set) const { return groups ? set % groups * runs : set; }
  rush_set_norm work(bool has_fixed_moments, double eps) const {
    rush_set_norm work{};
    work.runs = runs, work.length = length, work.run_stride = groups ? length : count * length;
    work.weight_stride = groups != 0, work.has_fixed_moments = has_fixed_moments, work.eps = eps;
    return work;
  }
  bool has_short_runs() const { return groups == 0 && length > 0 && length <= 32; }
  // Calls visit(first, count), with one set at a time unless their runs are short.
  template <class Visit>
  void each(Visit visit) const {
    const int64_t together = has_short_runs() ? RUSH_STRIP_COLUMNS / length : 1;
    parallel_for(divide_up(count, together), grain_for(runs * (together * length + 32)),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t set = begin * together; set < std::min(count, end * together);
                        set += together)
                     visit(set, std::min(together, count - set));
                 });
  }

  int64_t groups, length, runs, count;
};

}  // namespace

Tensors normalise_rows(const Tensor& given, int64_t dims, const OptionalTensor& given_weight,
                       const OptionalTensor& given_bias, double eps, bool centers) {
  if (goes_to_card(given, layer_kernels))
    return cuda::normalise_rows(given, dims, given_weight, given_bias, eps, centers);
  const DType dtype = given->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  const Tensor input = packed(given), weight = packed_if_given(given_weight, dtype),
               bias = packed_if_given(given_bias, dtype);
  Ints sizes = input->sizes;
  std::fill(sizes.end() - dims, sizes.end(), 1);
  const Tensor result = empty(input->sizes, dtype, input->device);
  const Tensor mean = empty(sizes, dtype, input->device), rstd = empty(sizes, dtype, input->device);
  const rush_row_norm work{trailing_size(input, dims),
                           centers,
                           eps,
                           element(input),
                           element(weight),
                           element(bias),
                           element(mean),
                           element(rstd),
                           nullptr,
                           element(result)};
  parallel_for(mean->numel, grain_for(work.length + 64),
               [&](int64_t begin, int64_t end) { kernels.normalise_rows(&work, begin, end); });
  return {result, mean, rstd};
}

Tensors normalise_rows_backward(const Tensor& given_grad, const Tensor& given, int64_t dims,
                                const OptionalTensor& given_weight, const Tensor& mean,
                                const Tensor& rstd, bool centers) {
  if (goes_to_card(given_grad, layer_kernels))
    return cuda::normalise_rows_backward(given_grad, given, dims, given_weight, mean, rstd,
                                         centers);
  const DType dtype = given->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  Tensor grad, result;
  std::tie(grad, result) = gradient_and_room(given_grad, dtype);
  const Tensor input = packed(given), weight = packed_if_given(given_weight, dtype);
  const int64_t rows = mean->numel, length = trailing_size(input, dims);
  const int64_t piece = std::max({grain_for(2 * length + 64), divide_up(rows, 64), int64_t{8}});
  Ints sizes{divide_up(rows, piece), 2};
  sizes.append(input->sizes.end() - dims, dims);
  const Tensor terms = empty(sizes, dtype, input->device);
  const rush_row_norm work{length,         centers,         0,
                           element(input), element(weight), nullptr,
                           element(mean),  element(rstd),   element(grad),
                           element(result)};
  parallel_for(length ? sizes[0] : 0, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::memset(element(terms, 2 * i * length), 0, 2 * length * item_size(dtype));
      kernels.normalise_rows_backward(&work, i * piece, std::min(rows, (i + 1) * piece),
                                      element(terms, 2 * i * length),
                                      element(terms, (2 * i + 1) * length));
    }
  });
  return {result, terms};
}

Tensors normalise_channels(const Tensor& given, int64_t groups, const OptionalTensor& given_weight,
                           const OptionalTensor& given_bias, const OptionalTensor& given_mean,
                           const OptionalTensor& given_variance, double eps) {
  if (goes_to_card(given, layer_kernels))
    return cuda::normalise_channels(given, groups, given_weight, given_bias, given_mean,
                                    given_variance, eps);
  const DType dtype = given->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  const Tensor input = packed(given), weight = packed_if_given(given_weight, dtype),
               bias = packed_if_given(given_bias, dtype);
  const Sets sets(input, groups);
  const auto moment = [&](const Tensor& fixed) {
    return fixed ? converted(fixed, dtype) : empty({sets.count}, dtype, input->device);
  };
  const Tensor result = empty(input->sizes, dtype, input->device), mean = moment(given_mean),
               variance = moment(given_variance);
  sets.each([&](int64_t set, int64_t count) {
    rush_set_norm work = sets.work(bool(given_mean), eps);
    work.input = element(input, sets.start(set)), work.result = element(result, sets.start(set));
    work.weight = element(weight, sets.channel(set)), work.bias = element(bias, sets.channel(set));
    work.mean = element(mean, set), work.variance = element(variance, set);
    sets.has_short_runs() ? kernels.normalise_strip(&work, count) : kernels.normalise_set(&work);
  });
  return {result, mean, variance};
}

Tensors normalise_channels_backward(const Tensor& given_grad, const Tensor& given, int64_t groups,
                                    const OptionalTensor& given_weight, const Tensor& mean,
                                    const Tensor& variance, double eps, bool has_fixed_moments) {
  if (goes_to_card(given_grad, layer_kernels))
    return cuda::normalise_channels_backward(given_grad, given, groups, given_weight, mean,
                                             variance, eps, has_fixed_moments);
  const DType dtype = given->dtype;
  const rush_layer_kernels& kernels = layer_kernels(dtype);
  Tensor grad, result;
  std::tie(grad, result) = gradient_and_room(given_grad, dtype);
  const Tensor input = packed(given), weight = packed_if_given(given_weight, dtype);
  const Sets sets(input, groups);
  const int64_t parts = sets.has_short_runs() ? 1 : sets.runs;
  const Ints sizes =
      groups ? Ints{2, input->sizes[0], input->sizes[1]} : Ints{2, sets.count, parts};
  const Tensor terms = empty(sizes, dtype, input->device);
  sets.each([&](int64_t set, int64_t count) {
    rush_set_norm work = sets.work(has_fixed_moments, eps);
    work.input = element(input, sets.start(set)), work.result = element(result, sets.start(set));
    work.grad = element(grad, sets.start(set)), work.weight = element(weight, sets.channel(set));
    work.mean = element(mean, set), work.variance = element(variance, set);
    work.weight_grads = element(terms, set * parts);
    work.bias_grads = element(terms, (sets.count + set) * parts);
    sets.has_short_runs() ? kernels.normalise_strip_backward(&work, count)
                          : kernels.normalise_set_backward(&work);
  });
  return {result, terms};
}

}  // namespace rush::native
