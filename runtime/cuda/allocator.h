// A card's memory. The driver's calls are slow, and freeing waits for the card, so segments are
// kept and cut into blocks. A block is reused only on the stream that it was made for, whose order
// makes that safe with no waiting.
#pragma once

#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "cuda/event.h"

namespace rush::cuda {

class Card;

struct MemoryUse {
  int64_t allocated, peak_allocated, reserved, peak_reserved;
};

class Allocator {
 public:
  explicit Allocator(Card& card);

  void* allocate(int64_t bytes, rush_cuda_stream& stream);
  void free(void* address) noexcept;
  // Once freed, the block is not reused until this stream has done the work that it has by then.
  void share_with(void* address, rush_cuda_stream& stream);
  void empty_cache();
  MemoryUse use();
  void reset_peaks();

 private:
  struct Block {
    rush_cuda_stream* stream;
    bool is_small;  // Small blocks have segments of their own, so that they split no large one.
    int64_t size;
    Address address;
    bool is_free = false;
    Block *before = nullptr, *after = nullptr;  // In its segment.
    std::vector<rush_cuda_stream*> sharers = {};
    std::vector<Event> awaited = {};
  };
  struct BestFit {
    bool operator()(const Block* a, const Block* b) const;
  };

  Block* take_free(const Block& wanted);
  Block* new_segment(const Block& wanted);
  void make_free(Block* block);
  void collect_shared(bool waits);
  void release_segments();

  Card& card_;
  const bool caches_;
  std::mutex mutex_;
  std::set<Block*, BestFit> free_;
  std::unordered_map<Address, Block*> live_;
  std::vector<Block*> awaiting_;
  MemoryUse use_{};
};

}  // namespace rush::cuda
