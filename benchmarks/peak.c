// Loops that do nothing but what a core is limited by, compiled for this very processor.
#include <stddef.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif

// Enough independent sums to hide the latency of every multiply-add unit.
#define CHAINS 12

typedef float vector __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

static volatile vector sink;
static volatile float half = 0.5f;

// Returns the number of floating-point operations.
double multiply_add(long rounds) {
  const float factor = half;
  vector sums[CHAINS];
  for (int i = 0; i < CHAINS; ++i) sums[i] = (vector){0} + (float)i;
  for (long round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; ++i) sums[i] = sums[i] * factor + factor;
  }
  for (int i = 0; i < CHAINS; ++i) sink = sums[i];
  return 2.0 * LANES * CHAINS * (double)rounds;
}

// Returns the number of bytes read.
double read_memory(const vector* data, long bytes) {
  const size_t quarter = (size_t)bytes / sizeof(vector) / 4;
  vector sum = {0};
  for (size_t i = 0; i < quarter; ++i) {
    sum += (data[i] + data[quarter + i]) + (data[2 * quarter + i] + data[3 * quarter + i]);
  }
  sink = sum;
  return (double)bytes;
}
