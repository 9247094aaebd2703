#include "native/random.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/blocks.h"
#include "cpu/sampling.h"
#include "cuda/sampling.h"

namespace rush::native {
namespace {

// From this range on, PyTorch spends two words on an integer.
constexpr uint64_t kWideRange = 1 << 28;
// From this length on, PyTorch shuffles with 64-bit numbers.
constexpr int64_t kLongPermutation = UINT32_MAX / 20;

// Real numbers in memory. A complex element is two of them.
struct Numbers {
  char* at(int64_t index) const { return data + index * item_size(dtype); }

  char* data;
  int64_t count;
  DType dtype;
};

// Calls fill(generator, numbers) under the generator's lock, with the elements in memory order. On
// a card it calls on_card(generator, dense tensor).
template <class OnCard, class Fill>
Tensor fill_in_memory_order(const Context& context, const Tensor& written, Generator* given,
                            OnCard on_card, Fill fill) {
  if (written->numel == 0) return written;
  check_writable(*written);
  const bool is_direct = is_dense(*written) && !written->has_bits();
  const Tensor dense = is_direct ? written : empty_in_order_of(*written, written->dtype);
  const int64_t parts = category(dense->dtype) == Category::complex ? 2 : 1;
  Generator& generator = chosen_generator(context, given);
  if (is_card(dense->device)) {
    on_card(generator, dense);
  } else {
    const std::lock_guard lock(generator.mutex);
    fill(generator, Numbers{dense->data(), parts * dense->numel, facts(dense->dtype).real});
  }
  if (!is_direct) copy_elements(written, dense);
  return written;
}

[[noreturn]] void fail_dtype(DType dtype) {
  fail(RUSH_NOT_IMPLEMENTED_ERROR, "not implemented for ", dtype);
}

Distribution real_distribution(DType dtype, rush_distribution_fn f32, rush_distribution_fn f64,
                               double first, double second) {
  if (dtype == DType::float64) return {f64, dtype, 2, {.f64 = first}, {.f64 = second}};
  return {f32, DType::float32, 1, {.f32 = float(first)}, {.f32 = float(second)}};
}

void normal_in_groups(Twister& twister, const Numbers& numbers, double mean, double deviation) {
  const rush_random_kernels& kernels = random_kernels();
  const Distribution normal =
      real_distribution(numbers.dtype, kernels.normal_f32, kernels.normal_f64, mean, deviation);
  const int64_t rest = numbers.count % RUSH_NORMAL_GROUP;
  sample(twister, normal, numbers.count - rest, numbers.data, numbers.dtype);
  if (rest == 0) return;
  // PyTorch draws for the leftovers, except in the 16-bit types, and then redraws the last group.
  if (numbers.dtype == normal.dtype) twister.draw(rest * normal.words_per_number, nullptr);
  sample(twister, normal, RUSH_NORMAL_GROUP, numbers.at(numbers.count - RUSH_NORMAL_GROUP),
         numbers.dtype);
}

void normal_in_pairs(Generator& generator, const Numbers& numbers, double mean, double deviation) {
  const auto store = [&](int64_t index, double standard) {
    const double value = std::fma(standard, deviation, mean);
    converter(numbers.dtype, DType::float64)(1, numbers.at(index), &value);
  };
  const auto normal = [](double mean, double deviation) {
    return real_distribution(DType::float64, nullptr, random_kernels().normal_pairs_f64, mean,
                             deviation);
  };
  int64_t done = 0;
  if (generator.spare_normal) store(done++, *std::exchange(generator.spare_normal, std::nullopt));
  const int64_t paired = (numbers.count - done) / 2 * 2;
  sample(generator.twister, normal(mean, deviation), paired, numbers.at(done), numbers.dtype);
  if (done + paired == numbers.count) return;
  double pair[2];
  sample(generator.twister, normal(0, 1), 2, reinterpret_cast<char*>(pair), DType::float64);
  store(numbers.count - 1, pair[0]);
  generator.spare_normal = pair[1];
}

int significant_bits(DType dtype) {
  if (dtype == DType::float16) return 11;
  if (dtype == DType::bfloat16) return 8;
  return dtype == DType::float32 ? 24 : 53;
}

double rounded_to(DType dtype, int64_t value) {
  rush_param element;
  converter(dtype, DType::int64)(1, &element, &value);
  return Scalar::load(&element, dtype).real();
}

// The distance between the floating-point numbers near `value`.
int64_t spacing(DType dtype, int64_t value) {
  const uint64_t magnitude = value < 0 ? -uint64_t(value) : value;
  return int64_t{1} << (std::bit_width(magnitude) - significant_bits(dtype));
}

void check_holds(DType dtype, int64_t value, const char* name) {
  bool holds = true;
  if (dtype == DType::float16) {
    holds = value >= -65504 && value <= 65504;
  } else if (!is_inexact(dtype)) {
    holds = dtype == DType::int64 || rounded_to(dtype, value) == value;
  }
  if (!holds) fail(RUSH_RUNTIME_ERROR, name, " is out of bounds for ", dtype, ": ", value);
}

void check_is_real(DType dtype) {
  if (category(dtype) == Category::complex) {
    fail(RUSH_RUNTIME_ERROR, "cannot draw integers of dtype ", dtype);
  }
}

int64_t end_of_whole_numbers(DType dtype) {
  if (is_inexact(dtype)) return int64_t{1} << significant_bits(dtype);
  if (dtype == DType::bool_) return 1;
  return dtype == DType::uint8 ? UINT8_MAX : INT64_MAX >> (64 - 8 * item_size(dtype));
}

// Moves the bounds inwards until rounding to `dtype` cannot carry a number past them.
void narrow_for_rounding(DType dtype, int64_t& low, int64_t& high) {
  const double above_low = rounded_to(dtype, low + 1), below_high = rounded_to(dtype, high - 1);
  if (std::abs(above_low) < 0x1p63 && int64_t(above_low) < low) {
    low = int64_t(above_low) + spacing(dtype, low + 1);
  }
  if (std::abs(below_high) < 0x1p63 && int64_t(below_high) >= high) {
    high = int64_t(below_high) - spacing(dtype, high - 1);
  }
}

Tensor fill_range(const Context& context, const Tensor& written, int64_t low, uint64_t range,
                  bool is_wide, Generator* generator) {
  const rush_random_kernels& kernels = random_kernels();
  const Distribution integers{is_wide ? kernels.wide_integers : kernels.narrow_integers,
                              DType::int64,
                              is_wide ? 2 : 1,
                              {.i64 = low},
                              {.i64 = int64_t(range)}};
  const auto on_card = [&](Generator& from, const Tensor& dense) {
    cuda::fill_integers(from, dense, low, range);
  };
  return fill_in_memory_order(
      context, written, generator, on_card, [&](Generator& from, Numbers numbers) {
        sample(from.twister, integers, numbers.count, numbers.data, numbers.dtype);
      });
}

constexpr int64_t kShuffleBlock = 256;

// Fisher and Yates's shuffle. A block's partners are found first, so that their reads overlap.
void shuffle_forwards(Twister& twister, int32_t* items, int64_t count) {
  std::iota(items, items + count, 0);
  uint32_t partners[kShuffleBlock];
  for (int64_t done = 0; done < count - 1; done += kShuffleBlock) {
    const int64_t length = std::min(kShuffleBlock, count - 1 - done);
    twister.draw(length, partners);
    for (int64_t i = 0; i < length; ++i) {
      partners[i] = done + i + partners[i] % uint32_t(count - done - i);
      __builtin_prefetch(items + partners[i]);
    }
    for (int64_t i = 0; i < length; ++i) std::swap(items[done + i], items[partners[i]]);
  }
}

void shuffle_inside_out(Twister& twister, int64_t* items, int64_t count) {
  uint32_t words[2 * kShuffleBlock];
  for (int64_t done = 0; done < count; done += kShuffleBlock) {
    const int64_t length = std::min(kShuffleBlock, count - done);
    twister.draw(2 * length, words);
    for (int64_t i = 0; i < length; ++i) {
      const uint64_t number = uint64_t{words[2 * i]} << 32 | words[2 * i + 1];
      items[done + i] = done + i;
      std::swap(items[done + i], items[number % (done + i + 1)]);
    }
  }
}

}  // namespace

Tensor fill_uniform(const Context& context, const Tensor& written, double low, double high,
                    Generator* generator) {
  const DType dtype = facts(written->dtype).real;
  if (!is_inexact(dtype)) fail_dtype(dtype);
  if (!(low <= high)) {
    fail(RUSH_RUNTIME_ERROR, "expects a range [from, to), but got from=", low, " and to=", high);
  }
  if (!std::isfinite(high - low)) {
    fail(RUSH_RUNTIME_ERROR, "the range from ", low, " to ", high, " is too wide for ", dtype);
  }
  // These throw if the dtype cannot hold them.
  const rush_param first = Scalar(low).to_element(dtype), limit = Scalar(high).to_element(dtype);
  Scalar(high - low).to_element(dtype);
  const rush_random_kernels& kernels = random_kernels();
  const Distribution uniform =
      real_distribution(dtype, kernels.uniform_f32, kernels.uniform_f64, low, high);
  const auto on_card = [&](Generator& from, const Tensor& dense) {
    cuda::fill_uniform(from, dense, low, high);
  };
  return fill_in_memory_order(
      context, written, generator, on_card, [&](Generator& from, Numbers numbers) {
        sample(from.twister, uniform, numbers.count, numbers.data, dtype);
        if (dtype == uniform.dtype) return;
        // Rounding to 16 bits may have reached the limit, which may be a zero of either sign.
        const uint16_t compared = (limit.i16 & 0x7fff) == 0 ? 0x7fff : 0xffff;
        int16_t* halves = reinterpret_cast<int16_t*>(numbers.data);
        for (int64_t i = 0; i < numbers.count; ++i) {
          if (((halves[i] ^ limit.i16) & compared) == 0) halves[i] = first.i16;
        }
      });
}

Tensor fill_normal(const Context& context, const Tensor& written, double mean, double deviation,
                   Generator* generator) {
  if (!(deviation >= 0)) fail(RUSH_RUNTIME_ERROR, "expects std >= 0.0, but found std ", deviation);
  if (!is_inexact(written->dtype) && written->numel > 0) fail_dtype(written->dtype);
  if (category(written->dtype) == Category::complex) deviation /= std::sqrt(2.0);
  const auto on_card = [&](Generator& from, const Tensor& dense) {
    cuda::fill_normal(from, dense, mean, deviation);
  };
  return fill_in_memory_order(context, written, generator, on_card,
                              [&](Generator& from, Numbers numbers) {
                                if (written->is_contiguous && numbers.count >= RUSH_NORMAL_GROUP) {
                                  normal_in_groups(from.twister, numbers, mean, deviation);
                                } else {
                                  normal_in_pairs(from, numbers, mean, deviation);
                                }
                              });
}

Tensor fill_exponential(const Context& context, const Tensor& written, double rate,
                        Generator* generator) {
  if (!(rate > 0)) fail(RUSH_RUNTIME_ERROR, "expects lambda > 0.0, but found lambda=", rate);
  const DType dtype = written->dtype;
  if (category(dtype) != Category::floating && written->numel > 0) {
    fail(RUSH_RUNTIME_ERROR, "the exponential distribution needs a floating-point dtype, not ",
         dtype);
  }
  const double least = std::isinf(rate)          ? 0
                       : dtype == DType::float16 ? 0x1p-24
                       : dtype == DType::float64 ? 0x1p-1074
                                                 : 0x1p-133;
  const Distribution exponential{
      random_kernels().exponential_f64, DType::float64, 2, {.f64 = 1 / rate}, {.f64 = least}};
  const auto on_card = [&](Generator& from, const Tensor& dense) {
    cuda::fill_exponential(from, dense, 1 / rate, least);
  };
  return fill_in_memory_order(
      context, written, generator, on_card, [&](Generator& from, Numbers numbers) {
        sample(from.twister, exponential, numbers.count, numbers.data, dtype);
      });
}

Tensor fill_integers(const Context& context, const Tensor& written, int64_t low, int64_t high,
                     Generator* generator) {
  const DType dtype = written->dtype;
  check_is_real(dtype);
  if (low < high && is_inexact(dtype)) narrow_for_rounding(dtype, low, high);
  if (low >= high) {
    fail(RUSH_RUNTIME_ERROR, "expects 'from' to be less than 'to' in ", dtype,
         ", but got from=", low, " >= to=", high);
  }
  check_holds(dtype, low, "from");
  check_holds(dtype, high - 1, "to - 1");
  const uint64_t range = uint64_t(high) - uint64_t(low);
  return fill_range(context, written, low, range, range >= kWideRange, generator);
}

Tensor fill_integers_from(const Context& context, const Tensor& written, std::optional<int64_t> low,
                          Generator* generator) {
  const DType dtype = written->dtype;
  check_is_real(dtype);
  const int64_t last = end_of_whole_numbers(dtype);
  if (!low)
    return fill_range(context, written, 0, uint64_t(last) + 1, item_size(dtype) == 8, generator);
  if (dtype != DType::int64 && *low != INT64_MIN)
    return fill_integers(context, written, *low, last + 1, generator);
  check_holds(dtype, *low, "from");
  const uint64_t range = uint64_t{INT64_MAX} - uint64_t(*low) + 1;
  return fill_range(context, written, *low, range, range == 0 || range >= kWideRange, generator);
}

Tensor fill_permutation(const Context& context, const Tensor& written, Generator* given) {
  const DType dtype = written->dtype;
  const int64_t count = written->numel;
  if (dtype == DType::bool_ || category(dtype) == Category::complex) fail_dtype(dtype);
  if (count > 0) check_holds(dtype, count - 1, "n - 1");
  if (is_inexact(dtype) && dtype != DType::bfloat16 &&
      count - 1 > int64_t{1} << significant_bits(dtype)) {
    fail(RUSH_RUNTIME_ERROR, dtype, " cannot hold every whole number below ", count);
  }
  const bool is_long = count >= kLongPermutation;
  const Tensor order =
      empty(written->sizes, is_long ? DType::int64 : DType::int32, written->device);
  const auto on_card = [&](Generator& from, const Tensor& dense) {
    copy_elements(dense, cuda::permutation(from, count, dense->device));
  };
  fill_in_memory_order(context, order, given, on_card, [&](Generator& from, Numbers) {
    is_long ? shuffle_inside_out(from.twister, order->data<int64_t>(), count)
            : shuffle_forwards(from.twister, order->data<int32_t>(), count);
  });
  copy_elements(written, order);
  return written;
}

}  // namespace rush::native
