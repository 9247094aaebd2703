// Scans and rowwise ops: each line of the result, along one dimension, is made from the matching
// lines of the inputs.
#pragma once

#include "families/reduction.h"

namespace rush {

struct LinesKernel {
  KernelRules rules;
  const rush_lines_table* tables[RUSH_ISA_COUNT];
  bool is_scan;
};

// The inputs broadcast to the output, which is new, contiguous and not empty.
struct LinesJob {
  const LinesKernel& kernel;
  const Invocation& invocation;
  Inputs inputs;
  int64_t dim;
  const rush_tensor& output;
};

Tensor lines(const LinesKernel& kernel, Inputs inputs, Parameters parameters, int64_t dim,
             std::optional<DType> dtype);

}  // namespace rush
