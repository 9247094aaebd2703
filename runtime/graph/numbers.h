// Python's arithmetic, which a graph and its guards do on sizes.
#pragma once

#include <span>
#include <string_view>

#include "core/scalar.h"

namespace rush::graph {

struct NumberFunction {
  std::string_view name;
  size_t arity;
  Scalar (*apply)(const Scalar* operands);
};

// By the last part of a name such as "_operator.floordiv" or "torch.sym_max". Null if unknown.
const NumberFunction* find_number_function(std::string_view name);

}  // namespace rush::graph
