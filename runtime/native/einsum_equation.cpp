#include "native/einsum_equation.h"

#include <algorithm>

namespace rush::native {
namespace {

std::string describe_label(int64_t label) {
  if (label >= kLetters) return "the ellipsis";
  return std::string("subscript ") + char(label < 26 ? 'A' + label : 'a' + label - 26);
}

// The subscripts of one operand, or of the output.
struct Term {
  explicit Term(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (c >= 'A' && c <= 'Z') {
        letters.push_back(c - 'A');
      } else if (c >= 'a' && c <= 'z') {
        letters.push_back(c - 'a' + 26);
      } else if (text.substr(at, 3) == "..." && !ellipsis) {
        ellipsis = letters.size();
        at += 2;
      } else if (c != ' ') {
        fail(RUSH_RUNTIME_ERROR,
             "subscripts must be in [a-zA-Z], with at most one ellipsis, but got '", text, "'");
      }
    }
  }

  Ints labels(int64_t ellipsis_rank) const {
    if (!ellipsis) return letters;
    Ints all(letters.data(), *ellipsis);
    for (int64_t d = ellipsis_rank - 1; d >= 0; --d) all.push_back(kLetters + d);
    all.append(letters.data() + *ellipsis, letters.size() - *ellipsis);
    return all;
  }

  Ints letters;
  std::optional<int64_t> ellipsis;  // How many letters come before it.
};

}  // namespace

Equation::Equation(std::string_view text, const Tensors& operands) {
  if (operands.empty()) fail(RUSH_RUNTIME_ERROR, "must provide at least one operand");
  const size_t arrow = text.find("->");
  std::string_view rest = text.substr(0, arrow);
  if (const int64_t terms = std::ranges::count(rest, ',') + 1; terms != operands.size()) {
    fail(RUSH_RUNTIME_ERROR, "the equation '", text, "' has ", terms, " operands, but ",
         operands.size(), " were provided");
  }

  sizes.fill(1);
  std::array<int64_t, kLabels> uses{};
  int64_t ellipsis_rank = 0;
  inputs.reserve(operands.size());
  for (const Tensor& operand : operands) {
    const size_t length = std::min(rest.find(','), rest.size());
    const Term term(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
    const int64_t unnamed = operand->rank() - term.letters.size();
    if (term.ellipsis ? unnamed < 0 : unnamed != 0) {
      fail(RUSH_RUNTIME_ERROR, "operand ", inputs.size(), " has ", term.letters.size(),
           " subscripts, but its shape is ", operand->sizes);
    }
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    const Ints labels = term.labels(unnamed);
    for (int64_t d = 0; d < labels.size(); ++d) {
      const int64_t label = labels[d], size = operand->sizes[d];
      const int64_t first = std::ranges::find(labels, label) - labels.begin();
      if (operand->sizes[first] != size) {
        fail(RUSH_RUNTIME_ERROR, describe_label(label), " is repeated for operand ", inputs.size(),
             ", but the sizes don't match: ", size, " and ", operand->sizes[first]);
      }
      if (size != 1 && sizes[label] != 1 && size != sizes[label]) {
        fail(RUSH_RUNTIME_ERROR, describe_label(label), " has size ", size, " for operand ",
             inputs.size(), ", which does not broadcast with the earlier size ", sizes[label]);
      }
      if (size != 1) sizes[label] = size;
      ++uses[label];
    }
    inputs.push_back(labels);
  }

  if (arrow == text.npos) {
    output = Term("...").labels(ellipsis_rank);
    for (int64_t label = 0; label < kLetters; ++label) {
      if (uses[label] == 1) output.push_back(label);
    }
    return;
  }
  output = Term(text.substr(arrow + 2)).labels(ellipsis_rank);
  for (int64_t label : output) {
    if (std::exchange(uses[label], 0) == 0) {
      fail(RUSH_RUNTIME_ERROR, describe_label(label),
           " of the output is repeated, or is in no operand");
    }
  }
}

}  // namespace rush::native
