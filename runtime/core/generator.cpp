#include "core/generator.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/copy.h"
#include "core/forking.h"

namespace rush {
namespace {

// The bytes of a state in PyTorch. The fields that start with `unused` serve no CPU distribution.
struct SavedState {
  uint64_t initial_seed;
  int32_t left_plus_one, is_seeded;
  uint64_t next, words[RUSH_TWISTER_WORDS];
  double unused_x, spare_normal, unused_radius;
  int32_t has_spare_normal, unused[3];
};
static_assert(sizeof(SavedState) == 5056);

}  // namespace

void Twister::seed(uint32_t value) {
  for (uint32_t i = 0; i < RUSH_TWISTER_WORDS; ++i) {
    state[i] = value;
    value = 1812433253u * (value ^ value >> 30) + i + 1;
  }
  next = left = 0;
}

void Twister::draw(int64_t count, uint32_t* words) {
  const rush_random_kernels& kernels = random_kernels();
  for (int64_t done = 0; done < count;) {
    if (left == 0) {
      kernels.twist(state);
      next = 0;
      left = RUSH_TWISTER_WORDS;
    }
    const int32_t taken = std::min<int64_t>(left, count - done);
    if (words) kernels.temper(taken, state + next, words + done);
    next += taken;
    left -= taken;
    done += taken;
  }
}

uint64_t seed_from_entropy() {
  uint64_t seed;
  if (getentropy(&seed, sizeof seed) != 0) {
    fail(RUSH_RUNTIME_ERROR, "the system gives no entropy: ", std::strerror(errno));
  }
  return seed;
}

Generator& default_generator() {
  static Generator* const generator = [] {
    auto* made = new Generator(seed_from_entropy());
    held_across_forks<Generator>(made->mutex);
    return made;
  }();
  return *generator;
}

}  // namespace rush

using namespace rush;

void retain(rush_generator* generator) { generator->refs.add(); }

void release(rush_generator* generator) {
  if (generator->refs.drop()) delete generator;
}

void rush_generator::manual_seed(uint64_t seed) {
  const std::lock_guard lock(mutex);
  initial_seed = seed;
  twister.seed(static_cast<uint32_t>(seed));
  spare_normal.reset();
}

Tensor rush_generator::get_state() {
  Tensor bytes = empty({sizeof(SavedState)}, DType::uint8);
  SavedState& saved = *bytes->data<SavedState>() = {};
  const std::lock_guard lock(mutex);
  saved.initial_seed = initial_seed;
  saved.left_plus_one = twister.left + 1;
  saved.is_seeded = true;
  saved.next = twister.next;
  std::ranges::copy(twister.state, saved.words);
  saved.spare_normal = spare_normal.value_or(0);
  saved.has_spare_normal = spare_normal.has_value();
  return bytes;
}

void rush_generator::set_state(const Tensor& state) {
  if (state->dtype != DType::uint8) {
    fail(RUSH_TYPE_ERROR, "the state must be a uint8 tensor, but its dtype is ", state->dtype);
  }
  SavedState saved;
  if (state->numel != sizeof saved) {
    fail(RUSH_RUNTIME_ERROR, "the state must have ", sizeof saved, " bytes, but has ",
         state->numel);
  }
  std::memcpy(&saved, packed(state)->data(), sizeof saved);
  const uint64_t left = int64_t{saved.left_plus_one} - 1, limit = RUSH_TWISTER_WORDS;
  if (!saved.is_seeded || left >= limit || saved.next > limit - left) {
    fail(RUSH_RUNTIME_ERROR, "the bytes are not a valid mt19937 state");
  }
  const std::lock_guard lock(mutex);
  initial_seed = saved.initial_seed;
  twister.left = left;
  twister.next = saved.next;
  std::ranges::copy(saved.words, twister.state);
  spare_normal = saved.has_spare_normal ? std::optional(saved.spare_normal) : std::nullopt;
}
