// How a graph is run: as it is where gradients are wanted, and otherwise rewritten for speed.
#pragma once

#include "graph/program.h"

namespace rush::graph {

struct Plan {
  // `graph` takes `state_count` parameters, buffers and constants first.
  Plan(Graph graph, size_t state_count);

  Graph plain;
  // `setup` takes the state alone. `fast` takes what `plain` does, and then the outputs of `setup`.
  Graph setup, fast;
  std::vector<bool> is_prepared;  // Whether `setup` reads each tensor of the state.
  bool writes_state = false;
};

}  // namespace rush::graph
