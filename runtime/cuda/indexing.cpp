#include "cuda/indexing.h"

#include <bit>

#include "cuda/composing.h"
#include "cuda/kernels/indexing.h"
#include "cuda/walk.h"

namespace rush::cuda {
namespace {

// A dtype of each size, for kernels that only move bytes.
DType dtype_of_size(int64_t bytes) {
  constexpr DType kBySize[] = {DType::uint8, DType::int16, DType::int32, DType::int64,
                               DType::complex128};
  return kBySize[std::countr_zero<uint64_t>(bytes)];
}

class Picker {
 public:
  Picker(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks,
         const PickLoops& loops)
      : queue(picked.device), item_(item_size(picked.dtype)) {
    work.walk.operands[PickWork::kPlain].low = queue.address_of(plain);
    work.walk.operands[PickWork::kPicked].low = queue.address_of(picked);
    work.walk.operands[PickWork::kIndex].low = queue.address_of(*picks.index);
    work.wrap = picks.wraps ? picks.size : 0;
    work.size = picks.size;
    work.stride = picks.stride * item_;
    for (int64_t i = loops.size() - 1; i >= 0; --i) {
      const auto [size, plain_stride, picked_stride, index_stride] = loops[i];
      if (size == 1) continue;
      axes_.push_back({size, {plain_stride * item_, picked_stride * item_, index_stride * 8}});
    }
    simplify(axes_, PickWork::kCount, PickWork::kPlain);
  }

  // Moves up to 16 bytes of a row at once.
  DType widened() {
    Axis& row = axes_[0];
    if (row.strides[PickWork::kIndex] == 0 && row.strides[PickWork::kPlain] == item_ &&
        row.strides[PickWork::kPicked] == item_) {
      uint64_t all = 16 | work.stride | row.size * item_;
      for (const int operand : {PickWork::kPlain, PickWork::kPicked}) {
        all |= work.walk.operands[operand].low;
        for (int64_t a = 1; a < axes_.size(); ++a) all |= axes_[a].strides[operand];
      }
      const int64_t wide = all & -all;
      row = {row.size * item_ / wide, {wide, wide, 0}};
      item_ = wide;
    }
    return dtype_of_size(item_);
  }

  void run(const char* name, DType dtype, bool is_serial = false) {
    each_launch(work.walk, axes_, PickWork::kCount, 1, [&] {
      queue.launch({"indexing", name, dtype},
                   is_serial ? Grid{1, 1} : Grid::covering(work.walk.packs), work,
                   is_huge(axes_, PickWork::kCount) ? kIsHuge : 0);
    });
  }

  const Queue queue;
  PickWork work{};

 private:
  int64_t item_;
  Axes axes_;
};

template <class Work>
void run_on_indices(const Queue& queue, const char* name, const Work& work) {
  queue.launch({"indexing", name, DType::int64}, Grid::covering(work.count), work);
}

}  // namespace

bool take(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks,
          const PickLoops& loops, bool reports) {
  Picker picker(plain, picked, picks, loops);
  std::optional<Report> report;
  if (reports) picker.work.status = report.emplace(picker.queue).slot();
  picker.run("take", picker.widened());
  return !report || !report->read().has_failed;
}

void put(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks,
         const PickLoops& loops, Combine how) {
  Picker picker(plain, picked, picks, loops);
  const DType dtype = picked.dtype;
  if (how == Combine::set) return picker.run("put", picker.widened());
  if (how == Combine::add) return picker.run("put_sums", dtype);
  if (how == Combine::maximum) return picker.run("put_extremes<false>", dtype);
  if (how == Combine::minimum) return picker.run("put_extremes<true>", dtype);
  picker.run("put_products", dtype, dtype == DType::complex128);
}

std::optional<int64_t> find_bad_index(const Picks& picks) {
  const Tensor index = is_dense(*picks.index) ? picks.index : packed(unexpanded(picks.index));
  const Queue queue(index->device);
  const Report report(queue);
  run_on_indices(queue, "check_bounds",
                 BoundsWork{index->numel, queue.at(index), picks.wraps ? -picks.size : 0,
                            picks.size, report.slot()});
  const Status& status = report.read();
  return status.has_failed ? std::optional(status.culprit) : std::nullopt;
}

void add_offsets(const Tensor& offsets, const Tensor& index, const Picks& picks, bool is_first) {
  const Queue queue(offsets->device);
  run_on_indices(queue, "add_offsets",
                 OffsetsWork{offsets->numel, queue.at(index), picks.size, picks.stride, is_first,
                             queue.at(offsets)});
}

Tensor true_positions(const Tensor& mask, int64_t rows) {
  const Queue queue(mask->device);
  if (mask->numel == 0) return empty({rows, 0}, DType::int64, mask->device);
  const Tensor totals =
      ops::cumsum(inner(), shaped(packed(mask, DType::bool_), {mask->numel}), 0, {});
  const int64_t count = read_integer(part_of(totals, 0, mask->numel - 1, 1));
  Tensor positions = empty({rows, count}, DType::int64, mask->device);
  if (positions->numel == 0) return positions;
  run_on_indices(queue, "list_true",
                 ListWork{mask->numel, queue.at(totals), queue.at(positions, (rows - 1) * count)});
  return positions;
}

void divide_last_row(const Tensor& matrix, int64_t divisor, int64_t row) {
  const Queue queue(matrix->device);
  const int64_t count = matrix->sizes[1];
  run_on_indices(queue, "divide",
                 DivideWork{count, divisor, queue.at(matrix, matrix->numel - count),
                            queue.at(matrix, row * count)});
}

Tensor repeated_positions(const Tensor& given) {
  if (given->numel == 0) return empty({0}, given->dtype, given->device);
  const Tensor counts = shaped(packed(given, DType::int64), {given->numel});
  if (const auto bad = cuda::find_bad_index({counts, INT64_MAX, 1, false}); bad && *bad < 0) {
    fail(RUSH_RUNTIME_ERROR, "repeats can not be negative, but got ", *bad);
  }
  const Tensor ends = ops::cumsum(inner(), counts, 0, {});
  if (cuda::find_bad_index({ends, INT64_MAX, 1, false})) {
    fail(RUSH_RUNTIME_ERROR, "the result has too many elements");
  }
  const int64_t total = read_integer(part_of(ends, 0, ends->numel - 1, 1));
  return packed(insertion_points(ends, counting(total, given->device), true), given->dtype);
}

}  // namespace rush::cuda
