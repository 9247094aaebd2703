// Host memory for tensors: a bounded cache of freed blocks, with huge pages for large ones.
#pragma once

#include <cstddef>
#include <cstdint>

#include "abi/rushlight_core.h"

namespace rush {

// Aligned to 64 bytes. Throws an out-of-memory Error.
void* allocate_host(uint64_t bytes);
// `bytes` is the size that was asked for.
void free_host(void* memory, size_t bytes) noexcept;

rush_memory_stats host_memory_stats();
void empty_host_cache();

// Working memory for the length of a scope.
class Scratch {
 public:
  explicit Scratch(uint64_t bytes) : memory_(allocate_host(bytes)), bytes_(bytes) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { free_host(memory_, bytes_); }

  template <class T = char>
  T* get() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_;
  size_t bytes_;
};

}  // namespace rush
