// A reduction is cut into strips of results, and each strip's elements into pieces. The pieces'
// totals are merged pairwise, in an order that does not depend on the number of threads.
#include "families/reduction.h"

#include <bit>

#include "core/geometry.h"
#include "cpu/backend.h"
#include "cpu/eagerly.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"
#include "cpu/stage.h"

namespace rush {
namespace {

// Vectors gain nothing on fewer elements than these, along a row and across columns.
constexpr int64_t kShortRow = 32, kFewColumns = 8;
constexpr int64_t kFewElements = 256;
// The most rows that are added up one after another, and the widest strip of columns.
constexpr int64_t kPieceRows = 128, kStripBytes = 16384;
// With fewer strips than this, the threads share the pieces of each strip.
constexpr int64_t kEnoughTasks = 32;

std::span<const Axis> outer(const Axes& axes) { return {axes.begin() + 1, axes.end()}; }

class Reducer {
 public:
  explicit Reducer(const ReductionJob& job)
      : job_(job),
        functions_(*entry_for(job.kernel.tables, job.invocation.compute)),
        inputs_(job.inputs.size()),
        total_dtype_(job.invocation.output_dtype()) {
    find_axes();
    choose_tile();
  }

  void run() const {
    if (count_ == 0) return fill_with_identity();
    const int64_t strips = strips_across_ * (job_.values.numel / kept_[0].size);
    const int64_t pieces = pieces_along_ * (count_ / folded_[0].size);
    const int64_t least = kThreadElements * 2 / job_.invocation.rules.cost;
    const int64_t least_pieces = ceil_div(least, width_ * depth_);
    if (job_.values.numel == 1 && pieces > 1 && is_settled_at_once()) return;
    if (strips >= kEnoughTasks || pieces <= least_pieces) {
      parallel_for(strips, ceil_div(least_pieces, pieces), [&](int64_t begin, int64_t end) {
        Workspace workspace;
        for (int64_t index = begin; index < end; ++index) {
          const Strip strip = strip_at(index);
          store(strip, fold(strip, 0, pieces, workspace));
        }
      });
      return;
    }
    const int64_t share = std::max(least_pieces, ceil_div(pieces * strips, kEnoughTasks));
    const int64_t shares = ceil_div(pieces, share);
    const Scratch partial(strips * shares * slot_bytes_);
    parallel_for(strips * shares, 1, [&](int64_t begin, int64_t end) {
      Workspace workspace;
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task % shares * share;
        const char* slot =
            fold(strip_at(task / shares), first, std::min(first + share, pieces), workspace);
        std::memcpy(partial.get() + task * slot_bytes_, slot, slot_bytes_);
      }
    });
    for (int64_t index = 0; index < strips; ++index) {
      const Strip strip = strip_at(index);
      char* slots = partial.get() + index * shares * slot_bytes_;
      for (int64_t gap = 1; gap < shares; gap *= 2) {
        for (int64_t i = 0; i + gap < shares; i += 2 * gap) {
          merge(strip, slots + i * slot_bytes_, slots + (i + gap) * slot_bytes_);
        }
      }
      store(strip, slots);
    }
  }

 private:
  struct Strip {
    int64_t width;
    char* data[kMaxOperands];  // The inputs, then the values.
  };
  struct Workspace {
    Workspace() {}
    Stage stages[RUSH_MAX_INPUTS];
    Buffer slots;
  };

  // A bool that neither value can change any more is the result. It is usually found early.
  bool is_settled_at_once() const {
    if (total_dtype_ != DType::bool_ || job_.places) return false;
    Workspace workspace;
    const Strip strip = strip_at(0);
    char* total = fold(strip, 0, 1, workspace);
    for (char next : {0, 1}) {
      char joined = *total;
      functions_.merge(1, {&joined, nullptr}, {&next, nullptr}, job_.invocation.params);
      if (joined != *total) return false;
    }
    store(strip, total);
    return true;
  }

