#include "cuda/families.h"

#include <algorithm>
#include <bit>

#include "core/copy.h"
#include "core/geometry.h"
#include "cuda/chain.h"
#include "cuda/walk.h"
#include "families/lines.h"
#include "families/pointwise.h"

namespace rush::cuda {
namespace {

// Enough blocks of kThreads to fill a processor.
constexpr int64_t kBlocksPerProcessor = 8;
// A part of a line is at least this many rounds of its team's work.
constexpr int64_t kLeastRounds = 4;
constexpr int64_t kTotalBytes = 16;

enum class Family { reduction, scan, rowwise };

Operands operands_of(const Queue& queue, const Call& call, const rush_tensor& output) {
  Operands operands{Operand::in_memory(queue, output)};
  for (const rush_tensor* input : call.inputs) {
    operands.push_back(Operand::input(queue, *input, facts(call.kernel.dtype).compute));
  }
  return operands;
}

template <class Work>
void describe_call(Work& work, const Call& call, const Operands& operands) {
  for (int i = 0; i < operands.size(); ++i) work.walk.operands[i] = operands[i].bits;
  std::ranges::copy(call.params, work.params);
  work.status = call.status;
}

// Runs with copies of the inputs that have the whole shape, and their dimensions in `order`.
template <class Run>
void with_dense_inputs(const Queue& queue, Call call, const Ints& shape, const Ints& order,
                       Run run) {
  Tensors copies;
  for (const rush_tensor*& input : call.inputs) {
    if (input->rank() == 0) continue;
    copies.push_back(
        empty_strided(shape, strides_in_order(shape, order), input->dtype, queue.card.device));
    queue.card.copy(*copies.back(), *input);
    input = copies.back().get();
  }
  run(call);
}

int power_of_two_for(int64_t count, int most) {
  return std::bit_ceil<unsigned>(std::clamp<int64_t>(count, 1, most));
}

// The largest input, whose layout decides the order of the work.
int key_of(const Operands& operands) {
  int key = 0;
  for (int i = 1; i < operands.size(); ++i) {
    const rush_tensor* tensor = operands[i].tensor;
    if (tensor && (key == 0 || tensor->numel > operands[key].tensor->numel)) key = i;
  }
  return key;
}

void run_lines(const Queue& queue, const Call& call, Family family, const Ints& shape,
               uint64_t dims, const rush_tensor& output) {
  if (output.numel == 0) return;
  const Operands operands = operands_of(queue, call, output);
  const int key = key_of(operands);
  const Axes along = axes_of(operands, shape, dims, key);
  const Axes starts = axes_of(operands, shape, ~dims, key);
  if (std::max(along.size(), starts.size()) > kMostAxes) {
    Ints order = dimension_order(shape.size(), false);
    std::ranges::stable_partition(order, [&](int64_t d) { return dims >> d & 1; });
    return with_dense_inputs(queue, call, shape, order, [&](const Call& dense) {
      run_lines(queue, dense, family, shape, dims, output);
    });
  }

  Packing packing(operands, along, starts, key);
  if (family == Family::scan) packing.items = packing.width;
  LinesWork work{};
  describe_call(work, call, operands);
  describe_loops(work.walk.loops, along, operands.size(), packing.width);
  describe_loops(work.starts, starts, operands.size());
  std::ranges::copy(call.extras, work.extras);
  work.lines = steps_of(starts);
  work.length = steps_of(along);
  work.walk.packs = work.length / packing.width;

  const int64_t step = starts[0].strides[key], useful = divide_up(work.walk.packs, packing.packs());
  const bool is_across = work.lines > 1 && step > 0 && step < along[0].strides[key];
  const int most = is_across                   ? kThreads / power_of_two_for(starts[0].size, 32)
                   : family == Family::rowwise ? kMostThreads
                                               : kThreads;
  work.team = power_of_two_for(useful, most);
  Grid grid{0, std::max({32, work.team, power_of_two_for(work.lines * work.team, kThreads)})};
  grid.blocks = divide_up(work.lines, grid.threads / work.team);
  if (is_across) packing.flags |= kIsAcross;
  if (family == Family::rowwise && useful > 0 && useful <= work.team) packing.flags |= kIsHeld;
  const uint64_t variant = packing.variant() | call.options;

  const int64_t wanted = queue.card.processors * kBlocksPerProcessor / grid.blocks;
  work.parts = std::max<int64_t>(1, std::min(wanted, useful / (kLeastRounds * work.team)));
  if (family == Family::rowwise) work.parts = 1;
  if (work.parts == 1) return queue.launch(call.kernel, grid, work, variant);
  const Tensor totals = empty({work.lines, work.parts, kTotalBytes}, DType::uint8, output.device);
  work.totals = queue.at(totals);
  grid.rows = work.parts;
  queue.launch(call.kernel, grid, work, variant);
  work.has_totals = true;
  if (family == Family::reduction) grid.rows = 1;
  queue.launch(call.kernel, grid, work, variant);
}

Call call_of(const Invocation& invocation, Inputs inputs, uint8_t unread = 0) {
  Call call{{nullptr, invocation.rules.name, invocation.compute}, {}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!(unread >> i & 1)) call.inputs.push_back(inputs[i]);
  }
  call.params.append(invocation.params, invocation.param_count);
  return call;
}

}  // namespace

