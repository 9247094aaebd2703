// How the threads that share a line fold and scan it: by shuffles within a warp, and through shared
// memory beyond. Every thread of a block must make each call, even one that has no line.
#pragma once

#include "cuda/kernels/packs.h"

namespace rush::cuda {

constexpr int kWarp = 32;

// The value that another lane of the warp has.
template <class T>
RUSH_INLINE T from_lane(T value, int lane) {
  struct Words {
    uint32_t each[(sizeof(T) + 3) / 4];
  };
  Words words = same_bits<Words>(value);
#pragma unroll
  for (uint32_t& word : words.each) word = __shfl_sync(0xffffffff, word, lane);
  return same_bits<T>(words);
}

struct Team {
  RUSH_METHOD explicit Team(int size)
      : size(size),
        per_block(blockDim.x / size),
        pitch(variant_has(kIsAcross) ? per_block : 1),
        reach(pitch * size),
        number(variant_has(kIsAcross) ? threadIdx.x % per_block : threadIdx.x / size),
        member(variant_has(kIsAcross) ? threadIdx.x / per_block : threadIdx.x % size) {}

  // Gives each member the total of all their values.
  template <class T, class Join>
  RUSH_METHOD T fold(T value, Join join) const {
    if (size == 1) return value;
    const int lane = threadIdx.x % kWarp;
#pragma unroll 1
    for (int gap = pitch; gap < least(reach, +kWarp); gap *= 2) {
      const T other = from_lane(value, lane ^ gap);
      value = join(lane & gap ? other : value, lane & gap ? value : other);
    }
    if (reach <= kWarp) return value;
    const int group = greatest(pitch, +kWarp);
    const T* totals = share(value) + (threadIdx.x & -reach) + (threadIdx.x & (group - 1));
    value = totals[0];
#pragma unroll 1
    for (int at = group; at < reach; at += group) value = join(value, totals[at]);
    return value;
  }

  // Joins `carry` with the values of the members before this one, and moves it past the last.
  template <class T, class Join>
  RUSH_METHOD T scan(T value, T& carry, Join join) const {
    const int lane = threadIdx.x % kWarp, group = least(reach, greatest(pitch, +kWarp));
    const int place = threadIdx.x & (group - 1);
#pragma unroll 1
    for (int gap = pitch; gap < group; gap *= 2) {
      const T earlier = from_lane(value, (lane - gap) & (kWarp - 1));
      if (place >= gap) value = join(earlier, value);
    }
    const T* totals = share(value);
    const int first = threadIdx.x & -reach, last_member = group - pitch + (place & (pitch - 1));
    T before = carry;
#pragma unroll 1
    for (int at = first; at < first + reach; at += group) {
      if (at + place == threadIdx.x) before = carry;
      carry = join(carry, totals[at + last_member]);
    }
    return place >= pitch ? join(before, totals[threadIdx.x - pitch]) : before;
  }

  // Members are `pitch` threads apart, within a run of `reach` threads.
  const int size, per_block, pitch, reach, number, member;

 private:
  template <class T>
  RUSH_METHOD static const T* share(T value) {
    __shared__ T values[kMostThreads];
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    return values;
  }
};

}  // namespace rush::cuda
