#include "autograd/node.h"

#include "autograd/hooks.h"
#include "cuda/autograd_streams.h"

namespace {

// A node counts as live from when it takes its sequence number, which is never 0.
std::atomic<uint64_t> created_count{0}, destroyed_count{0};

}  // namespace

int64_t rush_get_live_node_count(void) {
  const uint64_t destroyed = destroyed_count.load(std::memory_order_relaxed);
  return created_count.load(std::memory_order_relaxed) - destroyed;
}

rush_node::~rush_node() {
  if (sequence != 0) destroyed_count.fetch_add(1, std::memory_order_relaxed);
  if (has_hooks) rush::forget_hooks(*this);
}

void rush_node::take_sequence_number() {
  sequence = created_count.fetch_add(1, std::memory_order_relaxed) + 1;
  if (rush::kHasCuda && rush::has_streams) rush::cuda::note_autograd_stream();
}

void retain(rush_node* node) { node->refs.add(); }

// Nodes that die with this one wait in a list, so that a long graph does not exhaust the stack.
void release(rush_node* node) {
  if (!node->refs.drop()) return;
  static thread_local rush_node** waiting = nullptr;
  if (waiting) {
    node->next_in_worklist = std::exchange(*waiting, node);
    return;
  }
  rush_node* dead = node;
  waiting = &dead;
  while (dead) delete std::exchange(dead, dead->next_in_worklist);
  waiting = nullptr;
}
