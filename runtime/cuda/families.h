// Launches a kernel of one of the element families, whether generated or written by hand.
#pragma once

#include <array>

#include "cuda/queue.h"

namespace rush::cuda {

struct Call {
  // Appends a parameter of the kernel's dtype, which is float32 or float64.
  Call& with(std::initializer_list<double> numbers);

  Kernel kernel;
  // They broadcast to the shape, and have no bits. A 0-dimensional one may be on the CPU.
  List<const rush_tensor*, RUSH_MAX_INPUTS> inputs;
  uint64_t options = 0;
  List<rush_param, RUSH_MAX_PARAMS> params = {};
  std::array<void*, 4> extras = {};
  Status* status = nullptr;
};

void run_pointwise(const Queue& queue, const Call& call, const rush_tensor& output);
// `dims` has a bit for each dimension that is folded. The output is contiguous.
void run_reduction(const Queue& queue, const Call& call, const Ints& shape, uint64_t dims,
                   const rush_tensor& output);
// For a kernel that treats each row of a matrix as a whole, and has no output but its extras.
void run_on_rows(const Queue& queue, const Call& call, const Tensor& matrix);
void run_scan(const Queue& queue, const Call& call, int64_t dim, const rush_tensor& output);
// Lines are numbered in row-major order if the first input is contiguous.
void run_rowwise(const Queue& queue, const Call& call, int64_t dim, const rush_tensor& output);

}  // namespace rush::cuda
