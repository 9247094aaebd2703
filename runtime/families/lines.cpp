#include "families/lines.h"

#include "core/geometry.h"

namespace rush {

Tensor lines(const LinesKernel& kernel, Inputs given, Parameters parameters, int64_t dim,
             std::optional<DType> dtype) {
  InputList inputs(given);
  const Ints shape = inputs.broadcast_shape();
  dim = wrap_dim(dim, shape.size());
  const Invocation invocation = invoke_in(dtype, kernel.rules, inputs, parameters);
  Tensor result = empty(shape, invocation.result(), inputs.device());
  if (result->numel > 0) {
    backend(result->device).run(LinesJob{kernel, invocation, inputs, dim, *result});
  }
  return result;
}

}  // namespace rush
