#include "cuda/sampling.h"

#include <cmath>

#include "cuda/indexing.h"
#include "cuda/kernels/random.h"
#include "cuda/queue.h"

namespace rush::cuda {
namespace {

void fill(const char* name, Generator& generator, const Tensor& dense, RandomWork work) {
  const Queue queue(dense->device);
  work.count = dense->numel * (category(dense->dtype) == Category::complex ? 2 : 1);
  work.numbers = queue.at(dense);
  {
    const std::lock_guard lock(generator.mutex);
    generator.twister.draw(std::size(work.seed), work.seed);
  }
  queue.launch({"random", name, facts(dense->dtype).real},
               Grid::covering(divide_up(work.count, kDraws)), work);
}

RandomWork of_reals(double first, double second) { return {0, nullptr, {}, first, second, 0, 0}; }
RandomWork of_integers(uint64_t low, uint64_t range) { return {0, nullptr, {}, 0, 0, low, range}; }

}  // namespace

void fill_uniform(Generator& generator, const Tensor& dense, double low, double high) {
  fill("uniform", generator, dense, of_reals(low, high));
}

void fill_normal(Generator& generator, const Tensor& dense, double mean, double deviation) {
  fill("normal", generator, dense, of_reals(mean, deviation));
}

void fill_exponential(Generator& generator, const Tensor& dense, double mean, double least) {
  fill("exponential", generator, dense, of_reals(mean, least));
}

void fill_integers(Generator& generator, const Tensor& dense, int64_t low, uint64_t range) {
  fill("integers", generator, dense, of_integers(low, range));
}

void fill_trials(Generator& generator, const Tensor& dense, double chance) {
  fill("trials", generator, dense, of_integers(0, std::llround(std::ldexp(chance, 32))));
}

// The order of keys of 64 bits, among which a tie is too rare to show.
Tensor permutation(Generator& generator, int64_t count, Device device) {
  const Tensor keys = empty({count}, DType::int64, device);
  fill_integers(generator, keys, 0, 0);
  return ranked_elements(keys, 0, count, false)[1];
}

}  // namespace rush::cuda
