#include "cuda/walk.h"

#include <algorithm>
#include <bit>

#include "core/geometry.h"
#include "cpu/blocks.h"
#include "cpu/eagerly.h"

namespace rush::cuda {
namespace {

constexpr int kPackBytes = 16;

bool can_pack(const Operand& operand, int number, const Axes& axes, const Axes& starts, int width) {
  if (axes[0].strides[number] != item_size(operand.dtype)) return false;
  uint64_t all = operand.bits.low;
  for (int64_t a = 1; a < axes.size(); ++a) all |= axes[a].strides[number];
  for (const Axis& axis : starts) all |= axis.strides[number];
  return (all & (width * item_size(operand.dtype) - 1)) == 0;
}

}  // namespace

void simplify(Axes& axes, int operand_count, int key) {
  if (axes.empty()) return axes.push_back({1, {}});
  simplify_axes(axes, operand_count, key);
}

bool is_huge(const Axes& axes, int operand_count) {
  uint64_t all = steps_of(axes);
  for (const Axis& axis : axes) {
    for (int i = 0; i < operand_count; ++i) all |= axis.strides[i];
  }
  return all > INT32_MAX;
}

// Granlund and Montgomery's method.
Divisor divisor_for(int64_t value) {
  if (value <= 0 || value > INT32_MAX) return {value, 0, 0};
  const uint32_t shift = std::bit_width(uint64_t(value - 1));
  return {value, uint32_t((((uint64_t{1} << shift) - value) << 32) / value + 1), shift};
}

Operand Operand::immediate(const rush_tensor& element, DType dtype) {
  const Eagerly eagerly;
  Operand operand{nullptr, dtype, {}};
  converter(dtype, element.dtype)(1, &operand.bits, element.data());
  return operand;
}

Operand Operand::input(const Queue& queue, const rush_tensor& tensor, DType compute) {
  const bool is_immediate = !is_card(tensor.device) && tensor.rank() == 0;
  return is_immediate ? immediate(tensor, compute) : in_memory(queue, tensor);
}

Axes axes_of(const Operands& operands, const Ints& shape, uint64_t dims, int key) {
  Axes axes;
  for (int64_t d = shape.size() - 1; d >= 0; --d) {
    if (shape[d] == 1 || !(dims >> d & 1)) continue;
    Axis axis{shape[d], {}};
    for (int i = 0; i < operands.size(); ++i) {
      const rush_tensor* tensor = operands[i].tensor;
      if (!tensor) continue;
      axis.strides[i] = broadcast_stride(*tensor, d, shape.size()) * item_size(tensor->dtype);
    }
    axes.push_back(axis);
  }
  simplify(axes, operands.size(), key);
  return axes;
}

Packing::Packing(const Operands& operands, const Axes& axes, const Axes& starts, int key) {
  int64_t widest = 1;
  for (int i = 0; i < operands.size(); ++i) {
    if (axes[0].strides[i] != 0 || i == key)
      widest = std::max(widest, item_size(operands[i].dtype));
  }
  items = std::min<int64_t>(kMostItems, 2 * kPackBytes / widest);
  width = std::min<int64_t>(items, kPackBytes / widest);
  while (width > 1 &&
         ((axes[0].size & (width - 1)) || !can_pack(operands[key], key, axes, starts, width))) {
    width /= 2;
  }
  // Along several axes, each pack has offsets of its own, which crowd the registers.
  if (axes.size() > 1) items = std::min(items, 4 * width);
  if (axes.size() == 1) flags |= kIsFlat;
  if (is_huge(axes, operands.size()) || is_huge(starts, operands.size())) flags |= kIsHuge;
  for (int i = 0; i < operands.size(); ++i) {
    const int way = !operands[i].tensor                             ? kImmediate
                    : width == 1                                    ? kStrided
                    : axes[0].strides[i] == 0                       ? kRepeated
                    : can_pack(operands[i], i, axes, starts, width) ? kPacked
                                                                    : kStrided;
    forms.push_back(code(operands[i].dtype) | way);
  }
}

uint64_t Packing::plan() const {
  return flags | std::countr_zero<unsigned>(width) << kWidthShift |
         std::countr_zero<unsigned>(items) << kItemsShift;
}

uint64_t Packing::variant() const {
  uint64_t bits = plan();
  for (int i = 0; i < forms.size(); ++i)
    bits |= uint64_t{forms[i]} << (kFormsShift + kFormBits * i);
  return bits;
}

Grid grid_for(int64_t packs, const Packing& packing) {
  return Grid::covering(divide_up(packs, packing.packs()));
}

}  // namespace rush::cuda
