#include "native/properties.h"

#include "core/copy.h"
#include "native/creation.h"

namespace rush::native {

bool is_contiguous(const TensorMeta& self, MemoryFormat memory_format) {
  const int64_t rank = rank_for(memory_format);
  if (rank == 0) return self->is_contiguous;
  if (self->rank() != rank) return false;
  const Ints wanted = strides_for(self->sizes, memory_format);
  for (int64_t d = 0; d < rank; ++d) {
    if (self->sizes[d] != 1 && self->strides[d] != wanted[d]) return false;
  }
  return true;
}

bool is_on(const TensorMeta& self, Device device) {
  return self->device == available_device(device);
}

Scalar read_element(const Tensor& self) {
  if (self->numel != 1) {
    fail(RUSH_RUNTIME_ERROR, "a Tensor with ", self->numel,
         " elements cannot be converted to Scalar");
  }
  if (is_card(self->device) || self->has_bits()) return read_element(resolved(moved_to(self, {})));
  return Scalar::load(self->data(), self->dtype);
}

DType common_dtype(const TensorMeta& first, const TensorMeta& second) {
  CommonDType common;
  common.add(first->dtype, promotion_rank(*first));
  common.add(second->dtype, promotion_rank(*second));
  return common.get();
}

DType common_dtype(const TensorMeta& first, const Scalar& second) {
  CommonDType common;
  common.add(first->dtype, promotion_rank(*first));
  common.add(second.dtype(), CommonDType::kNumber);
  return common.get();
}

double largest(DType dtype) { return largest_finite(dtype); }

double epsilon(DType dtype) {
  const DType real = facts(dtype).real;
  if (rush::item_size(real) == 2) return real == DType::float16 ? 0x1p-10 : 0x1p-7;
  return real == DType::float32 ? 0x1p-23 : 0x1p-52;
}

Scalar fitted(const Scalar& value, DType dtype) {
  value.to_element(dtype);
  return value;
}

}  // namespace rush::native
