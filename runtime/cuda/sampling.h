// Random numbers on a card. Each call takes a fresh key from the generator's stream.
#pragma once

#include "core/generator.h"

namespace rush::cuda {

// These fill a dense tensor. A complex element is two numbers.
void fill_uniform(Generator& generator, const Tensor& dense, double low, double high);
void fill_normal(Generator& generator, const Tensor& dense, double mean, double deviation);
void fill_exponential(Generator& generator, const Tensor& dense, double mean, double least);
// A range of 0 stands for 2^64.
void fill_integers(Generator& generator, const Tensor& dense, int64_t low, uint64_t range);
void fill_trials(Generator& generator, const Tensor& dense, double chance);

Tensor permutation(Generator& generator, int64_t count, Device device);

}  // namespace rush::cuda
