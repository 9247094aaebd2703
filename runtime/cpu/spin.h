// Waiting for another thread when the wait is expected to be far shorter than a system call.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace rush {

inline void spin_once() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

// Returns false if `ready` is still false after `patience`.
template <class Ready>
bool spin_for(std::chrono::microseconds patience, Ready ready) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point deadline{};;) {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
      spin_once();
    }
    if (deadline == Clock::time_point{}) deadline = Clock::now() + patience;
    if (Clock::now() >= deadline) return false;
  }
}

// Gives up the core if the wait drags on, since the awaited thread may need it.
template <class Ready>
void wait_until(Ready ready) {
  using namespace std::chrono_literals;
  if (spin_for(50us, ready)) return;
  for (int i = 0; i < 200; ++i) {
    std::this_thread::yield();
    if (spin_for(5us, ready)) return;
  }
  while (!ready()) std::this_thread::sleep_for(50us);
}

class SpinLock {
 public:
#ifdef RUSH_NO_THREADS
  void lock() {}
  void unlock() {}
#else
  void lock() {
    if (!try_lock()) [[unlikely]]
      wait_until([this] { return !held_.load(std::memory_order_relaxed) && try_lock(); });
  }
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
#endif
};

}  // namespace rush