  void find_axes() {
    const int64_t rank = job_.shape.size();
    int64_t value_stride = item_size(job_.values.dtype);
    for (int64_t d = rank - 1; d >= 0; --d) {
      if (job_.shape[d] == 1) continue;
      Axis axis{job_.shape[d], {}};
      for (int i = 0; i < inputs_; ++i) {
        const rush_tensor& input = *job_.inputs[i];
        axis.strides[i] = broadcast_stride(input, d, rank) * item_size(input.dtype);
      }
      if (job_.reduced >> d & 1) {
        folded_.push_back(axis);
      } else {
        axis.strides[inputs_] = value_stride;
        value_stride *= axis.size;
        kept_.push_back(axis);
      }
    }
    for (Axes* axes : {&kept_, &folded_}) {
      simplify_axes(*axes, inputs_ + 1);
      if (axes->empty()) axes->push_back({1, {}});
      // An axis along which the first input is expanded says nothing about its layout.
      const auto moves = [](const Axis& axis) { return axis.strides[0] != 0; };
      Axis* first = std::find_if(axes->begin(), axes->end(), moves);
      if (first != axes->end()) std::swap((*axes)[0], *first);
    }
    count_ = steps_of(folded_);
    if (kept_[0].size * folded_[0].size < kFewElements) {
      const auto shorter = [](const Axis& a, const Axis& b) { return a.size < b.size; };
      Axes& axes = kept_[0].strides[0] < folded_[0].strides[0] ? folded_ : kept_;
      std::swap(axes[0], *std::max_element(axes.begin(), axes.end(), shorter));
    }
  }

  void choose_tile() {
    const Axis &kept = kept_[0], &folded = folded_[0];
    const int64_t item = item_size(job_.invocation.compute);
    const bool lies_along =
        folded.strides[0] != 0 && (kept.strides[0] == 0 || folded.strides[0] < kept.strides[0]);
    by_rows_ =
        kept.size < kFewColumns ? folded.size >= kept.size : lies_along && folded.size >= kShortRow;
    bool is_staged = false;
    for (int i = 0; i < inputs_; ++i) {
      const DType dtype = job_.inputs[i]->dtype;
      is_staged |= dtype != job_.invocation.input_dtype(i) ||
                   (by_rows_ ? folded : kept).strides[i] != item_size(dtype);
    }
    const int64_t elements = kTileBytes / item / (is_staged ? 2 : 1);
    const int64_t length = std::max<int64_t>(folded.size, 1);
    if (by_rows_) {
      depth_ = std::min(length, lies_along ? elements : elements / kept.size);
      width_ = std::min(kept.size, elements / depth_);
    } else if (is_staged) {
      width_ = std::min(kept.size, elements / std::min<int64_t>(length, 16));
      depth_ = std::min({length, elements / width_, kPieceRows});
    } else {
      width_ = std::min(kept.size, kStripBytes / item);
      depth_ = std::min(length, kPieceRows);
    }
    strips_across_ = ceil_div(kept.size, width_);
    pieces_along_ = ceil_div(length, depth_);
    value_bytes_ = (width_ * item_size(total_dtype_) + 63) & ~int64_t{63};
    slot_bytes_ = value_bytes_ + (job_.places ? (width_ * 8 + 63) & ~int64_t{63} : 0);
  }

  Strip strip_at(int64_t index) const {
    const int64_t start = index ? index % strips_across_ * width_ : 0;
    Strip strip;
    strip.width = std::min(width_, kept_[0].size - start);
    for (int i = 0; i <= inputs_; ++i) {
      const rush_tensor& tensor = i < inputs_ ? *job_.inputs[i] : job_.values;
      strip.data[i] = tensor.data() + start * kept_[0].strides[i];
    }
    if (index) advance(strip.data, inputs_ + 1, outer(kept_), index / strips_across_);
    return strip;
  }

  rush_totals totals_in(char* slot) const {
    return {slot, reinterpret_cast<int64_t*>(slot + value_bytes_)};
  }

  void merge(const Strip& strip, char* slot, char* later) const {
    functions_.merge(strip.width, totals_in(slot), totals_in(later), job_.invocation.params);
  }

