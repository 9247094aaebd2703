// The loops behind every op that reads or writes through indices.
#pragma once

#include "cpu/loop_nest.h"
#include "kernels/indexing.h"

namespace rush {

inline const rush_indexing_kernels& indexing_kernels() {
  static constexpr const rush_indexing_kernels* kChoices[] = RUSH_ISA_CHOICES(rush_indexing);
  return *kChoices[active_isa()];
}

// Indices into one dimension of a tensor.
struct Picks {
  Tensor index;    // Of int64, with no bits.
  int64_t size;    // Of the dimension.
  int64_t stride;  // Of the dimension, in elements.
  bool wraps;      // Whether negative indices count from the end.
};

// The tensor without the repeats that expanding it made.
Tensor unexpanded(const Tensor& tensor);
// The first index that is out of bounds, if any is.
std::optional<int64_t> find_bad_index(const Picks& picks);

// The extremes are only of int64, float32 and float64.
enum class Combine { set, add, multiply, maximum, minimum };

// Pairs each element of `plain` with the element of `picked` that its index leads to. The two have
// one dtype, and their conjugate and negative bits are ignored.
class Picking {
 public:
  Picking(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks);

  // Adds a loop inside those added before. Strides are in elements, and the size is not 0.
  void add_loop(int64_t size, int64_t plain_stride, int64_t picked_stride, int64_t index_stride);

  // Copies to `plain`. Returns false if an index was out of bounds.
  bool take();
  // Writes to `picked`. Writes to one place happen in the order of the loops.
  void put(Combine how);

 private:
  void arrange_loops(bool moves_bytes);
  bool run(rush_pick_fn kernel, const Axes& axes, char* const* data, rush_pick_rule rule,
           int64_t begin, int64_t end) const;
  int64_t grain() const;

  const rush_tensor& picked_;
  char* data_[RUSH_PICK_OPERANDS];
  rush_pick_rule rule_;
  Axes axes_;
  int64_t item_, count_ = 1;
};

}  // namespace rush
