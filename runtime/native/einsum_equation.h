// Reads an einsum equation, and checks it against its operands.
#pragma once

#include <array>
#include <bitset>
#include <vector>

#include "core/tensor.h"

namespace rush::native {

// A label is a letter, from A to z, or else a dimension under the ellipsis, counted from its end.
constexpr int kLetters = 52, kLabels = kLetters + RUSH_MAX_RANK;
using LabelSet = std::bitset<kLabels>;

struct Equation {
  Equation(std::string_view text, const Tensors& operands);

  std::vector<Ints> inputs;  // A label for each dimension of each operand.
  Ints output;
  std::array<int64_t, kLabels> sizes;  // After broadcasting.
};

}  // namespace rush::native
