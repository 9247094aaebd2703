// Fills memory with numbers from a generator's stream, on any number of threads.
#pragma once

#include "core/generator.h"

namespace rush {

struct Distribution {
  rush_distribution_fn kernel;
  DType dtype;  // Of the kernel's numbers.
  int64_t words_per_number;
  rush_param first, second;
};

// Writes the next `count` numbers to `data`, converted to `dtype`.
void sample(Twister& twister, const Distribution& distribution, int64_t count, char* data,
            DType dtype);

}  // namespace rush
