// A block's threads, as coroutines. Each warp runs as far ahead of the others as the barriers let
// it, so a missing one shows. RUSHLIGHT_DOUBLE_BACKWARDS reverses the order of blocks and threads.
#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>

Index threadIdx, blockIdx, blockDim, gridDim;
unsigned long long emulated_variant;

namespace {

constexpr unsigned kWarp = 32, kMostThreads = 1024, kStackBytes = 128 << 10;

enum class State { ready, at_barrier, at_shuffle, done };

struct Thread {
  jmp_buf place;
  bool has_started;
  State state;
  unsigned offered, received;
  int lane;
} threads[kMostThreads];

jmp_buf scheduler;
void (*running_kernel)(const void*);
const void* running_argument;
const char* fault;

void pause(State state) {
  Thread& own = threads[threadIdx.x];
  own.state = state;
  if (!_setjmp(own.place)) _longjmp(scheduler, 1);
}

void serve() {
  for (;;) running_kernel(running_argument), pause(State::done);
}

[[gnu::noinline]] void resume(unsigned number) {
  threadIdx = {number, 0, 0};
  if (_setjmp(scheduler)) return;
  if (threads[number].has_started) _longjmp(threads[number].place, 1);
  threads[number].has_started = true;
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {std::malloc(kStackBytes), 0, kStackBytes};
  makecontext(&start, serve, 0);
  setcontext(&start);
}

unsigned in_order(unsigned step, unsigned count) {
  static const bool is_backwards = std::getenv("RUSHLIGHT_DOUBLE_BACKWARDS");
  return is_backwards ? count - 1 - step : step;
}

void run_warp(unsigned first, unsigned count) {
  Thread* warp = threads + first;
  for (;;) {
    unsigned shuffling = 0;
    for (unsigned step = 0; step < count; ++step) {
      const unsigned lane = in_order(step, count);
      if (warp[lane].state == State::ready) resume(first + lane);
      shuffling += warp[lane].state == State::at_shuffle;
    }
    if (shuffling == 0) return;
    if (shuffling != kWarp) return void(fault = "only part of a warp reached a shuffle");
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      warp[lane].received = warp[warp[lane].lane % kWarp].offered;
      warp[lane].state = State::ready;
    }
  }
}

void run_block(unsigned count) {
  const unsigned warps = (count + kWarp - 1) / kWarp;
  while (!fault) {
    for (unsigned i = 0; i < count; ++i) threads[i].state = State::ready;
    for (unsigned step = 0; step < warps; ++step) {
      const unsigned first = in_order(step, warps) * kWarp;
      run_warp(first, std::min(kWarp, count - first));
    }
    const unsigned done =
        std::count_if(threads, threads + count, [](Thread& t) { return t.state == State::done; });
    if (done == count) return;
    if (done > 0 && !fault) fault = "only part of a block reached a barrier";
  }
}

}  // namespace

void emulated_barrier() { pause(State::at_barrier); }

unsigned emulated_shuffle(unsigned mask, unsigned value, int lane) {
  if (mask != ~0u) fault = "a shuffle of part of a warp is not emulated";
  Thread& own = threads[threadIdx.x];
  own.offered = value, own.lane = lane;
  pause(State::at_shuffle);
  return own.received;
}

const char* emulate(void (*kernel)(const void*), const void* argument, Index grid, unsigned count) {
  running_kernel = kernel, running_argument = argument;
  gridDim = grid, blockDim = {count, 1, 1};
  const unsigned blocks = grid.x * grid.y * grid.z;
  for (unsigned step = 0; step < blocks && !fault; ++step) {
    const unsigned block = in_order(step, blocks);
    blockIdx = {block % grid.x, block / grid.x % grid.y, block / grid.x / grid.y};
    run_block(count);
  }
  return fault;
}