  // Returns the slot that holds the totals of the pieces from `begin` to `end`.
  char* fold(const Strip& strip, int64_t begin, int64_t end, Workspace& workspace) const {
    const int64_t levels = std::bit_width(static_cast<uint64_t>(end - begin));
    char* const bottom = workspace.slots.reserve(levels * slot_bytes_);
    char* next = bottom;
    const auto merge_top = [&] {
      next -= slot_bytes_;
      merge(strip, next - slot_bytes_, next);
    };
    for (int64_t piece = begin; piece < end; ++piece) {
      fold_piece(strip, piece, next, workspace.stages);
      next += slot_bytes_;
      for (int64_t done = piece - begin + 1; done % 2 == 0; done /= 2) merge_top();
    }
    while (next > bottom + slot_bytes_) merge_top();
    return bottom;
  }

  void fold_piece(const Strip& strip, int64_t piece, char* slot, Stage* stages) const {
    const Axis &kept = kept_[0], &folded = folded_[0];
    const int64_t first = piece ? piece % pieces_along_ * depth_ : 0;
    const int64_t depth = std::min(depth_, folded.size - first);
    char* data[kMaxOperands];
    for (int i = 0; i < inputs_; ++i) data[i] = strip.data[i] + first * folded.strides[i];
    if (piece) advance(data, inputs_, outer(folded_), piece / pieces_along_);
    rush_tile tile;
    tile.rows = by_rows_ ? strip.width : depth;
    tile.columns = by_rows_ ? depth : strip.width;
    tile.params = job_.invocation.params;
    const Axis &down = by_rows_ ? kept : folded, &across = by_rows_ ? folded : kept;
    for (int i = 0; i < inputs_; ++i) {
      const Block own{data[i], job_.inputs[i]->dtype, down.strides[i], across.strides[i]};
      const Block block =
          stages[i].by_rows(tile.rows, tile.columns, own, job_.invocation.input_dtype(i));
      tile.inputs[i] = block.data;
      tile.strides[i] = row_stride_in_elements(block);
    }
    (by_rows_ ? functions_.rows : functions_.columns)(&tile, totals_in(slot), first);
  }

  void finish(int64_t size, void* values) const {
    if (functions_.finish) functions_.finish(size, values, count_, job_.invocation.params);
  }

  void store(const Strip& strip, char* slot) const {
    finish(strip.width, slot);
    const rush_tensor& values = job_.values;
    const int64_t item = item_size(values.dtype);
    const int64_t stride = strip.width > 1 ? kept_[0].strides[inputs_] : item;
    move_block(1, strip.width, {strip.data[inputs_], values.dtype, 0, stride},
               Block::dense(slot, total_dtype_, strip.width));
    if (!job_.places) return;
    const int shift = __builtin_ctz(item);
    char* places = job_.places->data() + ((strip.data[inputs_] - values.data()) >> shift) * 8;
    move_block(1, strip.width, {places, DType::int64, 0, (stride >> shift) * 8},
               Block::dense(totals_in(slot).places, DType::int64, strip.width));
  }

  void fill_with_identity() const {
    rush_param total;
    const rush_tile nothing{1, 0, {}, {}, job_.invocation.params};
    functions_.rows(&nothing, {&total, nullptr}, 0);
    finish(1, &total);
    const rush_tensor& values = job_.values;
    move_block(1, values.numel, Block::dense(values.data(), values.dtype, values.numel),
               {reinterpret_cast<char*>(&total), total_dtype_, 0, 0});
  }

  const ReductionJob& job_;
  const rush_reduction_fns& functions_;
  const int inputs_;
  const DType total_dtype_;
  Axes kept_, folded_;     // A tile spans the first of each.
  int64_t count_;          // The elements that go into each result.
  bool by_rows_;           // Whether the kernel folds rows, rather than columns.
  int64_t width_, depth_;  // A tile's extent along kept_[0] and along folded_[0].
  int64_t strips_across_, pieces_along_;
  int64_t value_bytes_, slot_bytes_;  // A slot holds a strip's totals, then their places.
};

}  // namespace

void CpuBackend::run(const ReductionJob& job) {
  const Eagerly eagerly;
  Reducer(job).run();
}

}  // namespace rush
