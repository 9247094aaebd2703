#include "families/pointwise.h"

#include <atomic>

#include "cpu/backend.h"
#include "cpu/chain.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"
#include "cpu/stage.h"

namespace rush {
namespace {

// Contiguous operands are converted in runs this long, which stay in the first cache.
constexpr int64_t kRunElements = 1024;
// Rows shorter than this are packed, so that one call covers the tile.
constexpr int64_t kLongRow = 48;
constexpr int64_t kSmallElements = 64, kUncachedElements = 1 << 20;

// The output, then the inputs that the kernel reads.
struct Work {
  explicit Work(const PointwiseJob& job)
      : function(entry_for(job.kernel.tables, job.invocation.compute)),
        params(job.invocation.params),
        uses_position(job.kernel.uses_position) {
    add(job.output, job.invocation.output_dtype());
    for (size_t i = 0; i < job.inputs.size(); ++i) {
      if (!(job.kernel.unread >> i & 1)) add(*job.inputs[i], job.invocation.input_dtype(i));
    }
  }

  void add(const rush_tensor& tensor, DType dtype) {
    tensors[count] = &tensor;
    dtypes[count++] = dtype;
    const bool is_whole = tensor.numel == tensors[0]->numel && tensor.is_contiguous;
    is_flat &= is_whole || tensor.numel == 1;
    is_direct &= is_whole && tensor.dtype == dtype;
  }

