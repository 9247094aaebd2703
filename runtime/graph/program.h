// A model's graph, as steps that read and fill numbered slots.
#pragma once

#include <memory>

#include "dispatch/table.h"
#include "graph/archive.h"
#include "graph/autocast.h"
#include "graph/numbers.h"

namespace rush::graph {

using Slot = int32_t;
constexpr Slot kNoSlot = -1;

// A slot, a constant, or a list of operands. With none of these, the argument's default.
struct Operand {
  Slot slot = kNoSlot;
  Value constant = {};
  std::vector<Operand> items = {};
};

struct Step;

struct Graph {
  Slot slot_count = 0;
  std::vector<Slot> inputs;
  std::vector<Step> steps;
  std::vector<Operand> outputs;
};

struct Step {
  enum Kind : int8_t {
    kOp,
    kNumber,
    kBranch,  // The first argument chooses a graph, and the rest are its inputs.
    kLayOut,  // Makes a tensor contiguous.
    kPack,    // Lays out a constant weight for kProduct.
    // An op whose arguments are followed by its input, packed weight and bias, and then by
    // a convolution's stride, padding and dilation.
    kProduct
  };

  Kind kind = kOp;
  std::string name = {};  // For messages.
  const rush_op* op = nullptr;
  const NumberFunction* function = nullptr;
  std::vector<Graph> branches = {};  // For true, then false.
  std::vector<Operand> arguments = {};
  std::vector<Slot> results = {};
  bool is_untracked = false;
  std::vector<AutocastRule> autocast = {};
  int64_t result_rank = -1;            // Of the first result, or -1 if the file does not give it.
  std::vector<Ints> fixed_sizes = {};  // If not empty, the sizes that each result must have.
  bool has_own_version = false;        // The result is its argument's `.data`.
  std::vector<Slot> last_uses = {};
};

// The graph's inputs are the archive's state, then the user's.
Graph read_graph(const Archive& archive, std::vector<std::string>& unsupported);

// Null if the argument is not a constant. A list of floats becomes a float64 vector.
Value read_constant(const Field& argument);
// Whether an input or output spec stands for something that the caller passes or receives.
bool is_users(const Field& spec);

// Calls visit(slot), with a reference if the operands can be changed.
void each_slot(auto& operands, auto&& visit) {
  for (auto& operand : operands) {
    if (operand.slot != kNoSlot) visit(operand.slot);
    each_slot(operand.items, visit);
  }
}

// The registry's op such as `_exported.sym_size_int`, for a group and "sym_size.int". May be null.
const rush_op* find_variant(std::string_view group, std::string name);
// Whether the op writes to an argument.
bool is_mutating(const rush_op& op);
// Null if the op has no such argument.
const Operand* argument_of(const Step& step, std::string_view name);

}  // namespace rush::graph
