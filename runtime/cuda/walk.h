// Plans how a kernel visits the elements of several tensors in step.
#pragma once

#include <span>

#include "core/axes.h"
#include "cuda/queue.h"

namespace rush::cuda {

struct Axis {
  int64_t size;
  int64_t strides[kChainOperands];  // In bytes.
};
// The innermost comes first.
using Axes = List<Axis, 4>;

// Orders axes by the strides of operand `key`, merges those that it can, and leaves at least one.
void simplify(Axes& axes, int operand_count, int key);
bool is_huge(const Axes& axes, int operand_count);
Divisor divisor_for(int64_t value);

// The innermost axis is counted in packs of `width`.
template <int kCount>
void describe_loops(Loops<kCount>& loops, const Axes& axes, int operand_count, int width = 1) {
  loops.depth = std::min<int64_t>(axes.size(), kMostAxes);
  for (int a = 0; a < loops.depth; ++a) {
    // The outermost is never divided by.
    if (a + 1 < loops.depth) loops.sizes[a] = divisor_for(axes[a].size / (a == 0 ? width : 1));
    for (int i = 0; i < operand_count; ++i) loops.strides[i][a] = axes[a].strides[i];
  }
}

// Calls launch() with the walk at each step of the axes that are too many for a kernel.
template <int kCount, class Launch>
void each_launch(Walk<kCount>& walk, const Axes& axes, int operand_count, int width,
                 Launch launch) {
  describe_loops(walk.loops, axes, operand_count, width);
  int64_t launches = 1;
  for (int64_t a = kMostAxes; a < axes.size(); ++a) launches *= axes[a].size;
  walk.packs = steps_of(axes) / launches / width;
  for (int64_t done = 1; launch(), done < launches; ++done) {
    for (int64_t a = kMostAxes, rest = done;; rest /= axes[a++].size) {
      const bool wraps = rest % axes[a].size == 0;
      for (int i = 0; i < operand_count; ++i) {
        walk.operands[i].low += (wraps ? 1 - axes[a].size : 1) * axes[a].strides[i];
      }
      if (!wraps) break;
    }
  }
}

// What a kernel of the element families reads or writes.
struct Operand {
  // An element that the host passes by value. It is converted to `dtype`.
  static Operand immediate(const rush_tensor& element, DType dtype);
  // An input may be a 0-dimensional tensor on the CPU.
  static Operand input(const Queue& queue, const rush_tensor& tensor, DType compute);
  static Operand in_memory(const Queue& queue, const rush_tensor& tensor) {
    return {&tensor, tensor.dtype, {queue.address_of(tensor), 0}};
  }

  const rush_tensor* tensor;  // Null if it is immediate.
  DType dtype;
  Bits bits;
};
using Operands = List<Operand, kOperands>;

// The dimensions of `shape` that have a bit in `dims`. The operands broadcast to the shape.
Axes axes_of(const Operands& operands, const Ints& shape, uint64_t dims, int key);

// How a thread's elements are grouped.
struct Packing {
  // Packs are as wide as operand `key` allows along `axes`, at every step of `starts`.
  Packing(const Operands& operands, const Axes& axes, const Axes& starts, int key);

  int packs() const { return items / width; }
  uint64_t plan() const;
  // The plan, with the forms of at most kOperands.
  uint64_t variant() const;

  int width = 1, items;
  uint64_t flags = 0;
  List<uint8_t, kChainOperands> forms;
};

// For a pointwise kernel.
Grid grid_for(int64_t packs, const Packing& packing);

}  // namespace rush::cuda
