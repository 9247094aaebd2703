// Sorting, and what follows from order.
#include <bit>

#include "cuda/composing.h"
#include "cuda/indexing.h"
#include "cuda/kernels/sorting.h"
#include "cuda/queue.h"

namespace rush::cuda {
namespace {

int64_t length_of(const Tensor& lines) { return lines->rank() ? lines->sizes.back() : 1; }

// Integers in the order of the elements of a contiguous tensor.
Tensor keys_of(const Tensor& elements, bool descending = false) {
  if (category(elements->dtype) == Category::complex) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", elements->dtype);
  }
  const Queue queue(elements->device);
  Tensor keys = empty(elements->sizes, DType::int64, elements->device);
  queue.launch({"sorting", "make_keys", elements->dtype}, Grid::covering(keys->numel),
               KeysWork{keys->numel, queue.at(elements), descending, queue.at(keys)});
  return keys;
}

struct Sorted {
  Tensor keys, positions;
};

// Overwrites the keys.
Sorted sorted_lines(const Tensor& keys) {
  Sorted done{keys, empty_as(*keys, DType::int64)};
  if (keys->numel == 0) return done;
  const Queue queue(keys->device);
  const auto fitting = [](int64_t count) {
    return int(std::bit_ceil<uint64_t>(std::min<int64_t>(count, kSortTile)));
  };
  SortWork work{};
  work.length = length_of(keys);
  work.lines = keys->numel / work.length;
  work.run = fitting(work.length);
  const int64_t runs = work.lines * divide_up(work.length, work.run);
  work.slots = fitting(runs * work.run);
  work.keys = work.sorted_keys = queue.at(keys);
  work.sorted_positions = queue.at(done.positions);
  queue.launch({"sorting", "sort_tiles", DType::int64},
               {divide_up(runs * work.run, work.slots), std::max(32, work.slots / 4)}, work);
  for (Sorted spare; work.run < work.length; work.run *= 2) {
    if (!spare.keys) spare = {empty_as(*keys, DType::int64), empty_as(*keys, DType::int64)};
    std::swap(done, spare);
    work.keys = queue.at(spare.keys), work.positions = queue.at(spare.positions);
    work.sorted_keys = queue.at(done.keys), work.sorted_positions = queue.at(done.positions);
    queue.launch({"sorting", "merge_runs", DType::int64}, Grid::covering(keys->numel), work);
  }
  return done;
}

// From each line, the elements at the positions in the matching line. Both are contiguous.
Tensor taken(const Tensor& lines, const Tensor& positions) {
  Tensor result = empty(positions->sizes, lines->dtype, lines->device);
  if (result->numel == 0) return result;
  const int64_t length = length_of(lines), count = length_of(positions);
  take(*result, *lines, {positions, length, 1, false},
       {{result->numel / count, count, length, count}, {count, 1, 0, 1}}, false);
  return result;
}

}  // namespace

Tensors ranked_elements(const Tensor& lines, int64_t first, int64_t last, bool descending) {
  Tensor positions = sorted_lines(keys_of(lines, descending)).positions;
  if (last - first < length_of(lines))
    positions = packed(part_of(positions, -1, first, last - first));
  return {taken(lines, positions), positions};
}

Tensors middle_elements(const Tensor& lines, bool skips_nan) {
  const Context context = inner();
  const Scalar one = whole(1);
  const Tensor numbers =
      ops::sum_dim_intlist(context, ops::eq_tensor(context, lines, lines), Ints{-1}, true, {});
  const Tensor last =
      ops::clamp(context, ops::sub_scalar(context, numbers, one, one), whole(0), {});
  Tensor ranks = ops::bitwise_right_shift_tensor_scalar(context, last, one);
  if (!skips_nan) {
    const Tensor has_nan = ops::lt_scalar(context, numbers, whole(length_of(lines)));
    ranks = ops::where_self(context, has_nan, numbers, ranks);
  }
  const Tensor positions = taken(sorted_lines(keys_of(lines)).positions, ranks);
  return {taken(lines, positions), positions};
}

Tensors equal_rows(const Tensor& matrix, bool sorts, bool wants_groups) {
  const Context context = inner();
  const Device device = matrix->device;
  const int64_t count = matrix->sizes[0], width = matrix->sizes[1];
  const Tensor columns = packed(turned(matrix)), keys = keys_of(columns);
  const auto integers = [&](int64_t length) { return empty({length}, DType::int64, device); };
  if (count == 0) return {integers(0), integers(0), integers(0)};
  // Stable sorts, from the last column to the first.
  Tensor order = counting(count, device);
  for (int64_t column = width - 1; sorts && column >= 0; --column) {
    order = taken(order, sorted_lines(taken(part_of(keys, 0, column, 1), order)).positions);
  }
  const Tensor rows = ops::index_select(context, columns, 1, order);
  const Tensor differs =
      ops::ne_tensor(context, part_of(rows, 1, 1, count - 1), part_of(rows, 1, 0, count - 1));
  // A group ends at each true element but the first, where one only starts.
  const Tensor edges = empty({count + 1}, DType::bool_, device);
  copy_elements(edges, number(Scalar(true)));
  copy_elements(part_of(edges, 0, 1, count - 1), ops::any_dim(context, differs, 0, false));
  Tensor bounds = true_positions(edges, 1);
  const int64_t distinct = bounds->numel - 1;
  bounds = shaped(bounds, {distinct + 1});
  const Tensor starts = part_of(bounds, 0, 0, distinct),
               groups = integers(wants_groups ? count : 0);
  if (wants_groups) {
    const Tensor numbers =
        insertion_points(part_of(bounds, 0, 1, distinct), counting(count, device), true);
    put(*numbers, *groups, {order, count, 1, false}, {{count, 1, 0, 1}}, Combine::set);
  }
  return {taken(order, starts), groups,
          ops::sub_tensor(context, part_of(bounds, 0, 1, distinct), starts, whole(1))};
}

Tensor insertion_points(const Tensor& sequences, const Tensor& values, bool right) {
  const Queue queue(sequences->device);
  // A plain number arrives on the CPU.
  const Tensor sought = values->rank() == 0 ? moved_to(values, sequences->device) : values;
  Tensor places = empty(values->sizes, DType::int64, sequences->device);
  queue.launch({"sorting", "search", values->dtype}, Grid::covering(places->numel),
               SearchWork{places->numel, length_of(sequences),
                          sequences->rank() == 1 ? places->numel : length_of(values),
                          queue.at(sequences), queue.at(sought), right, queue.at(places)});
  return places;
}

Tensor membership(const Tensor& given_elements, const Tensor& given_members, bool invert) {
  const Context context = inner();
  const Device device = (is_card(given_elements->device) ? given_elements : given_members)->device;
  const auto ready = [&](const Tensor& tensor) {
    if (tensor->device != device && tensor->rank() > 0) fail_mixed_devices(device, tensor->device);
    return packed(moved_to(tensor, device));
  };
  const Tensor elements = ready(given_elements), keys = keys_of(elements);
  const Tensor members =
      sorted_lines(keys_of(shaped(ready(given_members), {given_members->numel}))).keys;
  const Tensor has_key = ops::ne_tensor(context, insertion_points(members, keys, false),
                                        insertion_points(members, keys, true));
  const Tensor found =
      ops::logical_and(context, has_key, ops::eq_tensor(context, elements, elements));
  return invert ? ops::logical_not(context, found) : found;
}

}  // namespace rush::cuda
