#include "cuda/queue.h"

#include <algorithm>

#include "cuda/chain.h"
#include "cuda/pinned.h"

namespace rush::cuda {

Grid Grid::covering(int64_t count) {
  return {divide_up(count, kThreads), int(std::min<int64_t>(kThreads, divide_up(count, 32) * 32))};
}

uintptr_t Queue::address_of(const rush_tensor& tensor) const {
  if (tensor.device != card.device) fail_mixed_devices(card.device, tensor.device);
  // A misaligned access would end all use of the card.
  if (tensor.address() & (item_size(tensor.dtype) - 1)) {
    fail(RUSH_RUNTIME_ERROR, "a tensor's memory is not aligned for ", tensor.dtype);
  }
  return tensor.address();
}

ContextGuard Queue::activate() const {
  Chain::finish_current();
  return ContextGuard(card.context);
}

void Queue::wait() const {
  const ContextGuard guard = activate();
  check(driver().cuStreamSynchronize(stream.handle));
}

void Queue::launch(CUfunc_st* function, Grid grid, const void* work, size_t size) const {
  if (grid.blocks > INT32_MAX) fail(RUSH_RUNTIME_ERROR, "there are too many elements for a kernel");
  void* arguments[] = {reinterpret_cast<void*>(kArgumentsPointer), const_cast<void*>(work),
                       reinterpret_cast<void*>(kArgumentsSize), &size, nullptr};
  const ContextGuard guard = activate();
  check(driver().cuLaunchKernel(function, grid.blocks, grid.rows, 1, grid.threads, 1, 1, 0,
                                stream.handle, nullptr, arguments));
}

Report::Report(const Queue& queue)
    : queue_(queue), status_(new (allocate_pinned(sizeof(Status), queue.card)) Status{}) {}

Report::~Report() { free_pinned(status_); }

}  // namespace rush::cuda
