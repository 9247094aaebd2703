// The runtime's one thread pool.
#pragma once

#include <cstdint>

namespace rush {

int thread_count();
void set_thread_count(int count);

using RangeTask = void (*)(void* state, int64_t begin, int64_t end);
void run_in_parallel(int64_t count, int64_t grain, RangeTask task, void* state);

// Calls body(begin, end) on ranges that cover [0, count) and start at multiples of `grain`, the
// least work that is worth a thread. Results must not depend on how the ranges fall. The first
// exception is rethrown here. Nested and concurrent calls are safe.
template <class Body>
void parallel_for(int64_t count, int64_t grain, Body body) {
  if (count <= grain) {
    if (count > 0) body(int64_t{0}, count);
    return;
  }
  run_in_parallel(
      count, grain,
      [](void* state, int64_t begin, int64_t end) { (*static_cast<Body*>(state))(begin, end); },
      &body);
}

}  // namespace rush
