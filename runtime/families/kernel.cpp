#include "families/kernel.h"

#include "core/copy.h"
#include "core/geometry.h"

namespace rush {

void fail_dtype(DType dtype) { fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", dtype); }

DType common_dtype(const KernelRules& rules, Inputs inputs) {
  CommonDType common;
  const rush_tensor* first = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const rush_tensor& input = *inputs[i];
    if (rules.masks >> i & 1) {
      if (input.dtype == DType::bool_) continue;
      fail(RUSH_RUNTIME_ERROR, "expected a mask of dtype bool, but got ", input.dtype);
    }
    if (rules.promote == Promote::first && first) continue;
    if (!input.is_number) {
      if (!first) first = &input;
      if (rules.promote == Promote::same && input.dtype != first->dtype) {
        fail(RUSH_RUNTIME_ERROR, "expected tensors of the same dtype, but got ", first->dtype,
             " and ", input.dtype);
      }
    }
    common.add(input.dtype, promotion_rank(input));
  }
  return common.get();
}

DType Invocation::widest(DType dtype) {
  constexpr DType kWidest[] = {DType::bool_, DType::int64, DType::float64, DType::complex128};
  return kWidest[static_cast<int>(category(dtype))];
}

void InputList::convert(int index, DType dtype) {
  copies_.push_back(converted(Tensor::share(const_cast<rush_tensor*>(items_[index])), dtype));
  items_[index] = copies_.back().get();
}

Ints InputList::broadcast_shape() const {
  Ints shape = items_[0]->sizes;
  for (int i = 1; i < size_; ++i) broadcast_with(shape, items_[i]->sizes);
  return shape;
}

Device InputList::device() const {
  for (int i = 0; i < size_; ++i) {
    if (items_[i]->device.type != RUSH_CPU) return items_[i]->device;
  }
  return {};
}

}  // namespace rush
