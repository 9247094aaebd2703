#include "core/geometry.h"

#include <algorithm>

namespace rush {
namespace {

// The dimensions longer than 1, from the smallest stride to the largest.
Ints dimensions_by_stride(const Ints& sizes, const Ints& strides) {
  Ints order;
  for (int64_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] > 1) order.push_back(d);
  }
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return strides[a] < strides[b]; });
  return order;
}

std::pair<uintptr_t, uintptr_t> memory_range(const rush_tensor& tensor) {
  const int64_t item = item_size(tensor.dtype);
  uintptr_t first = tensor.address(), end = first + item;
  for (int64_t d = 0; d < tensor.rank(); ++d) {
    const int64_t reach = (tensor.sizes[d] - 1) * tensor.strides[d] * item;
    (reach < 0 ? first : end) += reach;
  }
  return {first, end};
}

bool same_places(const rush_tensor& a, const rush_tensor& b) {
  if (a.address() != b.address() || item_size(a.dtype) != item_size(b.dtype) ||
      a.numel != b.numel) {
    return false;
  }
  const int64_t rank = std::max(a.rank(), b.rank());
  for (int64_t d = 0; d < rank; ++d) {
    if (broadcast_stride(a, d, rank) != broadcast_stride(b, d, rank)) return false;
  }
  return true;
}

}  // namespace

int64_t checked_numel(const Ints& sizes) {
  if (sizes.size() > RUSH_MAX_RANK) {
    fail(RUSH_RUNTIME_ERROR, "a tensor has at most ", int{RUSH_MAX_RANK}, " dimensions, but got ",
         sizes.size());
  }
  // Zeros are left out of the product, so that the strides of an empty tensor cannot overflow.
  int64_t product = 1;
  bool is_empty = false;
  for (int64_t size : sizes) {
    if (size < 0) fail(RUSH_RUNTIME_ERROR, "the shape ", sizes, " has a negative size");
    is_empty |= size == 0;
    if (size > 0 && __builtin_mul_overflow(product, size, &product)) {
      fail(RUSH_RUNTIME_ERROR, "the shape ", sizes, " has too many elements");
    }
  }
  return is_empty ? 0 : product;
}

int64_t checked_bytes(int64_t elements, DType dtype) {
  int64_t bytes;
  if (__builtin_mul_overflow(elements, item_size(dtype), &bytes)) {
    fail(RUSH_RUNTIME_ERROR, elements, " elements of ", dtype, " overflow the size of a storage");
  }
  return bytes;
}

int64_t checked_span(const Ints& sizes, const Ints& strides) {
  if (sizes.size() != strides.size()) {
    fail(RUSH_RUNTIME_ERROR, "sizes ", sizes, " and strides ", strides, " differ in length");
  }
  const bool is_empty = checked_numel(sizes) == 0;
  int64_t span = 1, reach;
  for (int64_t d = 0; d < sizes.size(); ++d) {
    if (strides[d] < 0) fail(RUSH_RUNTIME_ERROR, "strides cannot be negative, but got ", strides);
    if (!is_empty && (__builtin_mul_overflow(sizes[d] - 1, strides[d], &reach) ||
                      __builtin_add_overflow(span, reach, &span))) {
      fail(RUSH_RUNTIME_ERROR, "sizes ", sizes, " and strides ", strides, " overflow a storage");
    }
  }
  return is_empty ? 0 : span;
}

void check_within(const Storage& storage, DType dtype, const Ints& sizes, const Ints& strides,
                  int64_t offset) {
  if (offset < 0) fail(RUSH_RUNTIME_ERROR, "the storage offset ", offset, " is negative");
  const int64_t span = checked_span(sizes, strides), available = storage.bytes / item_size(dtype);
  if (span > 0 && span > available - offset) {
    fail(RUSH_RUNTIME_ERROR, "sizes ", sizes, ", strides ", strides, " and offset ", offset,
         " are out of bounds for a storage of ", available, " elements");
  }
}

Ints row_major_strides(const Ints& sizes) {
  Ints strides = sizes;
  int64_t step = 1;
  for (int64_t d = sizes.size() - 1; d >= 0; --d) {
    strides[d] = step;
    step *= std::max<int64_t>(sizes[d], 1);
  }
  return strides;
}

Ints strides_in_order(const Ints& sizes, const Ints& order) {
  Ints strides = sizes;
  int64_t step = 1;
  for (int64_t d : order) {
    strides[d] = step;
    step *= std::max<int64_t>(sizes[d], 1);
  }
  return strides;
}

