#include "cuda/pinned.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>

#include "core/geometry.h"
#include "cuda/devices.h"

namespace rush::cuda {
namespace {

constexpr uint64_t kSmallestBlock = 4096;

struct Block {
  bool is_idle() {
    std::erase_if(awaited, std::mem_fn(&Event::has_passed));
    return awaited.empty();
  }

  void* memory;
  uint64_t size;
  CUctx_st* context;
  std::vector<Event> awaited;
};

struct Pool {
  Block* holding(uintptr_t address) {
    auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) return nullptr;
    auto& [start, block] = *--after;
    return address < start + block.size ? &block : nullptr;
  }

  std::mutex mutex;
  std::map<uintptr_t, Block> blocks;
  std::multimap<uint64_t, Block*> free;  // By size.
};

Pool& pool() {
  static Pool& instance = *new Pool;
  return instance;
}

}  // namespace

void* allocate_pinned(int64_t bytes, const Card& card) {
  const uint64_t size = std::bit_ceil(std::max<uint64_t>(bytes, kSmallestBlock));
  const std::lock_guard lock(pool().mutex);
  for (auto [next, end] = pool().free.equal_range(size); next != end; ++next) {
    if (next->second->is_idle()) return pool().free.extract(next).mapped()->memory;
  }
  void* memory;
  const ContextGuard guard(card.context);
  check(driver().cuMemHostAlloc(&memory, size, kPortableHostMemory));
  pool().blocks[reinterpret_cast<uintptr_t>(memory)] = {memory, size, card.context, {}};
  return memory;
}

void free_pinned(void* memory) noexcept {
  const std::lock_guard lock(pool().mutex);
  Block* block = pool().holding(reinterpret_cast<uintptr_t>(memory));
  pool().free.emplace(block->size, block);
}

void hold_pinned(uintptr_t address, Stream& stream) {
  const std::lock_guard lock(pool().mutex);
  Block* block = pool().holding(address);
  block->is_idle();
  block->awaited.emplace_back(stream);
}

void empty_pinned_cache() {
  const std::lock_guard lock(pool().mutex);
  while (!pool().free.empty()) {
    const Block& block = *pool().free.extract(pool().free.begin()).mapped();
    std::ranges::for_each(block.awaited, &Event::wait);
    const ContextGuard guard(block.context);
    check(driver().cuMemFreeHost(block.memory));
    pool().blocks.erase(reinterpret_cast<uintptr_t>(block.memory));
  }
}

Tensor empty_pinned(const Ints& sizes, const Ints& strides, DType dtype) {
  const int64_t bytes = checked_bytes(checked_span(sizes, strides), dtype);
  void* memory = allocate_pinned(bytes, Card::of({RUSH_CUDA, -1}));
  return tensor_on(foreign_storage(memory, bytes, {}, memory, free_pinned), dtype, sizes, strides,
                   0);
}

bool is_pinned(const rush_tensor& tensor) {
  const std::lock_guard lock(pool().mutex);
  return !is_card(tensor.device) &&
         pool().holding(reinterpret_cast<uintptr_t>(tensor.storage->data));
}

}  // namespace rush::cuda
