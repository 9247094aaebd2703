#include "cpu/picking.h"

#include <atomic>
#include <bit>

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/parallel.h"

namespace rush {
namespace {

// An axis keeps a stride to sort by, and then those of the operands.
constexpr int kKey = 0, kFirstOperand = 1;
constexpr int kPlain = kFirstOperand + RUSH_PLAIN, kPicked = kFirstOperand + RUSH_PICKED,
              kIndex = kFirstOperand + RUSH_INDEX;

constexpr int64_t kElementGrain = 16384, kRowGrainBytes = 131072;
// Threads that write closer together than this fight over cache lines.
constexpr int64_t kApartBytes = 512;

bool moves_rows(const Axis& axis, int64_t item) {
  return axis.strides[kIndex] == 0 && axis.strides[kPlain] == item && axis.strides[kPicked] == item;
}

// Whether two steps of this loop may reach one place.
bool may_collide(const Axis& axis) { return axis.strides[kPicked] == 0; }

}  // namespace

Tensor unexpanded(const Tensor& tensor) {
  Ints sizes = tensor->sizes;
  for (int64_t d = 0; d < sizes.size(); ++d) {
    if (tensor->strides[d] == 0) sizes[d] = std::min<int64_t>(sizes[d], 1);
  }
  Tensor distinct = alias(*tensor);
  distinct->set_geometry(sizes, tensor->strides, tensor->offset);
  return distinct;
}

std::optional<int64_t> find_bad_index(const Picks& picks) {
  const Tensor index = is_dense(*picks.index) ? picks.index : packed(unexpanded(picks.index));
  const int64_t *first = index->data<int64_t>(), lowest = picks.wraps ? -picks.size : 0;
  std::atomic<bool> is_good = true;
  parallel_for(index->numel, 4 * kElementGrain, [&](int64_t begin, int64_t end) {
    if (!indexing_kernels().all_within(end - begin, first + begin, lowest, picks.size)) {
      is_good = false;
    }
  });
  for (int64_t i = 0; !is_good && i < index->numel; ++i) {
    if (first[i] < lowest || first[i] >= picks.size) return first[i];
  }
  return std::nullopt;
}

Picking::Picking(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks)
    : picked_(picked),
      data_{plain.data(), picked.data(), picks.index->data()},
      item_(item_size(picked.dtype)) {
  rule_ = {picks.wraps ? picks.size : 0, 0, picks.size, picks.stride * item_};
}

void Picking::add_loop(int64_t size, int64_t plain_stride, int64_t picked_stride,
                       int64_t index_stride) {
  if (size == 1) return;
  count_ *= size;
  axes_.push_back({size, {0, plain_stride * item_, picked_stride * item_, index_stride * 8}});
}

// Takes the loops from the innermost outwards, merges them, and leaves at least two.
void Picking::arrange_loops(bool moves_bytes) {
  int64_t step = 1;
  for (Axis& axis : axes_) axis.strides[kKey] = std::exchange(step, step * axis.size);
  simplify_axes(axes_, kFirstOperand + RUSH_PICK_OPERANDS);
  if (moves_bytes && !axes_.empty() && moves_rows(axes_[0], item_)) {
    const uint64_t row_bytes = axes_[0].size * item_;
    if (row_bytes <= 16 && std::has_single_bit(row_bytes)) {
      item_ = row_bytes;
      count_ /= axes_[0].size;
      std::rotate(axes_.begin(), axes_.begin() + 1, axes_.end());
      axes_.pop_back();
    }
  }
  while (axes_.size() < 2) axes_.push_back({1, {}});
}

int64_t Picking::grain() const {
  const bool has_long_rows = moves_rows(axes_[0], item_) && axes_[0].size >= 16;
  return has_long_rows ? kRowGrainBytes / item_ : kElementGrain;
}

bool Picking::run(rush_pick_fn kernel, const Axes& axes, char* const* data, rush_pick_rule rule,
                  int64_t begin, int64_t end) const {
  rush_pick_tile tile;
  tile.rule = rule;
  for (int i = 0; i < RUSH_PICK_OPERANDS; ++i) {
    tile.column_strides[i] = axes[0].strides[kFirstOperand + i];
    tile.row_strides[i] = axes[1].strides[kFirstOperand + i];
  }
  const int64_t width = axes[0].size, height = axes[1].size;
  bool passed_over = false;
  for (; begin < end; begin += tile.rows * tile.columns) {
    char* at[] = {nullptr, data[0], data[1], data[2]};
    for (int64_t rest = begin, a = 0; rest > 0; rest /= axes[a++].size) {
      for (int i : {kPlain, kPicked, kIndex}) at[i] += rest % axes[a].size * axes[a].strides[i];
    }
    std::copy_n(at + kFirstOperand, RUSH_PICK_OPERANDS, tile.data);
    tile.columns = std::min(width - begin % width, end - begin);
    tile.rows =
        tile.columns < width ? 1 : std::min(height - begin / width % height, (end - begin) / width);
    passed_over |= kernel(&tile);
  }
  return passed_over;
}

bool Picking::take() {
  std::reverse(axes_.begin(), axes_.end());
  for (int64_t i = 1; i < axes_.size(); ++i) {
    for (int64_t j = i; j > 0 && axes_[j].strides[kPlain] < axes_[j - 1].strides[kPlain]; --j) {
      std::swap(axes_[j], axes_[j - 1]);
    }
  }
  arrange_loops(true);
  const rush_pick_fn kernel = indexing_kernels().take[std::countr_zero<uint64_t>(item_)];
  std::atomic<bool> is_good = true;
  parallel_for(count_, grain(), [&](int64_t begin, int64_t end) {
    if (run(kernel, axes_, data_, rule_, begin, end)) is_good = false;
  });
  return is_good;
}

void Picking::put(Combine how) {
  // Loops that may collide keep their order, and the others follow the written tensor's memory.
  std::reverse(axes_.begin(), axes_.end());
  const auto reach = [&](const Axis& a) {
    return may_collide(a) ? rule_.stride : a.strides[kPicked];
  };
  for (int64_t i = 1; i < axes_.size(); ++i) {
    for (int64_t j = i; j > 0 && reach(axes_[j]) < reach(axes_[j - 1]); --j) {
      std::swap(axes_[j], axes_[j - 1]);
    }
  }
  arrange_loops(how == Combine::set);
  const rush_indexing_kernels& kernels = indexing_kernels();
  const int dtype = code(picked_.dtype);
  const rush_pick_fn choices[] = {kernels.put[std::countr_zero<uint64_t>(item_)],
                                  kernels.add[dtype], kernels.multiply[dtype],
                                  kernels.maximum[dtype], kernels.minimum[dtype]};
  const rush_pick_fn kernel = choices[static_cast<int>(how)];

  const int64_t shares = std::min<int64_t>(thread_count(), count_ / grain());
  if (shares > 1 && !may_overlap_itself(picked_.sizes, picked_.strides)) {
    int64_t free = axes_.size() - 1;
    while (free >= 0 && may_collide(axes_[free])) --free;
    const bool can_cut_loop =
        free >= 0 && axes_[free].size * axes_[free].strides[kPicked] >= shares * kApartBytes;
    const bool can_cut_places = axes_[0].strides[kIndex] == 0 && !may_collide(axes_[0]) &&
                                axes_[0].size * item_ >= kApartBytes / 2;
    if (can_cut_places && (!can_cut_loop || (free == 0 && rule_.count >= 8 * shares))) {
      // Each thread reads all the indices, and writes the rows in its own part of the dimension.
      return parallel_for(
          rule_.count, ceil_div(rule_.count, shares), [&](int64_t begin, int64_t end) {
            run(kernel, axes_, data_, {rule_.wrap, begin, end - begin, rule_.stride}, 0, count_);
          });
    }
    if (can_cut_loop) {
      const Axis& cut = axes_[free];
      return parallel_for(cut.size, ceil_div(cut.size, shares), [&](int64_t begin, int64_t end) {
        Axes part = axes_;
        part[free].size = end - begin;
        char* data[RUSH_PICK_OPERANDS];
        for (int i = 0; i < RUSH_PICK_OPERANDS; ++i) {
          data[i] = data_[i] + begin * cut.strides[kFirstOperand + i];
        }
        run(kernel, part, data, rule_, 0, count_ / cut.size * (end - begin));
      });
    }
  }
  run(kernel, axes_, data_, rule_, 0, count_);
}

}  // namespace rush
