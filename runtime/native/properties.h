// What expressions can ask of a tensor, a dtype or a number.
#pragma once

#include "core/geometry.h"
#include "native/native.h"

namespace rush::native {

// A dimension that must exist: here a 0-dimensional tensor has none.
inline int64_t existing_dim(const Tensor& tensor, int64_t dim) {
  if (tensor->rank() == 0) fail_dimension(dim, 0);
  return rush::wrap_dim(dim, tensor->rank());
}

RUSH_NATIVE inline int64_t dim(const TensorMeta& self) { return self->rank(); }
RUSH_NATIVE inline int64_t numel(const TensorMeta& self) { return self->numel; }
RUSH_NATIVE inline const Ints& shape(const TensorMeta& self) { return self->sizes; }
RUSH_NATIVE inline const Ints& strides(const TensorMeta& self) { return self->strides; }
RUSH_NATIVE inline int64_t storage_offset(const TensorMeta& self) { return self->offset; }
RUSH_NATIVE inline DType dtype(const TensorMeta& self) { return self->dtype; }
RUSH_NATIVE inline Device device(const TensorMeta& self) { return self->device; }
RUSH_NATIVE inline bool is_conj(const TensorMeta& self) { return self->is_conj; }
RUSH_NATIVE inline bool is_neg(const TensorMeta& self) { return self->is_neg; }
RUSH_NATIVE inline bool is_number(const TensorMeta& self) { return self->is_number; }
RUSH_NATIVE inline bool is_contiguous(const TensorMeta& self) { return self->is_contiguous; }
RUSH_NATIVE bool is_contiguous(const TensorMeta& self, MemoryFormat memory_format);
// The format that its strides are nearest to, even if it is not dense.
RUSH_NATIVE inline MemoryFormat nearest_format(const TensorMeta& self) {
  if (!looks_channels_last(*self)) return MemoryFormat::contiguous_format;
  return self->rank() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
}
RUSH_NATIVE bool is_on(const TensorMeta& self, Device device);
RUSH_NATIVE inline int64_t size(const TensorMeta& self, int64_t dim) {
  return self->sizes[existing_dim(self, dim)];
}
RUSH_NATIVE inline int64_t stride(const TensorMeta& self, int64_t dim) {
  return self->strides[existing_dim(self, dim)];
}
RUSH_NATIVE Scalar read_element(const Tensor& self);

// The language passes a tensor or a number here by its dtype.
RUSH_NATIVE inline bool is_bool(DType dtype) { return category(dtype) == Category::bool_; }
RUSH_NATIVE inline bool is_integer(DType dtype) { return category(dtype) == Category::integer; }
RUSH_NATIVE inline bool is_floating(DType dtype) { return category(dtype) == Category::floating; }
RUSH_NATIVE inline bool is_complex(DType dtype) { return category(dtype) == Category::complex; }
RUSH_NATIVE inline bool is_inexact(DType dtype) { return rush::is_inexact(dtype); }

RUSH_NATIVE inline int64_t item_size(DType dtype) { return rush::item_size(dtype); }
RUSH_NATIVE inline DType compute_dtype(DType dtype) { return facts(dtype).compute; }
// What a layer that a card also has in half precision takes a tensor in.
RUSH_NATIVE inline DType layer_dtype(const TensorMeta& self) {
  return is_card(self->device) ? self->dtype : facts(self->dtype).compute;
}
RUSH_NATIVE inline DType real_dtype(DType dtype) { return facts(dtype).real; }
RUSH_NATIVE inline DType complex_dtype(DType dtype) { return facts(dtype).complex; }
RUSH_NATIVE inline DType default_dtype() { return rush::default_dtype(); }
RUSH_NATIVE inline DType natural_dtype(const Scalar& value) {
  return rush::natural_dtype(value.category());
}
RUSH_NATIVE inline DType promoted_dtype(DType first, DType second) {
  return rush::promote_types(first, second);
}
RUSH_NATIVE inline bool can_cast(DType from, DType to) { return rush::can_cast(from, to); }
RUSH_NATIVE DType common_dtype(const TensorMeta& first, const TensorMeta& second);
RUSH_NATIVE DType common_dtype(const TensorMeta& first, const Scalar& second);
// The greatest finite value of a floating-point dtype, and its gap above 1.
RUSH_NATIVE double largest(DType dtype);
RUSH_NATIVE double epsilon(DType dtype);
// The number itself. Throws if `dtype` cannot hold it.
RUSH_NATIVE Scalar fitted(const Scalar& value, DType dtype);

}  // namespace rush::native
