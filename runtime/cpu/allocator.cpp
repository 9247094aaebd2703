#include "cpu/allocator.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>

#include "core/error.h"
#include "cpu/spin.h"
#include "cpu/system_limits.h"

#ifdef __linux__
#include <sys/mman.h>
#endif
#ifndef RUSH_NO_THREADS
#include <pthread.h>
#endif

namespace rush {
namespace {

constexpr size_t kMiB = size_t{1} << 20;
constexpr size_t kAlignment = 64;
constexpr size_t kSmallestBlock = 256;
// Five 4096 x 4096 matrices of float64. It must be the size of a class.
constexpr size_t kCacheLimit = sizeof(void*) == 8 ? 640 * kMiB : 64 * kMiB;
// A request that finds no block trims the cache to twice the peak in use, but not below this.
constexpr size_t kCacheFloor = 32 * kMiB;
constexpr size_t kLargestRequest = SIZE_MAX / 2;

// AddressSanitizer sees an overrun or a stale pointer only in a block of its own, of the exact
// size.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

// Four classes to each doubling.
struct SizeClass {
  constexpr explicit SizeClass(size_t bytes) {
    size_t last = std::max(bytes, kSmallestBlock) - 1;
    int shift = std::bit_width(last) - 3;
    index = 4 * shift + static_cast<int>(last >> shift);
    // A block too large to cache gains nothing from a shared size.
    if (bytes > kCacheLimit) shift = 21;
    size = ((last >> shift) + 1) << shift;
  }
  int index;
  size_t size;
};

#ifdef __linux__

// Blocks of this size are mapped, so that releasing them is sure to return the memory.
constexpr size_t kSmallestMapping = kMiB / 4;
constexpr size_t kHugePage = 2 * kMiB;

void* system_allocate(size_t size) {
  if (size < kSmallestMapping) return std::aligned_alloc(kAlignment, size);
  const size_t slack = size >= kHugePage ? kHugePage : 0;
  void* mapping =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  if (slack == 0) return mapping;
  const size_t lead = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* block = static_cast<char*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(block + size, slack - lead);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

void system_free(void* block, size_t size) {
  if (size < kSmallestMapping) return std::free(block);
  munmap(block, size);
}

#else

void* system_allocate(size_t size) { return std::aligned_alloc(kAlignment, size); }
void system_free(void* block, size_t) { std::free(block); }

#endif

// Written over the start of a cached block, which is in two lists, each with its newest first.
struct Block {
  struct Links {
    Block* newer;
    Block* older;
  };
  Links in_class, in_cache;
  size_t size;
};

template <Block::Links Block::* kLinks>
struct BlockList {
  Block* newest = nullptr;
  Block* oldest = nullptr;

  void push(Block* block) {
    block->*kLinks = {nullptr, newest};
    (newest ? (newest->*kLinks).newer : oldest) = block;
    newest = block;
  }
  void remove(Block* block) {
    auto [newer, older] = block->*kLinks;
    (newer ? (newer->*kLinks).older : newest) = older;
    (older ? (older->*kLinks).newer : oldest) = newer;
  }
};

struct Cache {
  SpinLock lock;
  size_t live_bytes = 0, cached_bytes = 0, peak_live_bytes = 0;
  size_t limit = 0;  // Set by the first allocation.
  BlockList<&Block::in_cache> all;
  BlockList<&Block::in_class> classes[SizeClass(kLargestRequest).index + 1];

  void remove(Block* block, int index) {
    all.remove(block);
    classes[index].remove(block);
    cached_bytes -= block->size;
  }
};

// Has no destructor, since tensors may be released during exit.
constinit Cache cache;

#ifndef RUSH_NO_THREADS
[[maybe_unused]] const int fork_handler = pthread_atfork(
    [] { cache.lock.lock(); }, [] { cache.lock.unlock(); }, [] { cache.lock.unlock(); });
#endif

// Releases the oldest blocks, outside the lock.
void trim_cache(size_t bytes) {
  while (true) {
    std::unique_lock lock(cache.lock);
    if (cache.cached_bytes <= bytes) return;
    Block* block = cache.all.oldest;
    cache.remove(block, SizeClass(block->size).index);
    lock.unlock();
    system_free(block, block->size);
  }
}

[[noreturn]] void fail_allocation(uint64_t bytes) {
  fail(RUSH_OUT_OF_MEMORY_ERROR, "not enough memory to allocate ", std::to_string(bytes), " bytes");
}

[[gnu::noinline]] void* allocate_fresh(size_t bytes, size_t size) {
  static const uint64_t usable_bytes = get_usable_memory_bytes();
  void* memory = system_allocate(size);
  if (memory == nullptr) {
    empty_host_cache();
    memory = system_allocate(size);
    if (memory == nullptr) fail_allocation(bytes);
  }
  std::unique_lock lock(cache.lock);
  cache.limit = std::min<uint64_t>(kCacheLimit, usable_bytes / 8);
  cache.live_bytes += size;
  cache.peak_live_bytes = std::max(cache.peak_live_bytes, cache.live_bytes);
  // The kernel kills a process at its limit with no failed allocation, so the cache yields early.
  const uint64_t headroom =
      usable_bytes / 2 - std::min<uint64_t>(usable_bytes / 2, cache.live_bytes);
  const size_t useful_bytes = std::max(kCacheFloor, 2 * cache.peak_live_bytes);
  lock.unlock();
  trim_cache(std::min<uint64_t>(useful_bytes, headroom));
  return memory;
}

}  // namespace

void* allocate_host(uint64_t bytes) {
  if (bytes > kLargestRequest) fail_allocation(bytes);
  if constexpr (kIsSanitized) {
    void* memory;
    if (posix_memalign(&memory, kAlignment, bytes) != 0) fail_allocation(bytes);
    std::lock_guard lock(cache.lock);
    cache.live_bytes += bytes;
    return memory;
  }
  const SizeClass size_class(bytes);
  {
    std::lock_guard lock(cache.lock);
    Block* block = cache.classes[size_class.index].newest;
    if (block != nullptr) {
      cache.remove(block, size_class.index);
      cache.live_bytes += size_class.size;
      return block;
    }
  }
  return allocate_fresh(bytes, size_class.size);
}

void free_host(void* memory, size_t bytes) noexcept {
  if (memory == nullptr) return;
  const SizeClass size_class(bytes);
  std::unique_lock lock(cache.lock);
  if constexpr (kIsSanitized) {
    cache.live_bytes -= bytes;
    return std::free(memory);
  }
  cache.live_bytes -= size_class.size;
  const size_t limit = cache.limit;
  if (size_class.size > limit) [[unlikely]] {
    lock.unlock();
    return system_free(memory, size_class.size);
  }
  auto* block = static_cast<Block*>(memory);
  block->size = size_class.size;
  cache.all.push(block);
  cache.classes[size_class.index].push(block);
  cache.cached_bytes += size_class.size;
  if (cache.cached_bytes > limit) [[unlikely]] {
    lock.unlock();
    trim_cache(limit);
  }
}

rush_memory_stats host_memory_stats() {
  std::lock_guard lock(cache.lock);
  return {static_cast<int64_t>(cache.live_bytes), static_cast<int64_t>(cache.cached_bytes)};
}

void empty_host_cache() { trim_cache(0); }

}  // namespace rush
