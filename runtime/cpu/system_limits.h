// The resources that the operating system lets this process use.
#pragma once

#include <cstdint>

namespace rush {

// Bounded by the affinity mask and the cgroup's CPU quota. At least 1.
int get_usable_core_count();
// Physical memory, bounded by the cgroup's limit.
uint64_t get_usable_memory_bytes();

}  // namespace rush
