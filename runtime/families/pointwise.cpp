#include "families/pointwise.h"

#include "core/copy.h"
#include "core/geometry.h"

namespace rush {
namespace {

// In the usual call, the inputs are plain numbers and contiguous tensors of one shape and dtype,
// which the result shares. Returns one of those tensors, or null for any other call.
const rush_tensor* model_of(const KernelRules& rules, Inputs inputs) {
  if (rules.masks) return nullptr;
  const rush_tensor* model = nullptr;
  Category highest = Category::bool_;
  for (const rush_tensor* input : inputs) {
    if (input->is_number) {
      highest = std::max(highest, category(input->dtype));
    } else if (!input->is_contiguous) {
      return nullptr;
    } else if (!model) {
      model = input;
    } else if (input->dtype != model->dtype || input->sizes != model->sizes ||
               input->device != model->device) {
      return nullptr;
    }
  }
  return model && highest <= category(model->dtype) ? model : nullptr;
}

Tensor new_result(const PointwiseKernel& kernel, const InputList& inputs, const Ints& shape,
                  DType dtype) {
  bool is_row_major = true;
  for (int i = 0; i < inputs.size(); ++i) is_row_major &= inputs[i].is_contiguous;
  if (is_row_major || kernel.uses_position) return empty(shape, dtype, inputs.device());
  return empty_strided(shape, strides_like(shape, inputs), dtype, inputs.device());
}

// Checks the target. Returns whether the kernel can write straight to it.
bool prepare_target(const PointwiseKernel& kernel, const Invocation& invocation, InputList& inputs,
                    const Ints& shape, Target out) {
  const rush_tensor& target = *out.tensor;
  const DType result = invocation.result();
  check_target(out, shape, result);
  if (target.sizes != shape) return false;
  // A failed op leaves its target as it was, and a result is rounded to its own dtype first.
  const bool is_direct = !(kernel.failing >> static_cast<int>(category(invocation.compute)) & 1) &&
                         (target.dtype == result || result == invocation.output_dtype()) &&
                         (target.is_contiguous || !kernel.uses_position) && !target.has_bits();
  for (int i = 0; i < inputs.size(); ++i) {
    const Overlap sharing = overlap(target, inputs[i]);
    if (sharing == Overlap::partial) fail_partial_overlap();
    if (sharing == Overlap::possible && is_direct) inputs.convert(i, inputs[i].dtype);
  }
  return is_direct;
}

}  // namespace

Tensor pointwise(const PointwiseKernel& kernel, Inputs given, Parameters parameters, Target out) {
  const rush_tensor* model = model_of(kernel.rules, given);
  const DType common = model ? model->dtype : common_dtype(kernel.rules, given);
  const Invocation invocation(kernel.rules, common, parameters);
  InputList inputs(given);
  if (kernel.rules.promote == Promote::compare && invocation.compute != common) {
    for (int i = 0; i < inputs.size(); ++i) {
      if (inputs[i].dtype != common) inputs.convert(i, common);
    }
  }

  Tensor result;
  if (model) {
    const bool is_direct = out && prepare_target(kernel, invocation, inputs, model->sizes, out);
    result = is_direct ? Tensor::share(out.tensor) : empty_as(*model, invocation.result());
  } else {
    const Ints shape = inputs.broadcast_shape();
    const bool is_direct = out && prepare_target(kernel, invocation, inputs, shape, out);
    result = is_direct ? Tensor::share(out.tensor)
                       : new_result(kernel, inputs, shape, invocation.result());
  }
  if (result->numel == 0) return result;
  const PointwiseJob job{kernel, invocation, *result, inputs};
  if (const int32_t failures = backend(result->device).run(job)) [[unlikely]] {
    const Assertion& first = kernel.assertions[__builtin_ctz(failures)];
    fail(first.kind, first.message);
  }
  return result;
}

}  // namespace rush
