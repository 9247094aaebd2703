// Random numbers from the counter-based generator Philox4x32-10.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

// A thread makes this many numbers.
constexpr int kDraws = 4;

struct RandomWork {
  int64_t count;
  Stored* numbers;
  uint32_t seed[4];  // The key, and the upper half of the counter.
  double first, second;
  uint64_t low, range;  // A range of 0 stands for 2^64.
};

#ifdef __CUDACC_RTC__
struct Words {
  uint32_t each[4];
};

RUSH_INLINE Words philox(const uint32_t* seed, uint64_t counter) {
  uint32_t key0 = seed[0], key1 = seed[1];
  Words x{{uint32_t(counter), uint32_t(counter >> 32), seed[2], seed[3]}};
#pragma unroll
  for (int round = 0; round < 10; ++round, key0 += 0x9e3779b9, key1 += 0xbb67ae85) {
    const uint64_t a = uint64_t(x.each[0]) * 0xd2511f53, b = uint64_t(x.each[2]) * 0xcd9e8d57;
    x = {{uint32_t(b >> 32) ^ x.each[1] ^ key0, uint32_t(b), uint32_t(a >> 32) ^ x.each[3] ^ key1,
          uint32_t(a)}};
  }
  return x;
}

using Real = Types<kIsSame<Stored, double> ? 7 : 6>::Stored;

// The thread's random bits. The compiler drops the lower halves where they are not used.
struct Draws {
  RUSH_METHOD explicit Draws(const RandomWork& work)
      : upper(philox(work.seed, 2 * thread_number())),
        lower(philox(work.seed, 2 * thread_number() + 1)) {}

  RUSH_METHOD uint64_t word(int i) const { return uint64_t(upper.each[i]) << 32 | lower.each[i]; }
  // From 0, and below 1.
  RUSH_METHOD Real unit(int i) const {
    return sizeof(Real) == 8 ? Real(word(i) >> 11) * Real(0x1p-53)
                             : Real(upper.each[i] >> 8) * Real(0x1p-24);
  }

  const Words upper, lower;
};

template <class Number>
RUSH_INLINE void fill(const RandomWork& work, Number number) {
  const Draws draws(work);
#pragma unroll
  for (int i = 0; i < kDraws; ++i) {
    const int64_t at = (int64_t(blockIdx.x) * kDraws + i) * blockDim.x + threadIdx.x;
    if (at < work.count) work.numbers[at] = convert<Stored>(number(draws, i));
  }
}

RUSH_INLINE void uniform(const RandomWork& work) {
  const Real low = Real(work.first), high = Real(work.second);
  fill(work, [&](const Draws& draws, int i) {
    const Real number = low + draws.unit(i) * (high - low);
    return convert<Stored>(number) < convert<Stored>(high) ? number : low;
  });
}

// Box and Muller's method makes each pair.
RUSH_INLINE void normal(const RandomWork& work) {
  fill(work, [&](const Draws& draws, int i) {
    const Real radius = sqrt_of(-2 * log1p_of(-draws.unit(i & 2)));
    const Real angle = Real(6.283185307179586477) * draws.unit(i | 1);
    return Real(work.first) + Real(work.second) * radius * (i & 1 ? sin_of(angle) : cos_of(angle));
  });
}

// `first` is the mean, and `second` the least result.
RUSH_INLINE void exponential(const RandomWork& work) {
  fill(work, [&](const Draws& draws, int i) {
    return greatest(Real(work.first) * -log1p_of(-draws.unit(i)), Real(work.second));
  });
}

RUSH_INLINE void integers(const RandomWork& work) {
  fill(work, [&](const Draws& draws, int i) {
    return int64_t(work.low + (work.range ? draws.word(i) % work.range : draws.word(i)));
  });
}

// True with a chance of `range` in 2^32.
RUSH_INLINE void trials(const RandomWork& work) {
  fill(work, [&](const Draws& draws, int i) { return draws.upper.each[i] < work.range; });
}
#endif

}  // namespace rush::cuda
