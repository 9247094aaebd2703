#include "cuda/composing.h"
#include "cuda/families.h"
#include "cuda/kernels/layers.h"
#include "cuda/layers.h"

namespace rush::cuda {
namespace {

// An absent weight or bias is a plain number.
Tensor shaped_or(const Tensor& tensor, const Ints& sizes, double otherwise) {
  return tensor ? shaped(packed(tensor), sizes) : number(Scalar(otherwise));
}

Tensor as_rows(const Tensor& tensor, int64_t dims) {
  const Ints& sizes = tensor->sizes;
  return shaped(packed(tensor), {checked_numel(Ints(sizes.data(), sizes.size() - dims)),
                                 checked_numel(Ints(sizes.end() - dims, dims))});
}

// Sets the two halves of `terms` to the sums, over `dims`, for the weight and for the bias.
void sum_terms(const Tensor& terms, const Tensor& grad, const Tensor& input, const Tensor& mean,
               const Tensor& rstd, uint64_t dims) {
  const Queue queue(input->device);
  const Call weight{{"layers", "weight_grads", terms->dtype},
                    {grad.get(), input.get(), mean.get(), rstd.get()}};
  run_reduction(queue, weight, input->sizes, dims, *part_of(terms, 0, 0, 1));
  run_reduction(queue, {{"layers", "sums", terms->dtype}, {grad.get()}}, input->sizes, dims,
                *part_of(terms, 0, 1, 1));
}

// An input as [items, groups, channels of a group, the rest]. A batch has a group for each channel.
struct Sets {
  Sets(const Tensor& input, int64_t groups)
      : sizes{input->sizes[0], groups ? groups : input->sizes[1],
              groups ? input->sizes[1] / groups : 1,
              checked_numel(Ints(input->sizes.data() + 2, input->rank() - 2))},
        per_set{groups ? sizes[0] : 1, sizes[1], 1, 1},
        per_channel{1, sizes[1], sizes[2], 1},
        dims(groups ? 0b1100 : 0b1101) {}

