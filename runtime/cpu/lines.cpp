#include "families/lines.h"

#include "core/geometry.h"
#include "cpu/backend.h"
#include "cpu/eagerly.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"
#include "cpu/stage.h"

namespace rush {
namespace {

// Vectors gain nothing on fewer elements than these, along a row and across columns.
constexpr int64_t kShortRow = 32, kFewColumns = 4;
// Columns are never cut finer than this, so that each row of a tile is a few cache lines.
constexpr int64_t kLeastColumns = 64;

class LineRunner {
 public:
  explicit LineRunner(const LinesJob& job) : job_(job), count_(job.inputs.size() + 1) {
    const rush_tensor& output = job.output;
    tensors_[0] = &output;
    std::copy(job.inputs.begin(), job.inputs.end(), tensors_ + 1);
    for (int64_t d = output.rank() - 1; d >= 0; --d) {
      if (output.sizes[d] == 1) continue;
      Axis axis{output.sizes[d], {}};
      for (int i = 0; i < count_; ++i) {
        const rush_tensor& tensor = *tensors_[i];
        axis.strides[i] = broadcast_stride(tensor, d, output.rank()) * item_size(tensor.dtype);
      }
      if (d == job.dim) {
        line_ = axis;
      } else {
        others_.push_back(axis);
      }
    }
    simplify_axes(others_, count_);
    if (others_.empty()) others_.push_back({1, {}});
    choose_tile();
  }

  void run() const {
    const int64_t tiles = tiles_across_ * (job_.output.numel / (line_.size * others_[0].size));
    const int64_t least = kThreadElements / job_.invocation.rules.cost;
    parallel_for(tiles, ceil_div(least, width_ * line_.size), [&](int64_t begin, int64_t end) {
      Stage stages[kMaxOperands];
      for (int64_t index = begin; index < end; ++index) run_tile(index, stages);
    });
  }

 private:
  void choose_tile() {
    const int64_t lines = others_[0].size, length = line_.size;
    const bool lies_along = line_.strides[0] == item_size(job_.output.dtype);
    const bool is_long = length >= kShortRow || (job_.kernel.is_scan && length > 1);
    by_rows_ = lines < kFewColumns || (lies_along && is_long);
    const int64_t fitting = kTileBytes / 2 / item_size(job_.invocation.compute) / length;
    if (by_rows_) {
      // A scan works on four rows at once, since each step waits for the one before.
      width_ = std::max<int64_t>(fitting & ~3, job_.kernel.is_scan || !lies_along ? 4 : 1);
    } else {
      // Each column is worked alone, so the cut may follow the number of threads.
      const int64_t all_lines = job_.output.numel / length;
      const int64_t share = std::max(ceil_div(all_lines, thread_count()), kLeastColumns);
      width_ = std::min<int64_t>(RUSH_MAX_LINES, lies_along ? fitting & ~15 : (share + 15) & ~15);
    }
    width_ = std::min(width_, lines);
    tiles_across_ = ceil_div(lines, width_);
  }

  void run_tile(int64_t index, Stage* stages) const {
    const Axis& beside = others_[0];
    const int64_t start = index ? index % tiles_across_ * width_ : 0;
    const int64_t width = std::min(width_, beside.size - start);
    char* data[kMaxOperands];
    for (int i = 0; i < count_; ++i) data[i] = tensors_[i]->data() + start * beside.strides[i];
    if (index) advance(data, count_, {others_.begin() + 1, others_.end()}, index / tiles_across_);
    const Axis &down = by_rows_ ? beside : line_, &across = by_rows_ ? line_ : beside;
    const auto own = [&](int i) {
      return Block{data[i], tensors_[i]->dtype, down.strides[i], across.strides[i]};
    };

    const Invocation& invocation = job_.invocation;
    rush_tile tile;
    tile.rows = by_rows_ ? width : line_.size;
    tile.columns = by_rows_ ? line_.size : width;
    tile.params = invocation.params;
    for (int i = 1; i < count_; ++i) {
      const Block block =
          stages[i].by_rows(tile.rows, tile.columns, own(i), invocation.input_dtype(i - 1));
      tile.inputs[i - 1] = block.data;
      tile.strides[i - 1] = row_stride_in_elements(block);
    }
    const DType dtype = invocation.output_dtype();
    const bool is_direct = is_usable(own(0), tile.columns, dtype);
    const Block output = is_direct ? own(0) : stages[0].room(tile.rows, tile.columns, dtype);
    const rush_lines_fns& functions = *entry_for(job_.kernel.tables, invocation.compute);
    (by_rows_ ? functions.rows : functions.columns)(&tile, output.data,
                                                    row_stride_in_elements(output));
    if (!is_direct) move_block(tile.rows, tile.columns, own(0), output);
  }

  const LinesJob& job_;
  const int count_;
  const rush_tensor* tensors_[kMaxOperands];  // The output, then the inputs.
  Axis line_{1, {}};
  Axes others_;
  bool by_rows_;
  int64_t width_;  // The lines in a tile, which lie side by side along others_[0].
  int64_t tiles_across_;
};

}  // namespace

void CpuBackend::run(const LinesJob& job) {
  const Eagerly eagerly;
  LineRunner(job).run();
}

}  // namespace rush
