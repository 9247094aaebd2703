#include "families/reduction.h"

#include "core/geometry.h"

namespace rush {
namespace {

[[noreturn]] void fail_without_elements(const ReductionOptions& options, int64_t dim) {
  if (options.dims && !options.dims->empty()) {
    fail(RUSH_INDEX_ERROR, "expected reduction dim ", dim, " to have non-zero size");
  }
  fail(RUSH_RUNTIME_ERROR, "expected a reduction dim to be specified for an empty tensor");
}

}  // namespace

std::optional<DType> chosen_dtype(std::optional<DType> dtype, Target out) {
  if (!out) return dtype;
  if (dtype && *dtype != out.tensor->dtype) {
    fail(RUSH_RUNTIME_ERROR, "expected the output to have dtype ", *dtype, ", but got ",
         out.tensor->dtype);
  }
  return out.tensor->dtype;
}

Invocation invoke_in(std::optional<DType> dtype, const KernelRules& rules, InputList& inputs,
                     Parameters parameters) {
  Invocation invocation(rules, dtype ? *dtype : common_dtype(rules, inputs), parameters,
                        dtype.has_value());
  if (dtype && *dtype != invocation.compute && *dtype != inputs[0].dtype) inputs.convert(0, *dtype);
  return invocation;
}

Tensors reduction(const ReductionKernel& kernel, Inputs given, Parameters parameters,
                  const ReductionOptions& options) {
  InputList inputs(given);
  const Invocation invocation = invoke_in(options.dtype, kernel.rules, inputs, parameters);
  const Ints shape = inputs.broadcast_shape();
  const uint64_t reduced = dimension_mask(options.dims, shape.size());
  Ints kept;
  for (int64_t d = 0; d < shape.size(); ++d) {
    const bool is_reduced = reduced >> d & 1;
    if (is_reduced && shape[d] == 0 && kernel.needs_elements) fail_without_elements(options, d);
    if (!is_reduced || options.keepdim) kept.push_back(is_reduced ? 1 : shape[d]);
  }
  const Device device = inputs.device();
  Tensors results;
  results.push_back(empty(kept, invocation.result(), device));
  if (kernel.picks) results.push_back(empty_as(*results[0], DType::int64));
  if (results[0]->numel > 0) {
    const rush_tensor* places = kernel.picks ? results[1].get() : nullptr;
    backend(device).run(
        ReductionJob{kernel, invocation, inputs, shape, reduced, *results[0], places});
  }
  return results;
}

}  // namespace rush
