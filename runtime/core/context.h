// What an op knows of its call, beyond its arguments.
#pragma once

#include <atomic>

#include "core/device.h"

namespace rush {

using Generator = rush_generator;

// Whether any stream has been handed out. Until then, no call pays to note its own.
inline std::atomic<bool> has_streams{false};
// The stream of the call that this thread is in, for the code that is given no Context.
inline constinit thread_local void* calling_stream = nullptr;

struct Context : rush_context {
  Context() : rush_context{} {}
  explicit Context(const rush_context* given) : rush_context(given ? *given : rush_context{}) {
    enter();
  }

  // Call it again after a callback, which may have made calls of its own.
  void enter() const {
    if (kHasCuda && has_streams.load(std::memory_order_relaxed)) [[unlikely]]
      note_stream(stream);
  }

  // Whether ops join the graph.
  bool records() const { return !(no_grad | inference); }

  // For work that is part of one op: it is not recorded or observed, and its views have no base.
  Context inside_op() const {
    Context inner = *this;
    inner.no_grad = inner.is_inside_op = true;
    inner.observer = nullptr;
    return inner;
  }

  bool is_inside_op = false;

 private:
  [[gnu::noinline]] static void note_stream(void* given) { calling_stream = given; }
};

}  // namespace rush
