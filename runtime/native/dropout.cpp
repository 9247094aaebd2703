#include "native/dropout.h"

#include <cmath>

#include "cpu/sampling.h"
#include "cuda/sampling.h"
#include "native/layer_support.h"

namespace rush::native {

Tensor fill_trials(const Context& context, const Tensor& written, double chance) {
  const auto limit = static_cast<int64_t>(std::ceil(std::ldexp(chance, 53)));
  const Distribution trials{layer_table().trials, DType::bool_, 2, {.i64 = limit}, {}};
  Generator& generator = chosen_generator(context, nullptr);
  if (is_card(written->device)) return cuda::fill_trials(generator, written, chance), written;
  const std::lock_guard lock(generator.mutex);
  sample(generator.twister, trials, written->numel, written->data(), DType::bool_);
  return written;
}

}  // namespace rush::native
