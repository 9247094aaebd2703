#include "abi/boundary.h"
#include "core/generator.h"

using namespace rush;

namespace {

// What a new generator starts from in PyTorch.
constexpr uint64_t kFirstSeed = 67280421310721;

Generator& or_default(rush_generator* generator) { return chosen_generator({}, generator); }

}  // namespace

rush_error* rush_generator_new(rush_generator** result) {
  return abi::guarded("Generator", [&] {
    rush_generator*& slot = abi::given(result, "result");
    slot = new Generator(kFirstSeed);
  });
}

void rush_generator_release(rush_generator* generator) {
  if (generator) release(generator);
}

void rush_generator_manual_seed(rush_generator* generator, uint64_t seed) {
  or_default(generator).manual_seed(seed);
}

rush_error* rush_generator_seed(rush_generator* generator, uint64_t* seed) {
  return abi::guarded("seed", [&] {
    uint64_t& slot = abi::given(seed, "seed");
    or_default(generator).manual_seed(slot = seed_from_entropy());
  });
}

uint64_t rush_generator_initial_seed(rush_generator* generator) {
  Generator& chosen = or_default(generator);
  const std::lock_guard lock(chosen.mutex);
  return chosen.initial_seed;
}

rush_error* rush_generator_get_state(rush_generator* generator, rush_tensor** state) {
  return abi::guarded("get_state", [&] {
    rush_tensor*& slot = abi::given(state, "state");
    slot = abi::give(or_default(generator).get_state());
  });
}

rush_error* rush_generator_set_state(rush_generator* generator, rush_tensor* state) {
  return abi::guarded("set_state",
                      [&] { or_default(generator).set_state(abi::tensor(state, "state")); });
}
