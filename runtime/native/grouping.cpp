// Finding equal elements and rows.
#include <algorithm>
#include <bit>
#include <numeric>

#include "core/copy.h"
#include "cpu/allocator.h"
#include "cpu/loop_nest.h"
#include "cpu/ordering.h"
#include "cpu/parallel.h"
#include "native/index_operands.h"
#include "native/sorting.h"

namespace rush::native {
namespace {

constexpr int64_t kBlock = 1024, kGrain = 16 * kBlock;
// Stands for a key that no element of a floating-point dtype has.
constexpr int64_t kNoKey = INT64_MIN;

Line line_of(const rush_tensor& dense) {
  if (category(dense.dtype) == Category::complex) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", dense.dtype);
  }
  return {dense.data(), dense.numel, dense.dtype};
}

std::optional<int64_t> nan_key(DType dtype) {
  if (!is_inexact(dtype)) return std::nullopt;
  return INT64_MAX >> (64 - 8 * item_size(dtype));
}

// Calls visit(first, count, keys) for blocks that cover part of a line.
template <class Visit>
void visit_keys(const Line& line, int64_t begin, int64_t end, Visit visit) {
  int64_t keys[kBlock];
  for (; begin < end; begin += kBlock) {
    const int64_t count = std::min(kBlock, end - begin);
    line.kernels().make_keys(count, line.at(begin), 0, keys);
    visit(begin, count, keys);
  }
}

// Rows, as keys.
class Rows {
 public:
  Rows(const Line& line, int64_t width)
      : width_(width), nan_(nan_key(line.dtype)), memory_(line.length * sizeof(int64_t)) {
    parallel_for(line.length, kGrain, [&](int64_t begin, int64_t end) {
      line.kernels().make_keys(end - begin, line.at(begin), 0, memory_.get<int64_t>() + begin);
    });
  }

  const int64_t* operator[](int64_t row) const { return memory_.get<int64_t>() + row * width_; }

  bool differ(int64_t a, int64_t b) const {
    bool differs = false;
    for (int64_t i = 0; i < width_; ++i) {
      differs |= ((*this)[a][i] != (*this)[b][i]) | ((*this)[a][i] == nan_);
    }
    return differs;
  }

  bool precedes(int64_t a, int64_t b) const {
    return std::lexicographical_compare((*this)[a], (*this)[a + 1], (*this)[b], (*this)[b + 1]);
  }

 private:
  int64_t width_;
  std::optional<int64_t> nan_;
  Scratch memory_;
};

// Orders the elements if `sorts`, and marks each that differs from the one before.
void mark_new_elements(const Line& line, bool sorts, int64_t* order, rush_bool* is_new) {
  if (sorts) find_ranks(line, false, 0, line.length, order);
  const int64_t nan = nan_key(line.dtype).value_or(0);
  const bool has_nans = is_inexact(line.dtype);
  parallel_for(line.length, kGrain, [&](int64_t begin, int64_t end) {
    int64_t elements[kBlock + 1], keys[kBlock + 1];
    for (int64_t at = std::max<int64_t>(begin, 1); at < end; at += kBlock) {
      const int64_t count = std::min(kBlock, end - at);
      line.gather(count + 1, order + at - 1, reinterpret_cast<char*>(elements));
      line.kernels().make_keys(count + 1, elements, 0, keys);
      for (int64_t i = 0; i < count; ++i) {
        is_new[at + i] = (keys[i] != keys[i + 1]) | (has_nans & (keys[i] == nan));
      }
    }
  });
}

void mark_new_rows(const Rows& rows, int64_t count, bool sorts, int64_t* order, rush_bool* is_new) {
  if (sorts) {
    std::stable_sort(order, order + count,
                     [&](int64_t a, int64_t b) { return rows.precedes(a, b); });
  }
  for (int64_t i = 1; i < count; ++i) is_new[i] = rows.differ(order[i - 1], order[i]);
}

// An open-addressed set, sparse enough that most searches end at their first slot.
class KeySet {
 public:
  explicit KeySet(const Line& members)
      : bits_(std::max<int>(
            10, std::bit_width<uint64_t>(members.length) + (members.length < 8192 ? 3 : 1))),
        memory_(sizeof(int64_t) << bits_),
        slots_(memory_.get<int64_t>()) {
    std::fill_n(slots_, int64_t{1} << bits_, kNoKey);
    const std::optional<int64_t> nan = nan_key(members.dtype);
    visit_keys(members, 0, members.length, [&](int64_t, int64_t count, const int64_t* keys) {
      for (int64_t i = 0; i < count; ++i) {
        if (keys[i] != nan) slots_[slot_of(keys[i])] = keys[i];
        has_no_key_ |= keys[i] == kNoKey;
      }
    });
  }

