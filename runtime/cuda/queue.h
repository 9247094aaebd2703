// How work reaches a card.
#pragma once

#include "core/tensor.h"
#include "cuda/card.h"
#include "cuda/kernels/job.h"

namespace rush::cuda {

constexpr int kThreads = 256;

inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

struct Grid {
  // A thread for each of `count` things.
  static Grid covering(int64_t count);

  int64_t blocks;
  int threads = kThreads;
  int64_t rows = 1;  // Of blocks.
};

// Stands for any pointer in a kernel's argument.
struct Pointer {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(address);
  }
  uintptr_t address;
};

// The stream that this call's work on one card goes to.
class Queue {
 public:
  explicit Queue(Stream& stream) : stream(stream), card(stream.card) {}

  explicit Queue(Device device) : Queue(Card::of(device).current_stream()) {}

  // The one way from a tensor to a kernel. Throws unless the tensor is on this card.
  uintptr_t address_of(const rush_tensor& tensor) const;
  // Null for an absent tensor.
  Pointer at(const Tensor& tensor, int64_t index = 0) const {
    return {tensor ? address_of(*tensor) + index * item_size(tensor->dtype) : 0};
  }

  // Flushes this thread's deferred work, so that driver calls in the guard's scope follow it.
  ContextGuard activate() const;
  void wait() const;

  template <class Work>
  void launch(const Kernel& kernel, Grid grid, const Work& work, uint64_t variant = 0) const {
    if (grid.blocks > 0) launch(card.function(kernel, variant), grid, &work, sizeof work);
  }
  void launch(CUfunc_st* function, Grid grid, const void* work, size_t size) const;

  Stream& stream;
  Card& card;
};

// What kernels refused. Reading it waits for them, so that an error comes from the op that made it.
class Report {
 public:
  explicit Report(const Queue& queue);
  ~Report();
  Report(const Report&) = delete;

  Status* slot() const { return status_; }
  const Status& read() const {
    queue_.wait();
    return *status_;
  }

 private:
  const Queue queue_;
  Status* const status_;
};

}  // namespace rush::cuda
