// A child process has only the thread that forked, so it must inherit no lock of the others'.
#pragma once

#include <memory>

#ifndef RUSH_NO_THREADS
#include <pthread.h>
#endif

namespace rush {

// Makes each fork wait for the mutex. Call it once for each `Owner`, on first use: a fork takes the
// latest first, and so takes the allocator's lock, which the holder may yet need, after this one.
template <class Owner, class Mutex>
void held_across_forks([[maybe_unused]] Mutex& mutex) {
#ifndef RUSH_NO_THREADS
  static Mutex* const held = &mutex;
  pthread_atfork([] { held->lock(); }, [] { held->unlock(); }, [] { std::construct_at(held); });
#endif
}

}  // namespace rush