  rush_pointwise_fn function;
  const rush_param* params;
  bool uses_position;
  bool is_flat = true;    // Each operand is contiguous, or a single element.
  bool is_direct = true;  // Nothing needs staging.
  int count = 0;
  const rush_tensor* tensors[kMaxOperands];
  DType dtypes[kMaxOperands];
};

// Fills whole cache lines, which is quicker than stopping at the exact byte.
void fill_small(char* to, int64_t count, const rush_tensor& single, DType dtype) {
  rush_param element;
  converter(dtype, single.dtype)(1, &element, single.data());
  using Pair = uint64_t __attribute__((vector_size(16)));
  const int64_t item = item_size(dtype);
  Pair pattern;
  if (item == 16) {
    std::memcpy(&pattern, &element, 16);
  } else {
    const uint64_t word = item == 4   ? uint32_t(element.i32) * 0x100000001u
                          : item == 8 ? uint64_t(element.i64)
                          : item == 2 ? uint16_t(element.i16) * 0x1000100010001u
                                      : element.u8 * 0x101010101010101u;
    pattern = Pair{word, word};
  }
  for (Pair* line = reinterpret_cast<Pair*>(to); reinterpret_cast<char*>(line) < to + count * item;
       line += 4) {
    line[0] = line[1] = line[2] = line[3] = pattern;
  }
}

int32_t run_small(const Work& work) {
  alignas(64) char spare[kMaxOperands][kSmallElements * sizeof(rush_param)];
  void* data[kMaxOperands];
  const rush_tensor& output = *work.tensors[0];
  for (int i = 0; i < work.count; ++i) {
    const rush_tensor& tensor = *work.tensors[i];
    data[i] = spare[i];
    if (tensor.numel != output.numel) {
      fill_small(spare[i], output.numel, tensor, work.dtypes[i]);
    } else if (tensor.dtype == work.dtypes[i]) {
      data[i] = tensor.data();
    } else if (i > 0) {
      converter(work.dtypes[i], tensor.dtype)(output.numel, spare[i], tensor.data());
    }
  }
  const int32_t failures = work.function(output.numel, data, work.params, 0);
  if (data[0] == spare[0]) {
    converter(output.dtype, work.dtypes[0])(output.numel, output.data(), spare[0]);
  }
  return failures;
}

int32_t run_flat(const Work& work, int64_t begin, int64_t end) {
  Stage stages[kMaxOperands];
  const int64_t step = std::min(end - begin, work.is_direct ? 8 * kRunElements : kRunElements);
  int32_t failures = 0;
  for (int64_t start = begin; start < end; start += step) {
    const int64_t count = std::min(step, end - start);
    void* data[kMaxOperands];
    for (int i = 0; i < work.count; ++i) {
      const rush_tensor& tensor = *work.tensors[i];
      const DType dtype = work.dtypes[i];
      if (tensor.numel == 1) {
        data[i] = stages[i].dense(1, step, {tensor.data(), tensor.dtype, 0, 0}, dtype).data;
        continue;
      }
      char* own = tensor.data() + start * item_size(tensor.dtype);
      data[i] = tensor.dtype == dtype ? own : stages[i].room(1, step, dtype).data;
      if (i > 0 && data[i] != own) converter(dtype, tensor.dtype)(count, data[i], own);
    }
    failures |= work.function(count, data, work.params, start);
    if (const rush_tensor& output = *work.tensors[0]; output.dtype != work.dtypes[0]) {
      converter(output.dtype, work.dtypes[0])(
          count, output.data() + start * item_size(output.dtype), data[0]);
    }
  }
  return failures;
}

int32_t run_tile(const Work& work, const LoopNest& nest, const Tile& tile, Stage* stages) {
  const int64_t rows = tile.rows, columns = tile.columns;
  const bool by_rows = columns >= kLongRow || work.uses_position;
  const Block output = nest.block(tile, 0);
  Block blocks[kMaxOperands];
  for (int i = 0; i < work.count; ++i) {
    const Block own = nest.block(tile, i);
    const DType dtype = work.dtypes[i];
    if (is_usable(own, columns, dtype) && (by_rows || own.is_dense(rows, columns))) {
      blocks[i] = own;
    } else if (i == 0) {
      blocks[i] = stages[i].room(rows, columns, dtype);
    } else {
      blocks[i] = by_rows ? stages[i].by_rows(rows, columns, own, dtype)
                          : stages[i].dense(rows, columns, own, dtype);
    }
  }
  int32_t failures = 0;
  for (int64_t row = 0; row < (by_rows ? rows : 1); ++row) {
    void* data[kMaxOperands];
    for (int i = 0; i < work.count; ++i) data[i] = blocks[i].data + row * blocks[i].row_stride;
    int64_t position = 0;
    if (work.uses_position) {
      position = (output.data + row * output.row_stride - work.tensors[0]->data()) /
                 item_size(output.dtype);
    }
    failures |= work.function(by_rows ? columns : rows * columns, data, work.params, position);
  }
  if (blocks[0].data != output.data) move_block(rows, columns, output, blocks[0]);
  return failures;
}

[[gnu::noinline]] int32_t run_large(const Work& work, const Invocation& invocation) {
  std::atomic<int32_t> failures = 0;
  const auto note = [&](int32_t failed) {
    if (failed) failures |= failed;
  };
  const int64_t runs = ceil_div(kThreadElements / kRunElements, invocation.rules.cost);
  const rush_tensor& output = *work.tensors[0];
  if (work.is_flat) {
    parallel_for(output.numel, runs * kRunElements,
                 [&](int64_t begin, int64_t end) { note(run_flat(work, begin, end)); });
    return failures;
  }
  const LoopNest nest({work.tensors, static_cast<size_t>(work.count)},
                      kTileBytes / std::max<int64_t>(4, item_size(invocation.compute)),
                      output.numel >= kUncachedElements ? kRunElements : INT64_MAX);
  parallel_for(nest.tile_count(), nest.tiles_for(runs * kRunElements),
               [&](int64_t begin, int64_t end) {
                 Stage stages[kMaxOperands];
                 for (int64_t index = begin; index < end; ++index) {
                   note(run_tile(work, nest, nest.tile(index), stages));
                 }
               });
  return failures;
}

}  // namespace

int32_t CpuBackend::run(const PointwiseJob& job) {
  if (Chain* chain = current_chain(); chain && chain->defer(job)) [[unlikely]]
    return 0;
  const Work work(job);
  const int64_t count = job.output.numel;
  if (work.is_direct && count <= kRunElements) {
    void* data[kMaxOperands];
    for (int i = 0; i < work.count; ++i) data[i] = work.tensors[i]->data();
    return work.function(count, data, work.params, 0);
  }
  if (work.is_flat && count <= kSmallElements) return run_small(work);
  return run_large(work, job.invocation);
}

}  // namespace rush
