// Fusion on a card. While a thread has a Chain its pointwise kernels wait, until any other work
// reaches a card, and then run as one kernel. A result that nothing holds by then is never stored.
#pragma once

#include <utility>

#include "core/tensor.h"

namespace rush::cuda {

class Queue;
struct Call;

class Chain {
 public:
  Chain() {
    if (kHasCuda) begin();
  }
  // Work that still waits is dropped.
  ~Chain() {
    if (kHasCuda) end();
  }
  Chain(const Chain&) = delete;

  void finish() {
    if (kHasCuda) finish_current();
  }

  static void finish_current();
  // False if the call has to run at once.
  static bool defer(const Queue& queue, const Call& call, const rush_tensor& output);

 private:
  class Links;

  void begin();
  void end();

  Chain* outer_;
  Links* links_ = nullptr;
};

}  // namespace rush::cuda
