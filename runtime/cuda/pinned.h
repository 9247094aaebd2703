// Page-locked host memory, which every card can reach. Locking is slow, so blocks are kept.
#pragma once

#include "cuda/card.h"

namespace rush::cuda {

void* allocate_pinned(int64_t bytes, const Card& card);
void free_pinned(void* memory) noexcept;
// Keeps a block from being reused until the stream has done the work that it has now.
void hold_pinned(uintptr_t address, Stream& stream);
void empty_pinned_cache();

}  // namespace rush::cuda
