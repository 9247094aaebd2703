#include "cuda/autograd_streams.h"

#include <set>

#include "core/context.h"
#include "cuda/card.h"

namespace rush::cuda {
namespace {

std::mutex streams_mutex;

// The streams that have recorded a node, and the default stream of each one's device.
std::set<Stream*>& get_streams() {
  static auto& streams = *new std::set<Stream*>;
  return streams;
}

void wait_for_stream(Stream& waiter, Stream& producer) {
  const ContextGuard guard(waiter.card.context);
  Event(producer).hold_back(waiter.handle);
}

void for_each_other_stream(auto callback) {
  note_autograd_stream();
  const std::lock_guard lock(streams_mutex);
  for (Stream* other : get_streams()) {
    if (Stream& current = other->card.current_stream(); &current != other)
      callback(current, *other);
  }
}

}  // namespace

void note_autograd_stream() {
  thread_local const Stream* last_noted = nullptr;
  auto* stream = static_cast<Stream*>(calling_stream);
  if (!stream || stream == last_noted) return;
  const std::lock_guard lock(streams_mutex);
  get_streams().insert({stream, &stream->card.default_stream()});
  last_noted = stream;
}

void begin_backward() { for_each_other_stream(wait_for_stream); }

void end_backward() {
  for_each_other_stream([](Stream& current, Stream& other) { wait_for_stream(other, current); });
}

}  // namespace rush::cuda
