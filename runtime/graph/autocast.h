// PyTorch's autocast rules, which an export leaves to be applied when it runs.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/value.h"

namespace rush::graph {

// Converts an op's floating-point arguments on one type of device, other than float64 ones.
struct AutocastRule {
  int8_t device_type;
  std::optional<DType> dtype;  // Empty for the widest dtype among those arguments.
};

// Empty if the op keeps its arguments' dtypes in a region with that device type and dtype.
std::optional<AutocastRule> find_autocast_rule(std::string_view op_name, int8_t device_type,
                                               DType region_dtype);
// Whether the op is a matrix product, a convolution, or made of those.
bool is_lower_precision_op(std::string_view op_name);
void apply_autocast(const Context& context, const AutocastRule& rule, std::span<Value> arguments);

}  // namespace rush::graph
