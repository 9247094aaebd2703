#include "core/target.h"

#include "core/copy.h"
#include "core/geometry.h"

namespace rush {

void check_target(Target target, const Ints& sizes, DType dtype) {
  const rush_tensor& tensor = *target.tensor;
  if (!can_cast(dtype, tensor.dtype)) {
    fail(RUSH_RUNTIME_ERROR, "the result type ", dtype, " can't be cast to the output type ",
         tensor.dtype);
  }
  if (tensor.sizes == sizes) return check_writable(tensor);
  if (target.kind == Target::kInPlace) {
    fail(RUSH_RUNTIME_ERROR, "cannot write a result of shape ", sizes,
         " in place to a tensor of shape ", tensor.sizes);
  }
}

Tensor claim(Target target, const Ints& sizes, DType dtype) {
  check_target(target, sizes, dtype);
  if (target.tensor->sizes != sizes) resize(*target.tensor, sizes, row_major_strides(sizes));
  return Tensor::share(target.tensor);
}

Tensor deliver(Target target, const Tensor& result) {
  if (result.get() == target.tensor) return result;
  if (result->device != target.tensor->device && (result->rank() > 0 || is_card(result->device))) {
    fail_mixed_devices(result->device, target.tensor->device);
  }
  Tensor written = claim(target, result->sizes, result->dtype);
  const bool is_apart = overlap(*written, *result) == Overlap::none;
  copy_elements(written, is_apart ? result : converted(result, result->dtype));
  return written;
}

void resize(rush_tensor& tensor, const Ints& sizes, const Ints& strides) {
  const int64_t numel = checked_numel(sizes);
  int64_t end;
  if (__builtin_add_overflow(tensor.offset, numel, &end)) end = INT64_MAX;
  if (numel > 0) tensor.storage->grow(checked_bytes(end, tensor.dtype));
  tensor.set_geometry(sizes, strides, tensor.offset);
}

}  // namespace rush
