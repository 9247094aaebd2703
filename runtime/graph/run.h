// Runs a graph's steps in order.
#pragma once

#include "graph/program.h"

namespace rush::graph {

std::vector<Value> run(const Context& context, const Graph& graph, std::vector<Value> inputs);

}  // namespace rush::graph
