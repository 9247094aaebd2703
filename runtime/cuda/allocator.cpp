#include "cuda/allocator.h"

#include <algorithm>

#include "core/error.h"
#include "cuda/card.h"
#include "cuda/devices.h"

namespace rush::cuda {
namespace {

constexpr int64_t kMiB = 1 << 20, kGranule = 512, kLargestSmall = kMiB, kPage = 2 * kMiB;
// Middling blocks share a segment of this size.
constexpr int64_t kSharedSegment = 20 * kMiB;
constexpr int64_t kMostBytes = int64_t{1} << 60;

std::atomic<int64_t> live_on_all_cards{0};

int64_t round_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

int64_t live_bytes() { return live_on_all_cards.load(std::memory_order_relaxed); }

bool Allocator::BestFit::operator()(const Block* a, const Block* b) const {
  return std::tie(a->stream, a->is_small, a->size, a->address) <
         std::tie(b->stream, b->is_small, b->size, b->address);
}

// With no caching, a memory checker sees the bounds of each tensor.
Allocator::Allocator(Card& card)
    : card_(card), caches_(!std::getenv("RUSHLIGHT_CUDA_NO_CACHING")) {}

Allocator::Block* Allocator::take_free(const Block& wanted) {
  const auto found = free_.lower_bound(const_cast<Block*>(&wanted));
  if (found == free_.end()) return nullptr;
  Block* block = *found;
  if (block->stream != wanted.stream || block->is_small != wanted.is_small) return nullptr;
  free_.erase(found);
  block->is_free = false;
  return block;
}

Allocator::Block* Allocator::new_segment(const Block& wanted) {
  Block segment{wanted.stream, wanted.is_small, wanted.size, 0};
  if (caches_) {
    const bool is_middling = !wanted.is_small && wanted.size < kSharedSegment / 2;
    segment.size = is_middling ? kSharedSegment : round_up(wanted.size, kPage);
  }
  const ContextGuard guard(card_.context);
  int result = driver().cuMemAlloc(&segment.address, segment.size);
  if (result == kOutOfMemory) {
    release_segments();
    if (Block* block = take_free(wanted)) return block;
    result = driver().cuMemAlloc(&segment.address, segment.size = wanted.size);
  }
  if (result == kOutOfMemory) {
    size_t available = 0, total = 0;
    driver().cuMemGetInfo(&available, &total);
    fail(RUSH_OUT_OF_MEMORY_ERROR, card_.device, " is out of memory: ", wanted.size,
         " bytes are needed and ", available, " of its ", total, " are free; tensors hold ",
         use_.allocated, ", in segments of ", use_.reserved);
  }
  check(result);
  use_.peak_reserved = std::max(use_.peak_reserved, use_.reserved += segment.size);
  return new Block(std::move(segment));
}

void* Allocator::allocate(int64_t bytes, Stream& stream) {
  if (bytes == 0) return nullptr;
  // Atomic updates of narrow elements work on whole words.
  const int64_t size = round_up(std::min(bytes, kMostBytes), caches_ ? kGranule : 4);
  const Block wanted{&stream, size <= kLargestSmall, size, 0};
  const std::lock_guard lock(mutex_);
  if (!awaiting_.empty()) collect_shared(false);
  Block* block = take_free(wanted);
  if (!block) block = new_segment(wanted);
  if (block->size - size >= (block->is_small ? kGranule : kLargestSmall)) {
    auto* rest = new Block{&stream, block->is_small, block->size - size, block->address + size,
                           true,    block,           block->after};
    if (rest->after) rest->after->before = rest;
    block->after = rest;
    block->size = size;
    free_.insert(rest);
  }
  live_.emplace(block->address, block);
  live_on_all_cards += block->size;
  use_.peak_allocated = std::max(use_.peak_allocated, use_.allocated += block->size);
  return reinterpret_cast<void*>(block->address);
}

void Allocator::make_free(Block* block) {
  const auto absorb_next = [](Block* first) {
    const Block* second = first->after;
    first->size += second->size;
    first->after = second->after;
    if (first->after) first->after->before = first;
    delete second;
  };
  if (block->after && block->after->is_free) {
    free_.erase(block->after);
    absorb_next(block);
  }
  if (block->before && block->before->is_free) {
    block = block->before;
    free_.erase(block);
    absorb_next(block);
  }
  block->is_free = true;
  free_.insert(block);
}

void Allocator::free(void* address) noexcept try {
  if (!address) return;
  const std::lock_guard lock(mutex_);
  Block* block = live_.extract(reinterpret_cast<Address>(address)).mapped();
  use_.allocated -= block->size;
  live_on_all_cards -= block->size;
  for (Stream* sharer : std::exchange(block->sharers, {})) block->awaited.emplace_back(*sharer);
  block->awaited.empty() ? make_free(block) : awaiting_.push_back(block);
  if (!caches_) release_segments();
} catch (const std::exception&) {
  // The driver has shut down, or this is a forked process. Either way the block is of no more use.
}

void Allocator::share_with(void* address, Stream& stream) {
  const std::lock_guard lock(mutex_);
  const auto found = live_.find(reinterpret_cast<Address>(address));
  if (found == live_.end() || found->second->stream == &stream) return;
  std::vector<Stream*>& sharers = found->second->sharers;
  if (std::ranges::count(sharers, &stream) == 0) sharers.push_back(&stream);
}

void Allocator::collect_shared(bool waits) {
  for (size_t i = awaiting_.size(); i-- > 0;) {
    Block* block = awaiting_[i];
    if (waits) std::ranges::for_each(block->awaited, &Event::wait);
    if (!std::ranges::all_of(block->awaited, &Event::has_passed)) continue;
    awaiting_.erase(awaiting_.begin() + i);
    block->awaited.clear();
    make_free(block);
  }
}

void Allocator::release_segments() {
  const ContextGuard guard(card_.context);
  check(driver().cuCtxSynchronize());
  collect_shared(true);
  for (auto next = free_.begin(); next != free_.end();) {
    const Block* block = *next++;
    if (block->before || block->after) continue;
    check(driver().cuMemFree(block->address));
    use_.reserved -= block->size;
    free_.erase(std::prev(next));
    delete block;
  }
}

void Allocator::empty_cache() {
  const std::lock_guard lock(mutex_);
  release_segments();
}

MemoryUse Allocator::use() {
  const std::lock_guard lock(mutex_);
  return use_;
}

void Allocator::reset_peaks() {
  const std::lock_guard lock(mutex_);
  use_.peak_allocated = use_.allocated;
  use_.peak_reserved = use_.reserved;
}

}  // namespace rush::cuda
