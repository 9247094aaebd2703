// What runs when the gradient of one of a node's outputs is known.
#pragma once

#include "autograd/node.h"

namespace rush {

struct Hook {
  ~Hook() {
    if (destroy) destroy(user_data);
  }

  int64_t id = 0;
  int64_t output = 0;
  rush_hook function = nullptr;
  void* user_data = nullptr;
  rush_destructor destroy = nullptr;
  Ref<Node> sink;  // In place of a function: where a tensor that is not a leaf keeps its gradient.
};

int64_t add_hook(const Edge& edge, rush_hook function, void* user_data, rush_destructor destroy);
void remove_hook(int64_t id);
// Sends the gradient at `edge` to `sink` as well, and no longer that of the hook `replaced`.
int64_t add_retaining_hook(const Edge& edge, const Ref<Node>& sink, int64_t replaced);
// Lets the hooks replace the step's gradients, and then fills the sinks if `accumulates`.
void run_hooks(Node& node, Step& step, bool accumulates);
void forget_hooks(Node& node);

}  // namespace rush
