// The outputs of a plan's setup graph: folded constants and packed weights.
#pragma once

#include <memory>

#include "graph/plan.h"

namespace rush::graph {

class ConstantCache {
 public:
  ConstantCache(const Context& context, const Plan& plan, std::span<const NamedTensor> state);
  ~ConstantCache();

  // Whether each tensor that the values were computed from is unchanged.
  bool is_current(std::span<const NamedTensor> state) const;
  // Also orders the calling stream's later work after the computation of the values.
  std::span<const Value> acquire_values() const;

 private:
  struct WeightVersion {
    size_t state_index;
    Tensor view;  // An alias, which keeps the weight's storage and geometry.
    int64_t write_count;
  };
  struct StreamOrder;

  std::vector<WeightVersion> versions_;
  std::vector<Value> values_;
  std::vector<StreamOrder> stream_orders_;
};

}  // namespace rush::graph
