// The dtypes on a card, and how a kernel is declared.
#pragma once

#include "cuda/kernels/job.h"
#include "kernels/elements.h"
#include "kernels/half.h"

// A generated source holds every dtype. Defining RUSH_ONLY as a dtype's code builds that one alone.
#ifdef RUSH_ONLY
#define RUSH_BUILDS(code) (RUSH_ONLY == code)
#else
#define RUSH_BUILDS(code) 1
#endif

#define RUSH_METHOD __device__ __forceinline__

#define RUSH_KERNEL_OF(threads, name, ...)                                                  \
  extern "C" __global__ void __launch_bounds__(threads)                                     \
      run_##name(const decltype(rush::cuda::work_of(__VA_ARGS__)) __grid_constant__ work) { \
    __VA_ARGS__(work);                                                                      \
  }
#define RUSH_KERNEL(name, ...) RUSH_KERNEL_OF(rush::cuda::kMostThreads, name, __VA_ARGS__)

// The codes of the C ABI, with the type that each is stored as.
#define RUSH_EACH_DTYPE(X) \
  X(0, uint8_t)            \
  X(1, int8_t)             \
  X(2, int16_t)            \
  X(3, int32_t)            \
  X(4, int64_t)            \
  X(5, Float16)            \
  X(6, float)              \
  X(7, double)             \
  X(9, rush_c64)           \
  X(10, rush_c128)         \
  X(11, bool)              \
  X(15, BFloat16)

namespace rush::cuda {

template <class Work>
__device__ Work work_of(void (*)(const Work&));

struct Float16 {
  Float16() = default;
#ifdef __CUDA_ARCH__
  RUSH_METHOD Float16(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
  RUSH_METHOD operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
  }
#else
  RUSH_METHOD Float16(float x) : bits(rush_f32_to_f16(x)) {}
  RUSH_METHOD operator float() const { return rush_f16_to_f32(bits); }
#endif
  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
#if __CUDA_ARCH__ >= 800
  RUSH_METHOD BFloat16(float x) { asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x)); }
#else
  RUSH_METHOD BFloat16(float x) : bits(rush_f32_to_bf16(x)) {}
#endif
  RUSH_METHOD operator float() const { return rush_bf16_to_f32(bits); }
  uint16_t bits;
};

template <class A, class B>
constexpr bool kIsSame = false;
template <class A>
constexpr bool kIsSame<A, A> = true;
template <class T>
constexpr bool kIsHalf = kIsSame<T, Float16> || kIsSame<T, BFloat16>;
template <class T>
constexpr bool kIsComplex = kIsSame<T, rush_c64> || kIsSame<T, rush_c128>;
template <class T>
constexpr bool kIsFloating = kIsHalf<T> || kIsSame<T, float> || kIsSame<T, double>;

// As Tensor.to does.
template <class To, class From>
RUSH_INLINE To convert(From x) {
  if constexpr (kIsSame<To, From>) {
    return x;
  } else if constexpr (kIsHalf<From>) {
    return convert<To>(float(x));
  } else if constexpr (kIsComplex<From>) {
    if constexpr (kIsComplex<To>) {
      return {decltype(To::re)(x.re), decltype(To::re)(x.im)};
    } else if constexpr (kIsSame<To, bool>) {
      return x.re != 0 || x.im != 0;
    } else {
      return convert<To>(x.re);
    }
  } else if constexpr (kIsComplex<To>) {
    return {decltype(To::re)(x), 0};
  } else if constexpr (kIsHalf<To>) {
    return To(float(x));
  } else if constexpr (kIsFloating<From> && sizeof(To) < 4 && !kIsSame<To, bool>) {
    return To(int64_t(x));  // It wraps, where the card's own conversion would saturate.
  } else {
    return To(x);
  }
}

template <class To, class From>
RUSH_INLINE To same_bits(const From& x) {
  To result{};
  memcpy(&result, &x, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

template <class T>
RUSH_INLINE T least(T a, T b) {
  return b < a ? b : a;
}
template <class T>
RUSH_INLINE T greatest(T a, T b) {
  return a < b ? b : a;
}

#define RUSH_COMPLEX_OPERATORS(T, S)                               \
  RUSH_INLINE T operator+(T a, T b) { return rush_add_##S(a, b); } \
  RUSH_INLINE T operator*(T a, T b) { return rush_mul_##S(a, b); }
RUSH_COMPLEX_OPERATORS(rush_c64, c64)
RUSH_COMPLEX_OPERATORS(rush_c128, c128)
#undef RUSH_COMPLEX_OPERATORS

template <class T>
RUSH_INLINE T conjugate_if(bool is_wanted, T x) {
  if constexpr (kIsComplex<T>) x.im = is_wanted ? -x.im : x.im;
  return x;
}

#define RUSH_FOR_REALS(name, function)                                 \
  RUSH_INLINE float name(float x) { return rush_##function##_f32(x); } \
  RUSH_INLINE double name(double x) { return rush_##function##_f64(x); }
RUSH_FOR_REALS(exp_of, exp)
RUSH_FOR_REALS(log_of, log)
RUSH_FOR_REALS(log1p_of, log1p)
RUSH_FOR_REALS(sqrt_of, sqrt)
RUSH_FOR_REALS(tanh_of, tanh)
RUSH_FOR_REALS(sin_of, sin)
RUSH_FOR_REALS(cos_of, cos)
#undef RUSH_FOR_REALS

// NaN wins.
template <class T>
RUSH_INLINE T maximum(T a, T b) {
  return a > b || a != a ? a : b;
}

// This thread's place in a one-dimensional grid.
RUSH_INLINE int64_t thread_number() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }

template <int kCode>
struct Types;
#define RUSH_TYPES(code, T) \
  template <>               \
  struct Types<code> {      \
    using Stored = T;       \
  };
RUSH_EACH_DTYPE(RUSH_TYPES)
#undef RUSH_TYPES

}  // namespace rush::cuda
