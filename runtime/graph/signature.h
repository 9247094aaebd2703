// What a model takes and gives: the nesting of its inputs and outputs, and their dtypes and shapes.
#pragma once

#include "graph/document.h"
#include "graph/guard.h"

namespace rush::graph {

// How values nest. A class that is not one of Python's own is a dict if its fields have names.
struct Tree {
  rush_value_kind kind = RUSH_VALUE_NONE;  // None for a leaf.
  std::vector<Value> keys;
  std::vector<Tree> children;
};

class Signature {
 public:
  // Adds what it cannot check to `unsupported`.
  Signature(const Field& program, std::vector<std::string>& unsupported);

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  // The leaves of the inputs, in the graph's order. Throws unless they suit the model.
  std::vector<Value> flatten(std::span<const Value> positional, const rush_value* named) const;
  Value nest(std::span<const Value> outputs) const;
  // That of the first floating-point input, if there is one.
  std::optional<DType> find_floating_dtype() const;
  // A line for each input and output.
  std::string describe() const;

 private:
  struct Dimension {
    int64_t least, most;
    std::string symbol;
    int64_t factor = 1,
            offset = 0;  // The size is factor * symbol + offset, within the bounds.  // Dimensions
                         // with one symbol are equal. Empty for a fixed size.
  };
  struct Leaf {
    std::string path;
    Value constant = {};              // The only value that it can have.
    std::optional<DType> dtype = {};  // If it is a tensor.
    std::vector<Dimension> shape = {};
  };

  static void read_leaf(Leaf& leaf, const Field& argument, const Field& program);
  static std::string describe(const Leaf& leaf);
  void check(std::span<const Value> inputs) const;

  std::vector<std::string> names_;
  std::vector<Tree> arguments_;
  Tree result_;
  std::vector<Leaf> inputs_, outputs_;
  std::vector<Guard> guards_;
};

}  // namespace rush::graph