Ints strides_like(const Ints& sizes, std::span<const rush_tensor* const> operands) {
  const int64_t rank = sizes.size();
  // Positive if `inner` belongs outside `outer`, and 0 if no operand has a view on it.
  const auto compare = [&](int64_t inner, int64_t outer) {
    for (const rush_tensor* operand : operands) {
      const auto stride = [&](int64_t d) {
        const int64_t own = d - (rank - operand->rank());
        return own < 0 || operand->sizes[own] != sizes[d] ? 0 : operand->strides[own];
      };
      const int64_t a = stride(inner), b = stride(outer);
      if (a == 0 || b == 0) continue;
      if (a != b) return a > b ? 1 : -1;
      if (sizes[inner] > sizes[outer]) return 1;
    }
    return 0;
  };
  // An insertion sort, because the comparison is not a total order.
  Ints order;
  for (int64_t d = rank - 1; d >= 0; --d) {
    order.push_back(d);
    for (int64_t moving = order.size() - 1, place = moving - 1; place >= 0; --place) {
      const int verdict = compare(order[place], order[moving]);
      if (verdict < 0) break;
      if (verdict > 0) std::swap(order[place], order[std::exchange(moving, place)]);
    }
  }
  return strides_in_order(sizes, order);
}

bool is_row_major(const Ints& sizes, const Ints& strides) {
  int64_t step = 1;
  for (int64_t d = sizes.size() - 1; d >= 0; --d) {
    if (sizes[d] != 1 && strides[d] != step) return false;
    step *= sizes[d];
  }
  return true;
}

bool is_dense(const rush_tensor& tensor) {
  if (tensor.is_contiguous) return true;
  int64_t step = 1;
  for (int64_t d : dimensions_by_stride(tensor.sizes, tensor.strides)) {
    if (tensor.strides[d] != step) return false;
    step *= tensor.sizes[d];
  }
  return true;
}

bool may_overlap_itself(const Ints& sizes, const Ints& strides) {
  int64_t reach = 0;
  for (int64_t d : dimensions_by_stride(sizes, strides)) {
    if (strides[d] <= reach) return true;
    reach += (sizes[d] - 1) * strides[d];
  }
  return false;
}

void broadcast_with(Ints& shape, const Ints& other) {
  const bool is_longer = other.size() > shape.size();
  Ints wider = is_longer ? other : shape;
  const Ints& shorter = is_longer ? shape : other;
  for (int64_t d = wider.size() - 1, own = shorter.size() - 1; own >= 0; --d, --own) {
    if (wider[d] == 1) {
      wider[d] = shorter[own];
    } else if (shorter[own] != 1 && shorter[own] != wider[d]) {
      fail(RUSH_RUNTIME_ERROR, "the shapes ", shape, " and ", other,
           " cannot be broadcast: their sizes must match at dimension ", d);
    }
  }
  shape = std::move(wider);
}

bool broadcasts_to(const Ints& shape, const Ints& wider) {
  const int64_t added = wider.size() - shape.size();
  for (int64_t d = 0; added >= 0 && d < shape.size(); ++d) {
    if (shape[d] != 1 && shape[d] != wider[d + added]) return false;
  }
  return added >= 0;
}

void fail_dimension(int64_t dim, int64_t rank) {
  if (rank == 0) fail(RUSH_INDEX_ERROR, "dimension ", dim, " was given, but the tensor has none");
  fail(RUSH_INDEX_ERROR, "dimension out of range (expected to be in range of [", -rank, ", ",
       rank - 1, "], but got ", dim, ")");
}

uint64_t dimension_mask(const std::optional<Ints>& dims, int64_t rank) {
  if (!dims || dims->empty()) return ~uint64_t{0};
  uint64_t mask = 0;
  for (int64_t dim : *dims) {
    const int64_t d = wrap_dim(dim, rank);
    if (mask >> d & 1) fail(RUSH_RUNTIME_ERROR, "dimension ", d, " appears twice in ", *dims);
    mask |= uint64_t{1} << d;
  }
  return mask;
}

Ints dimension_order(int64_t rank, bool channels_last) {
  Ints order;
  if (channels_last) order.push_back(1);
  for (int64_t d = rank - 1; d >= 0; --d) {
    if (!channels_last || d != 1) order.push_back(d);
  }
  return order;
}

bool looks_channels_last(const rush_tensor& tensor) {
  if ((tensor.rank() != 4 && tensor.rank() != 5) || tensor.numel == 0) return false;
  if (tensor.strides[1] == 0) return false;
  int64_t least = 0;
  for (int64_t d : dimension_order(tensor.rank(), true)) {
    if (tensor.strides[d] < least || (d == 0 && least == tensor.strides[1])) return false;
    least = tensor.strides[d] * tensor.sizes[d];
  }
  return true;
}

Overlap overlap(const rush_tensor& a, const rush_tensor& b) {
  if (&a == &b) return Overlap::same;
  // Two storages can wrap the same memory only if the host has seen both.
  const bool shares_storage = a.storage.get() == b.storage.get();
  if (!shares_storage && !(a.storage->is_fixed && b.storage->is_fixed)) return Overlap::none;
  if (a.numel == 0 || b.numel == 0 || a.device != b.device) return Overlap::none;
  const auto [a_first, a_end] = memory_range(a);
  const auto [b_first, b_end] = memory_range(b);
  if (a_end <= b_first || b_end <= a_first) return Overlap::none;
  if (same_places(a, b)) return Overlap::same;
  return shares_storage && is_dense(a) && is_dense(b) ? Overlap::partial : Overlap::possible;
}

}  // namespace rush
