#include "kernels/convert.h"

#include <string.h>

#include "abi/rushlight_core.h"
#include "kernels/copy_2d.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

// C leaves a cast undefined when the value does not fit. These give what x86 gives, everywhere.
#define TRUNCATE(T, lowest, x) ((T)((x) >= (lowest) && (x) < -(lowest) ? (x) : (lowest)))
#ifdef __x86_64__
// There the compiler emits that instruction for a cast of a value that it cannot see.
#define FLOAT_TO_I32(x) ((int32_t)(x))
#define FLOAT_TO_I64(x) ((int64_t)(x))
#else
#define FLOAT_TO_I32(x) TRUNCATE(int32_t, -0x1p31f, x)
#define FLOAT_TO_I64(x) TRUNCATE(int64_t, -0x1p63f, x)
#endif
#define IS_FLOATING(x) _Generic((x), float: 1, double: 1, default: 0)
#define TO_I32(x) (IS_FLOATING(x) ? FLOAT_TO_I32(x) : (int32_t)(x))
#define TO_I64(x) (IS_FLOATING(x) ? FLOAT_TO_I64(x) : (int64_t)(x))

// How to read the two parts of an element.
#define PLAIN(x) (x)
#define TRUTH(x) ((uint8_t)((x) != 0))
#define REAL_PART(x) (x).re
#define IMAGINARY_PART(x) (x).im
#define ZERO(x) 0

// How to make an element from two parts.
#define MAKE_b8(re, im) (rush_bool)(((re) != 0) | ((im) != 0))
// A float too large for 32 bits has a low byte of 0 either way, and 32 bits vectorise.
#define MAKE_u8(re, im) (uint8_t)(sizeof(re) <= 4 ? TO_I32(re) : TO_I64(re))
#define MAKE_i8(re, im) (int8_t)TO_I32(re)
#define MAKE_i16(re, im) (int16_t)TO_I32(re)
#define MAKE_i32(re, im) TO_I32(re)
#define MAKE_i64(re, im) TO_I64(re)
#define MAKE_f16(re, im) rush_f32_to_f16((float)(re))
#define MAKE_bf16(re, im) rush_f32_to_bf16((float)(re))
#define MAKE_f32(re, im) (float)(re)
#define MAKE_f64(re, im) (double)(re)
#define MAKE_c64(re, im) ((rush_c64){(float)(re), (float)(im)})
#define MAKE_c128(re, im) ((rush_c128){(double)(re), (double)(im)})

// The dtypes are listed twice because a macro cannot expand inside itself.
#define EACH_SOURCE(X, ...)                                                \
  X(__VA_ARGS__, b8, RUSH_BOOL, rush_bool, TRUTH, ZERO)                    \
  X(__VA_ARGS__, u8, RUSH_UINT8, uint8_t, PLAIN, ZERO)                     \
  X(__VA_ARGS__, i8, RUSH_INT8, int8_t, PLAIN, ZERO)                       \
  X(__VA_ARGS__, i16, RUSH_INT16, int16_t, PLAIN, ZERO)                    \
  X(__VA_ARGS__, i32, RUSH_INT32, int32_t, PLAIN, ZERO)                    \
  X(__VA_ARGS__, i64, RUSH_INT64, int64_t, PLAIN, ZERO)                    \
  X(__VA_ARGS__, f16, RUSH_FLOAT16, uint16_t, rush_f16_to_f32, ZERO)       \
  X(__VA_ARGS__, bf16, RUSH_BFLOAT16, uint16_t, rush_bf16_to_f32, ZERO)    \
  X(__VA_ARGS__, f32, RUSH_FLOAT32, float, PLAIN, ZERO)                    \
  X(__VA_ARGS__, f64, RUSH_FLOAT64, double, PLAIN, ZERO)                   \
  X(__VA_ARGS__, c64, RUSH_COMPLEX64, rush_c64, REAL_PART, IMAGINARY_PART) \
  X(__VA_ARGS__, c128, RUSH_COMPLEX128, rush_c128, REAL_PART, IMAGINARY_PART)

