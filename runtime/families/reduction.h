// Ops that fold the elements along some dimensions into one.
#pragma once

#include "core/target.h"
#include "families/kernel.h"

namespace rush {

struct ReductionKernel {
  KernelRules rules;
  const rush_reduction_table* tables[RUSH_ISA_COUNT];
  bool needs_elements;
  bool picks;  // It gives one of the elements, and its place.
};

struct ReductionOptions {
  std::optional<Ints> dims;  // Absent or empty for all.
  bool keepdim;
  std::optional<DType> dtype;
};

// The inputs broadcast to `shape`. The outputs are contiguous and not empty.
struct ReductionJob {
  const ReductionKernel& kernel;
  const Invocation& invocation;
  Inputs inputs;
  const Ints& shape;
  uint64_t reduced;  // A bit for each dimension.
  const rush_tensor& values;
  const rush_tensor* places;
};

// The dtype that an op with a `dtype` argument is asked to work in, by that or by its target.
std::optional<DType> chosen_dtype(std::optional<DType> dtype, Target out);
// Settles the dtypes of a reduction or a scan, whose first input is cast to `dtype` if it is given.
Invocation invoke_in(std::optional<DType> dtype, const KernelRules& rules, InputList& inputs,
                     Parameters parameters);

inline std::optional<Ints> as_dims(int64_t dim) { return Ints{dim}; }
inline std::optional<Ints> as_dims(const std::optional<int64_t>& dim) {
  return dim ? as_dims(*dim) : std::nullopt;
}

// The values, and then their places if the kernel picks.
Tensors reduction(const ReductionKernel& kernel, Inputs inputs, Parameters parameters,
                  const ReductionOptions& options);

}  // namespace rush