  bool contains(int64_t key) const {
    return key == kNoKey ? has_no_key_ : slots_[slot_of(key)] == key;
  }

 private:
  // The key's slot, or the free one that it would take.
  uint64_t slot_of(int64_t key) const {
    uint64_t slot = (uint64_t(key) ^ uint64_t(key) >> 32) * 0x9e3779b97f4a7c15 >> (64 - bits_);
    // One branch for both tests, since either alone is hard to predict.
    while (std::min<uint64_t>(slots_[slot] ^ key, slots_[slot] ^ kNoKey) != 0) {
      slot = (slot + 1) & ((uint64_t{1} << bits_) - 1);
    }
    return slot;
  }

  int bits_;
  Scratch memory_;
  int64_t* slots_;
  bool has_no_key_ = false;
};

}  // namespace

Tensors equal_rows(const Tensor& matrix, bool sorts, bool wants_groups) {
  if (is_card(matrix->device)) return cuda::equal_rows(matrix, sorts, wants_groups);
  const Tensor dense = packed(matrix);
  const Line line = line_of(*dense);
  const int64_t count = dense->sizes[0], width = dense->sizes[1];
  const Tensor ordered = empty({count}, DType::int64), marks = empty({count}, DType::bool_);
  if (count == 0) return {ordered, empty({0}, DType::int64), empty({0}, DType::int64)};
  int64_t* order = ordered->data<int64_t>();
  rush_bool* is_new = marks->data<rush_bool>();
  if (width != 1 || !sorts) std::iota(order, order + count, 0);
  is_new[0] = true;
  width == 1 ? mark_new_elements(line, sorts, order, is_new)
             : mark_new_rows(Rows(line, width), count, sorts, order, is_new);

  const Tensor edges = true_positions(marks, 1);
  const int64_t *starts = edges->data<int64_t>(), distinct = edges->numel;
  const Tensor firsts = empty({distinct}, DType::int64), sizes = empty({distinct}, DType::int64);
  parallel_for(distinct, kGrain, [&](int64_t begin, int64_t end) {
    int64_t *first = firsts->data<int64_t>(), *size = sizes->data<int64_t>();
    for (int64_t i = begin; i < end; ++i) {
      first[i] = order[starts[i]];
      size[i] = (i + 1 < distinct ? starts[i + 1] : count) - starts[i];
    }
  });
  const Tensor groups = empty({wants_groups ? count : 0}, DType::int64);
  parallel_for(groups->numel, kGrain, [&](int64_t begin, int64_t end) {
    int64_t* group_of = groups->data<int64_t>();
    int64_t group = std::lower_bound(starts, starts + distinct, begin) - starts - 1;
    for (int64_t i = begin; i < end; ++i) group_of[order[i]] = group += is_new[i];
  });
  return {firsts, groups, sizes};
}

Tensor membership(const Tensor& elements, const Tensor& members, bool invert) {
  if (is_card(elements->device) || is_card(members->device)) {
    return cuda::membership(elements, members, invert);
  }
  const Tensor dense = packed(elements), result = empty(elements->sizes, DType::bool_);
  const Line line = line_of(*dense);
  const KeySet set(line_of(*packed(members)));
  rush_bool* flags = result->data<rush_bool>();
  parallel_for(line.length, kGrain, [&](int64_t begin, int64_t end) {
    visit_keys(line, begin, end, [&](int64_t first, int64_t count, const int64_t* keys) {
      rush_bool
          found[kBlock];  // Stores to `flags` could change the set, for all the compiler knows.
      for (int64_t i = 0; i < count; ++i) found[i] = set.contains(keys[i]) != invert;
      std::copy_n(found, count, flags + first);
    });
  });
  return result;
}

}  // namespace rush::native
