// Tells the thread's tracer, if it has one, about what is not an op.
#pragma once

#include "support.h"

namespace rush::python {

// Null unless this thread is inside jit.trace.
extern constinit thread_local rush_tracer* current_tracer;

inline void record_sizes_read(rush_tensor* tensor) {
  if (current_tracer) [[unlikely]]
    check(rush_tracer_record_sizes(current_tracer, tensor));
}

inline void record_detach(rush_tensor* tensor, rush_tensor* result) {
  if (current_tracer) [[unlikely]]
    check(rush_tracer_record_detach(current_tracer, tensor, result));
}

// A trace holds a tensor that no op made as a constant. Each run needs a copy that it may write to.
inline Handle copy_if_tracing(Handle tensor) {
  if (!current_tracer) return tensor;
  return produce(rush_clone, &context, tensor.get(), RUSH_MEMORY_FORMAT_NONE);
}

// For Python code that a backward pass would call, which a graph cannot hold. The rest of the
// traced function runs unrecorded, and the trace gives no graph.
void abandon_trace();

void add_tracing(PyObject* module);

}  // namespace rush::python
