// Keeps code that reads or writes elements apart from the kernels that wait in a Chain.
#pragma once

#include <atomic>

namespace rush {

class Chain;

// In all threads. While it is zero, no op pays to look at its own thread's.
inline std::atomic<int> chain_count{0};
Chain*& this_threads_chain();

inline Chain* current_chain() {
  return chain_count.load(std::memory_order_relaxed) ? this_threads_chain() : nullptr;
}

// Finishes what waits, and lets nothing wait while it lives.
class Eagerly {
 public:
  Eagerly() : chain_(current_chain()) {
    if (chain_) [[unlikely]]
      pause();
  }
  ~Eagerly() {
    if (chain_) [[unlikely]]
      this_threads_chain() = chain_;
  }
  Eagerly(const Eagerly&) = delete;

 private:
  void pause();
  Chain* const chain_;
};

}  // namespace rush
