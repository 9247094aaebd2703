#include "native/shapes.h"

namespace rush::native {

Ints wrap_dims(const Ints& dims, int64_t rank) {
  dimension_mask(dims, rank);
  Ints wrapped = dims;
  for (int64_t& dim : wrapped) dim = wrap_dim(dim, rank);
  return wrapped;
}

Ints reduced_dims(const TensorMeta& self, const std::optional<Ints>& dims) {
  const uint64_t mask = dimension_mask(dims, self->rank());
  Ints reduced;
  for (int64_t d = 0; d < self->rank(); ++d) {
    if (mask >> d & 1) reduced.push_back(d);
  }
  return reduced;
}

int64_t reduced_count(const TensorMeta& self, const std::optional<Ints>& dims) {
  int64_t count = 1;
  for (int64_t d : reduced_dims(self, dims)) count *= self->sizes[d];
  return count;
}

bool expands_to(const Ints& shape, const Ints& wider) { return broadcasts_to(shape, wider); }

Ints broadcast_shapes(const Ints& first, const Ints& second) {
  Ints shape = first;
  broadcast_with(shape, second);
  return shape;
}

Ints infer_shape(const Ints& shape, int64_t numel) {
  Ints full = shape;
  int64_t* open = nullptr;
  for (int64_t& size : full) {
    if (size != -1) continue;
    if (open) fail(RUSH_RUNTIME_ERROR, "only one dimension can be inferred");
    *(open = &size) = 1;
  }
  const int64_t known = checked_numel(full);
  if (open && known == 0 && numel == 0) {
    fail(RUSH_RUNTIME_ERROR, "the size -1 in ", shape, " is ambiguous for 0 elements");
  }
  if (open ? known == 0 || numel % known != 0 : known != numel) {
    fail(RUSH_RUNTIME_ERROR, "shape '", shape, "' is invalid for input of size ", numel);
  }
  if (open) *open = numel / known;
  return full;
}

std::optional<Ints> view_strides(const TensorMeta& self, const Ints& shape) {
  if (self->numel == 0 && shape == self->sizes) return self->strides;
  if (self->is_contiguous) return row_major_strides(shape);
  // Each run of old dimensions that follow on in memory must be covered by whole new ones.
  Ints strides = shape;
  int64_t next = shape.size() - 1;
  for (int64_t d = self->rank() - 1; d >= 0;) {
    const int64_t step = self->strides[d];
    int64_t run = self->sizes[d], covered = 1;
    while (--d >= 0 && (self->sizes[d] == 1 || self->strides[d] == run * step)) {
      run *= self->sizes[d];
    }
    for (; next >= 0 && (covered < run || shape[next] == 1); covered *= shape[next--]) {
      strides[next] = covered * step;
    }
    if (covered != run) return std::nullopt;
  }
  return strides;
}

int64_t span(const Ints& shape, const Ints& strides) { return checked_span(shape, strides); }

bool may_overlap(const Ints& shape, const Ints& strides) {
  return may_overlap_itself(shape, strides);
}

Tensor restride(const Tensor& self, const Ints& shape, const Ints& strides, int64_t offset) {
  Tensor view = alias(*self);
  view->is_number = false;
  view->set_geometry(shape, strides, offset);
  return view;
}

Tensor restride_within_storage(const Tensor& self, const Ints& shape, const Ints& strides,
                               int64_t offset) {
  return reinterpret(self, self->dtype, shape, strides, offset);
}

Tensor reinterpret(const Tensor& self, DType dtype, const Ints& shape, const Ints& strides,
                   int64_t offset) {
  check_within(*self->storage, dtype, shape, strides, offset);
  Tensor view = restride(self, shape, strides, offset);
  view->dtype = dtype;
  return view;
}

Tensor with_bits(const Tensor& self, bool is_conj, bool is_neg) {
  if (is_neg && !rush::is_inexact(self->dtype)) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", self->dtype);
  }
  Tensor view = alias(*self);
  view->is_conj = is_conj;
  view->is_neg = is_neg;
  return view;
}

}  // namespace rush::native
