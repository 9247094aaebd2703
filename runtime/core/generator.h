// Random generators, whose stream and saved state are those of PyTorch's CPU generator.
#pragma once

#include <mutex>

#include "core/value.h"
#include "cpu/isa.h"
#include "kernels/random.h"

namespace rush {

inline const rush_random_kernels& random_kernels() {
  static constexpr const rush_random_kernels* kChoices[] = RUSH_ISA_CHOICES(rush_random);
  return *kChoices[active_isa()];
}

// A place in the stream of the Mersenne Twister.
struct Twister {
  void seed(uint32_t value);
  // Takes the next words, or passes over them if `words` is null.
  void draw(int64_t count, uint32_t* words);

  uint32_t state[RUSH_TWISTER_WORDS];
  int32_t next;  // The first unused word of the state.
  int32_t left;  // How many are unused.
};

}  // namespace rush

struct rush_generator {
  explicit rush_generator(uint64_t seed) { manual_seed(seed); }

  // These take the lock.
  void manual_seed(uint64_t seed);
  rush::Tensor get_state();
  void set_state(const rush::Tensor& state);

  rush::RefCount refs;
  std::mutex mutex;  // Guards the rest.
  uint64_t initial_seed;
  rush::Twister twister;
  std::optional<double> spare_normal;  // Normal numbers come in pairs.
};

namespace rush {

uint64_t seed_from_entropy();
Generator& default_generator();

inline Generator& chosen_generator(const Context& context, Generator* given) {
  return given ? *given : context.generator ? *context.generator : default_generator();
}

}  // namespace rush