Call& Call::with(std::initializer_list<double> numbers) {
  for (const double number : numbers) {
    params.push_back(kernel.dtype == DType::float64 ? rush_param{.f64 = number}
                                                    : rush_param{.f32 = float(number)});
  }
  return *this;
}

void run_pointwise(const Queue& queue, const Call& call, const rush_tensor& output) {
  if (output.numel == 0) return;
  const Operands operands = operands_of(queue, call, output);
  const Axes axes = axes_of(operands, output.sizes, ~uint64_t{0}, 0);
  const Packing packing(operands, axes, {}, 0);
  PointwiseWork work{};
  describe_call(work, call, operands);
  each_launch(work.walk, axes, operands.size(), packing.width, [&] {
    queue.launch(call.kernel, grid_for(work.walk.packs, packing), work,
                 packing.variant() | call.options);
  });
}

void run_reduction(const Queue& queue, const Call& call, const Ints& shape, uint64_t dims,
                   const rush_tensor& output) {
  Ints kept = shape;
  for (int64_t d = 0; d < kept.size(); ++d) kept[d] = dims >> d & 1 ? 1 : kept[d];
  const Tensor spread = alias(output);
  spread->set_geometry(kept, row_major_strides(kept), output.offset);
  run_lines(queue, call, Family::reduction, shape, dims, *spread);
}

void run_on_rows(const Queue& queue, const Call& call, const Tensor& matrix) {
  const Tensor column = alias(*matrix);
  column->set_geometry({matrix->sizes[0], 1}, {0, 0}, matrix->offset);
  run_lines(queue, call, Family::rowwise, matrix->sizes, 0b10, *column);
}

void run_scan(const Queue& queue, const Call& call, int64_t dim, const rush_tensor& output) {
  run_lines(queue, call, Family::scan, output.sizes, uint64_t{1} << dim, output);
}

void run_rowwise(const Queue& queue, const Call& call, int64_t dim, const rush_tensor& output) {
  run_lines(queue, call, Family::rowwise, output.sizes, uint64_t{1} << dim, output);
}

int32_t Card::run(const PointwiseJob& job) {
  const Queue queue(current_stream());
  Call call = call_of(job.invocation, job.inputs, job.kernel.unread);
  const rush_tensor& output = job.output;
  const auto run = [&](const Call& ready) { run_pointwise(queue, ready, output); };
  const auto run_in_order = [&] {
    // Positions would start again in each of several launches.
    if (!job.kernel.uses_position || output.rank() <= kMostAxes) return run(call);
    with_dense_inputs(queue, call, output.sizes, dimension_order(output.rank(), false), run);
  };
  if (!(job.kernel.failing >> static_cast<int>(category(job.invocation.compute)) & 1)) {
    if (job.kernel.uses_position || !Chain::defer(queue, call, output)) run_in_order();
    return 0;
  }
  const Report report(queue);
  call.status = report.slot();
  run_in_order();
  const Status& status = report.read();
  int32_t failures = 0;
  for (int bit = 0; bit < 31; ++bit) failures |= status.assertions[bit] << bit;
  return failures;
}

void Card::run(const ReductionJob& job) {
  const Queue queue(current_stream());
  Call call = call_of(job.invocation, job.inputs);
  if (job.places) call.extras[0] = Pointer{queue.address_of(*job.places)};
  run_reduction(queue, call, job.shape, job.reduced, job.values);
}

void Card::run(const LinesJob& job) {
  (job.kernel.is_scan ? run_scan : run_rowwise)(
      Queue(current_stream()), call_of(job.invocation, job.inputs), job.dim, job.output);
}

}  // namespace rush::cuda
