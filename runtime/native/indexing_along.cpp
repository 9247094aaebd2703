// Indexing along one dimension.
#include "core/copy.h"
#include "core/geometry.h"
#include "native/index_operands.h"
#include "native/indexing.h"

namespace rush::native {
namespace {

// A 0-dimensional tensor counts as a vector of one element.
int64_t rank_of(const rush_tensor& tensor) { return std::max<int64_t>(tensor.rank(), 1); }
int64_t size_of(const rush_tensor& tensor, int64_t d) {
  return tensor.rank() ? tensor.sizes[d] : 1;
}
int64_t stride_of(const rush_tensor& tensor, int64_t d) {
  return tensor.rank() ? tensor.strides[d] : 0;
}

Picks picks_along(const rush_tensor& tensor, int64_t dim, const Tensor& index) {
  if (index->dtype != DType::int64 && index->dtype != DType::int32) {
    fail(RUSH_RUNTIME_ERROR, "expected dtype int32 or int64 for index, but got ", index->dtype);
  }
  return {as_int64(index), size_of(tensor, dim), stride_of(tensor, dim), false};
}

// `free_dim` is the dimension in which the index may be the longer, or -1.
void check_fits(const rush_tensor& index, const rush_tensor& tensor, const char* name,
                int64_t free_dim) {
  if (rank_of(index) != rank_of(tensor)) {
    fail(RUSH_RUNTIME_ERROR, "index must have the same number of dimensions as ", name,
         ", but their shapes are ", index.sizes, " and ", tensor.sizes);
  }
  for (int64_t d = 0; d < index.rank(); ++d) {
    if (d != free_dim && index.sizes[d] > size_of(tensor, d)) {
      fail(RUSH_RUNTIME_ERROR, "expected index ", index.sizes, " to be no larger than ", name, " ",
           tensor.sizes, " at dimension ", d);
    }
  }
}

PickingLoops element_loops(const rush_tensor& plain, const rush_tensor& picked, int64_t dim,
                           const Picks& picks) {
  PickingLoops loops(plain, picked, picks);
  const rush_tensor& index = *picks.index;
  for (int64_t d = 0; d < index.rank(); ++d) {
    loops.add_loop(index.sizes[d], stride_of(plain, d), d == dim ? 0 : stride_of(picked, d),
                   index.strides[d]);
  }
  return loops;
}

Picks slice_picks(const rush_tensor& tensor, int64_t dim, const Tensor& index) {
  if (index->rank() > 1) {
    fail(RUSH_INDEX_ERROR, "index must be a vector, but has shape ", index->sizes);
  }
  return picks_along(tensor, dim, index);
}

PickingLoops slice_loops(const rush_tensor& plain, const rush_tensor& picked, int64_t dim,
                         const Picks& picks) {
  PickingLoops loops(plain, picked, picks);
  for (int64_t d = 0; d < plain.rank(); ++d) {
    loops.add_loop(plain.sizes[d], plain.strides[d], d == dim ? 0 : stride_of(picked, d),
                   d == dim ? stride_of(*picks.index, 0) : 0);
  }
  return loops;
}

Combine parse_combine(std::string_view how) {
  if (how == "set") return Combine::set;
  if (how == "add") return Combine::add;
  if (how == "multiply") return Combine::multiply;
  if (how == "amax") return Combine::maximum;
  if (how == "amin") return Combine::minimum;
  fail(RUSH_RUNTIME_ERROR, "cannot combine elements by ", how);
}

void check_same_dtype(const rush_tensor& written, const rush_tensor& source) {
  if (written.dtype != source.dtype) {
    fail(RUSH_RUNTIME_ERROR, "self and the source must have the same dtype, but got ",
         written.dtype, " and ", source.dtype);
  }
}

}  // namespace

Tensor take_along(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self->rank());
  if (index->numel == 0) return empty(index->sizes, self->dtype, self->device);
  const Picks picks = picks_along(*self, dim, index);
  check_fits(*index, *self, "self", dim);
  Tensor result = empty(index->sizes, self->dtype, self->device);
  if (!element_loops(*result, *self, dim, picks).take())
    check_indices(picks, dim, RUSH_RUNTIME_ERROR);
  return with_bits_applied(std::move(result), *self);
}

Tensor put_along(const Tensor& written, int64_t dim, const Tensor& index, const Tensor& source,
                 std::string_view how) {
  const Combine combine = parse_combine(how);
  dim = wrap_dim(dim, written->rank());
  check_same_dtype(*written, *source);
  check_writable(*written);
  if (index->numel == 0) return written;
  const Picks picks = picks_along(*written, dim, apart_from(*written, index));
  check_fits(*index, *written, "self", dim);
  check_fits(*index, *source, "src", -1);
  const Tensor values = values_for(*written, source, combine);
  check_indices(picks, dim, RUSH_RUNTIME_ERROR);
  element_loops(*values, *written, dim, picks).put(combine);
  return written;
}

Tensor take_slices(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self->rank());
  const Picks picks = slice_picks(*self, dim, index);
  Ints sizes = self->sizes;
  if (!sizes.empty()) {
    sizes[dim] = index->numel;
  } else if (index->numel != 1) {
    fail(RUSH_RUNTIME_ERROR, "a 0-dimensional tensor takes one index, but got ", index->numel);
  }
  Tensor result = empty(sizes, self->dtype, self->device);
  if (result->numel == 0 || !slice_loops(*result, *self, dim, picks).take()) {
    check_indices(picks, dim, RUSH_INDEX_ERROR);
  }
  return with_bits_applied(std::move(result), *self);
}

Tensor put_slices(const Tensor& written, int64_t dim, const Tensor& index, const Tensor& source,
                  std::string_view how) {
  const Combine combine = parse_combine(how);
  dim = wrap_dim(dim, written->rank());
  const Picks picks = slice_picks(*written, dim, apart_from(*written, index));
  check_same_dtype(*written, *source);
  if (combine == Combine::set &&
      size_of(*source, std::min(dim, rank_of(*source) - 1)) != index->numel) {
    fail(RUSH_INDEX_ERROR, index->numel, " indices do not fit a source of shape ", source->sizes);
  }
  bool fits = rank_of(*source) == rank_of(*written);
  for (int64_t d = 0; fits && d < rank_of(*source); ++d) {
    fits = size_of(*source, d) == (d == dim ? index->numel : written->sizes[d]);
  }
  if (!fits) {
    fail(RUSH_RUNTIME_ERROR, "a source of shape ", source->sizes, " is not ", index->numel,
         " slices along dimension ", dim, " of a tensor of shape ", written->sizes);
  }
  check_writable(*written);
  const Tensor values = values_for(*written, source, combine);
  check_indices(picks, dim, RUSH_INDEX_ERROR);
  if (values->numel > 0) slice_loops(*values, *written, dim, picks).put(combine);
  return written;
}

Tensor fill_slices(const Tensor& written, int64_t dim, const Tensor& index, const Tensor& value) {
  dim = wrap_dim(dim, written->rank());
  Picks picks = slice_picks(*written, dim, apart_from(*written, index));
  picks.wraps = true;
  check_indices(picks, dim, RUSH_INDEX_ERROR);
  const Tensor values = values_for(*written, converted(value, written->dtype), Combine::set);
  Ints sizes = written->sizes;
  if (!sizes.empty()) sizes[dim] = index->numel;
  values->set_geometry(sizes, Ints::filled(sizes.size(), 0), 0);
  if (values->numel > 0 && index->numel > 0) {
    slice_loops(*values, *written, dim, picks).put(Combine::set);
  }
  return written;
}

}  // namespace rush::native