#define EACH_PAIR(X)                            \
  EACH_SOURCE(X, b8, RUSH_BOOL, rush_bool)      \
  EACH_SOURCE(X, u8, RUSH_UINT8, uint8_t)       \
  EACH_SOURCE(X, i8, RUSH_INT8, int8_t)         \
  EACH_SOURCE(X, i16, RUSH_INT16, int16_t)      \
  EACH_SOURCE(X, i32, RUSH_INT32, int32_t)      \
  EACH_SOURCE(X, i64, RUSH_INT64, int64_t)      \
  EACH_SOURCE(X, f16, RUSH_FLOAT16, uint16_t)   \
  EACH_SOURCE(X, bf16, RUSH_BFLOAT16, uint16_t) \
  EACH_SOURCE(X, f32, RUSH_FLOAT32, float)      \
  EACH_SOURCE(X, f64, RUSH_FLOAT64, double)     \
  EACH_SOURCE(X, c64, RUSH_COMPLEX64, rush_c64) \
  EACH_SOURCE(X, c128, RUSH_COMPLEX128, rush_c128)

// Converts whole vectors between float16 and float32 with the instructions for that, which
// compilers do not choose by themselves. Returns how many elements it has converted.
RUSH_INLINE int64_t convert_halves(int to_code, int from_code, int64_t count, void* to,
                                   const void* from) {
  int64_t done = 0;
#ifdef __F16C__
  if (to_code == RUSH_FLOAT32 && from_code == RUSH_FLOAT16) {
    float* out = to;
    const uint16_t* in = from;
#ifdef __AVX512F__
    for (; done + 16 <= count; done += 16) {
      _mm512_storeu_ps(out + done, _mm512_cvtph_ps(_mm256_loadu_si256((const void*)(in + done))));
    }
#endif
    for (; done + 8 <= count; done += 8) {
      _mm256_storeu_ps(out + done, _mm256_cvtph_ps(_mm_loadu_si128((const void*)(in + done))));
    }
  } else if (to_code == RUSH_FLOAT16 && from_code == RUSH_FLOAT32) {
    uint16_t* out = to;
    const float* in = from;
#ifdef __AVX512F__
    for (; done + 16 <= count; done += 16) {
      _mm256_storeu_si256((void*)(out + done),
                          _mm512_cvtps_ph(_mm512_loadu_ps(in + done), _MM_FROUND_TO_NEAREST_INT));
    }
#endif
    for (; done + 8 <= count; done += 8) {
      _mm_storeu_si128((void*)(out + done),
                       _mm256_cvtps_ph(_mm256_loadu_ps(in + done), _MM_FROUND_TO_NEAREST_INT));
    }
  }
#else
  (void)to_code, (void)from_code, (void)count, (void)to, (void)from;
#endif
  return done;
}

#define DEFINE_CONVERSION(to_name, to_code, To, from_name, from_code, From, RE, IM)       \
  static void from_name##_to_##to_name(int64_t count, void* to, const void* from) {       \
    if (to_code == from_code) {                                                           \
      if (count > 0) memmove(to, from, (size_t)count * sizeof(To));                       \
      return;                                                                             \
    }                                                                                     \
    To* out = to;                                                                         \
    const From* in = from;                                                                \
    int64_t done = convert_halves(to_code, from_code, count, to, from);                   \
    RUSH_INDEPENDENT                                                                      \
    for (int64_t i = done; i < count; i++) out[i] = MAKE_##to_name(RE(in[i]), IM(in[i])); \
  }
EACH_PAIR(DEFINE_CONVERSION)

#define DEFINE_COPY(size)                                                                         \
  static void copy_2d_##size(int64_t rows, int64_t columns, char* to, int64_t to_row_stride,      \
                             int64_t to_column_stride, const char* from, int64_t from_row_stride, \
                             int64_t from_column_stride) {                                        \
    copy_2d(size, (matrix_copy){rows, columns, to, to_row_stride, to_column_stride, from,         \
                                from_row_stride, from_column_stride});                            \
  }
DEFINE_COPY(1)
DEFINE_COPY(2)
DEFINE_COPY(4)
DEFINE_COPY(8)
DEFINE_COPY(16)

#define TABLE_ENTRY(to_name, to_code, To, from_name, from_code, ...) \
  [to_code][from_code] = from_name##_to_##to_name,

const rush_convert_kernels RUSH_ISA_NAME(rush_convert) = {
    .convert = {EACH_PAIR(TABLE_ENTRY)},
    .copy_2d = {copy_2d_1, copy_2d_2, copy_2d_4, copy_2d_8, copy_2d_16},
};
