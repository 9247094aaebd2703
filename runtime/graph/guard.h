// A condition on the inputs' sizes that an export relied on. The file gives it as a Python
// expression, such as "L['x'].size()[0] % 8 == 0", which is parsed and never executed.
#pragma once

#include <map>
#include <vector>

#include "core/value.h"
#include "graph/numbers.h"

namespace rush::graph {

class Guard {
 public:
  // `sources` has each way to spell an input, with its place. Throws if the text is not understood.
  Guard(std::string_view text, const std::map<std::string, size_t>& sources);

  const std::string& text() const { return text_; }
  bool holds(std::span<const Value> inputs) const;

 private:
  class Parser;
  // In postfix order: a function, a fact about an input, or else a constant.
  struct Term {
    enum Fact : int8_t { kNothing, kValue, kSize, kStride, kOffset };
    const NumberFunction* function = nullptr;
    Scalar constant{};
    Fact fact = kNothing;
    size_t input = 0;
    int64_t dim = 0;
  };

  std::string text_;
  std::vector<Term> terms_;
};

}  // namespace rush::graph
