#include "io/crc32.h"

#include <array>
#include <atomic>

#include "cpu/isa.h"
#include "cpu/parallel.h"
#include "io/common.h"

#if defined(__x86_64__)
#include <wmmintrin.h>
#endif

namespace rush::io {
namespace {

// Polynomials modulo the CRC's, with the coefficient of x^0 in the top bit.
constexpr uint32_t kOne = uint32_t{1} << 31;
constexpr uint32_t times_x(uint32_t a) { return (a >> 1) ^ (-(a & 1) & 0xedb88320); }

constexpr uint32_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = times_x(b)) product ^= -(a >> 31) & b;
  return product;
}

constexpr uint32_t power_of_x(uint64_t exponent) {
  uint32_t power = kOne;
  for (uint32_t square = times_x(kOne); exponent != 0; exponent >>= 1) {
    if (exponent & 1) power = multiply(power, square);
    square = multiply(square, square);
  }
  return power;
}

// kTables[n][byte] is the effect of a byte that n more bytes follow.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) state = times_x(state);
      table[byte] = state;
    }
  }
  return tables;
}();

uint32_t by_tables(uint32_t state, const char* data, int64_t size) {
  for (; size >= 8; data += 8, size -= 8) {
    const uint64_t word = read_number<uint64_t>(data) ^ state;
    state = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) state ^= kTables[7 - i][word >> 8 * i & 0xff];
  }
  for (; size > 0; --size) state = (state >> 8) ^ kTables[0][(state ^ *data++) & 0xff];
  return state;
}

#if defined(__x86_64__)

constexpr int kLanes = 4;
constexpr int64_t kStep = kLanes * sizeof(__m128i);

// Carry-less multiplication moves each lane one step ahead, where it joins the next input. The
// lanes that remain have the same CRC as all the input. `size` is a positive multiple of kStep.
[[gnu::target("pclmul")]] uint32_t by_folding(uint32_t state, const char* data, int64_t size) {
  constexpr int64_t kLow = int64_t{power_of_x(8 * kStep + 32)} << 1;
  constexpr int64_t kHigh = int64_t{power_of_x(8 * kStep - 32)} << 1;
  const __m128i factors = _mm_set_epi64x(kHigh, kLow);
  __m128i lanes[kLanes];
  std::memcpy(lanes, data, kStep);
  lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(state));
  for (int64_t at = kStep; at < size; at += kStep) {
    const auto* input = reinterpret_cast<const __m128i_u*>(data + at);
#pragma GCC unroll 4
    for (int i = 0; i < kLanes; ++i) {
      lanes[i] = _mm_clmulepi64_si128(lanes[i], factors, 0x00) ^
                 _mm_clmulepi64_si128(lanes[i], factors, 0x11) ^ _mm_loadu_si128(input + i);
    }
  }
  char rest[kStep];
  std::memcpy(rest, lanes, kStep);
  return by_tables(0, rest, kStep);
}

#endif

}  // namespace

uint32_t crc32(uint32_t crc, const char* data, int64_t size) {
  uint32_t state = ~crc;
  int64_t done = 0;
#if defined(__x86_64__)
  if (size >= 2 * kStep && active_isa() > 0 && __builtin_cpu_supports("pclmul")) {
    done = size - size % kStep;
    state = by_folding(state, data, done);
  }
#endif
  return ~by_tables(state, data + done, size - done);
}

uint32_t join_crc32(uint32_t first, uint32_t second, int64_t second_size) {
  return first == 0 ? second : multiply(first, power_of_x(8 * second_size)) ^ second;
}

uint32_t parallel_crc32(const char* data, int64_t size) {
  constexpr int64_t kGrain = 1 << 20;
  std::atomic<uint32_t> crc = 0;
  parallel_for(size, kGrain, [&](int64_t begin, int64_t end) {
    crc ^= join_crc32(crc32(0, data + begin, end - begin), 0, size - end);
  });
  return crc;
}

}  // namespace rush::io
