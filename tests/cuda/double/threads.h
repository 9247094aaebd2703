// What a running kernel sees of its launch.
#pragma once

#pragma GCC visibility push(default)
extern "C" {

struct Index {
  unsigned x, y, z;
};
extern Index threadIdx, blockIdx, blockDim, gridDim;
extern unsigned long long emulated_variant;

void emulated_barrier();
unsigned emulated_shuffle(unsigned mask, unsigned value, int lane);

// Runs every block. Returns null, or what the kernel did that a card leaves undefined.
const char* emulate(void (*kernel)(const void*), const void* argument, Index grid,
                    unsigned threads);
}
#pragma GCC visibility pop