  const Ints sizes, per_set, per_channel;
  const uint64_t dims;  // Those within a set.
};

Tensor reciprocal_deviations(const Tensor& variance, double eps) {
  return ops::rsqrt(inner(), ops::add_scalar(inner(), variance, Scalar(eps), whole(1)));
}

}  // namespace

Tensors normalise_rows(const Tensor& input, int64_t dims, const OptionalTensor& given_weight,
                       const OptionalTensor& given_bias, double eps, bool centers) {
  const Queue queue(input->device);
  const Tensor rows = as_rows(input, dims), result = empty_as(*rows, rows->dtype);
  const Tensor weight = shaped_or(given_weight, {rows->sizes[1]}, 1);
  const Tensor bias = shaped_or(given_bias, {rows->sizes[1]}, -0.0);
  Ints sizes = input->sizes;
  std::fill(sizes.end() - dims, sizes.end(), 1);
  const Tensor mean = empty(sizes, facts(input->dtype).compute, input->device),
               rstd = empty_as(*mean, mean->dtype);
  if (rows->numel == 0) zeroed(mean), zeroed(rstd);
  Call call{{"layers", "normalise_rows", mean->dtype},
            {rows.get(), weight.get(), bias.get()},
            centers ? kCenters : 0};
  call.extras = {queue.at(mean), queue.at(rstd)};
  run_rowwise(queue, call.with({eps}), 1, *result);
  return {shaped(result, input->sizes), mean, rstd};
}

Tensors normalise_rows_backward(const Tensor& given_grad, const Tensor& input, int64_t dims,
                                const OptionalTensor& given_weight, const Tensor& given_mean,
                                const Tensor& given_rstd, bool centers) {
  const Queue queue(input->device);
  const Tensor rows = as_rows(input, dims), grad = as_rows(given_grad, dims);
  const Tensor weight = shaped_or(given_weight, {rows->sizes[1]}, 1);
  const Tensor mean = as_rows(given_mean, dims), rstd = as_rows(given_rstd, dims);
  const Tensor result = empty_as(*rows, rows->dtype);
  Call call{{"layers", "normalise_rows_backward", mean->dtype},
            {grad.get(), rows.get(), weight.get()},
            centers ? kCenters : 0};
  call.extras = {queue.at(mean), queue.at(rstd)};
  run_rowwise(queue, call, 1, *result);
  const Tensor terms = empty({2, rows->sizes[1]}, mean->dtype, input->device);
  sum_terms(terms, grad, rows, mean, rstd, 0b01);
  Ints sizes{1, 2};
  sizes.append(input->sizes.end() - dims, dims);
  return {shaped(result, input->sizes), shaped(terms, sizes)};
}

Tensors normalise_channels(const Tensor& given, int64_t groups, const OptionalTensor& given_weight,
                           const OptionalTensor& given_bias, const OptionalTensor& given_mean,
                           const OptionalTensor& given_variance, double eps) {
  const Queue queue(given->device);
  const DType dtype = given->dtype;
  const Sets sets(given, groups);
  const Tensor input = shaped(packed(given), sets.sizes), result = empty_as(*input, dtype);
  const Tensor mean = empty(sets.per_set, dtype, given->device), variance = empty_as(*mean, dtype);
  if (given_mean) {
    for (const auto& [to, from] : {std::pair(mean, given_mean), {variance, given_variance}}) {
      queue.address_of(*from);
      copy_elements(shaped(to, from->sizes), from);
    }
  } else {
    run_reduction(queue, {{"layers", "means", dtype}, {input.get()}}, sets.sizes, sets.dims, *mean);
    run_reduction(queue, {{"layers", "variances", dtype}, {input.get(), mean.get()}}, sets.sizes,
                  sets.dims, *variance);
  }
  const Tensor rstd = reciprocal_deviations(variance, eps);
  const Tensor weight = shaped_or(given_weight, sets.per_channel, 1);
  const Tensor bias = shaped_or(given_bias, sets.per_channel, -0.0);
  run_pointwise(queue,
                {{"layers", "normalise", dtype},
                 {input.get(), mean.get(), rstd.get(), weight.get(), bias.get()}},
                *result);
  return {shaped(result, given->sizes), shaped(mean, {mean->numel}),
          shaped(variance, {mean->numel})};
}

Tensors normalise_channels_backward(const Tensor& given_grad, const Tensor& given, int64_t groups,
                                    const OptionalTensor& given_weight, const Tensor& given_mean,
                                    const Tensor& variance, double eps, bool has_fixed_moments) {
  const DType dtype = given->dtype;
  const Sets sets(given, groups);
  const Tensor input = shaped(packed(given), sets.sizes),
               grad = shaped(packed(given_grad), sets.sizes);
  const Tensor mean = shaped(packed(given_mean), sets.per_set);
  const Tensor rstd = reciprocal_deviations(shaped(packed(variance), sets.per_set), eps);
  const Tensor weight = shaped_or(given_weight, sets.per_channel, 1);
  const int64_t items = sets.per_set[0], channels = given->sizes[1];
  const Tensor terms = empty({2, items, sets.sizes[1], sets.sizes[2], 1}, dtype, given->device);
  sum_terms(terms, grad, input, mean, rstd, sets.dims & ~0b0100);

  const Tensor result = empty_as(*input, dtype);
  if (has_fixed_moments) {
    ops::mul_tensor(inner(), grad, ops::mul_tensor(inner(), rstd, weight), Target::out(result));
  } else if (result->numel > 0) {
    Tensor sums = ops::mul_tensor(inner(), terms, weight);
    if (sets.sizes[2] > 1) sums = ops::sum_dim_intlist(inner(), sums, Ints{3}, true, {});
    const Tensors each = ops::unbind_int(inner(), sums, 0);
    Call call{{"layers", "normalise_backward", dtype},
              {grad.get(), input.get(), mean.get(), rstd.get(), weight.get(), each[1].get(),
               each[0].get()}};
    run_pointwise(Queue(given->device), call.with({double(mean->numel) / input->numel}), *result);
  }
  return {shaped(result, given->sizes),
          shaped(terms, groups ? Ints{2, items, channels} : Ints{2, channels, 1})};
}

}  // namespace rush::cuda
