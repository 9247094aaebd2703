// What a kernel's source needs to compile for the host. It takes the place of NVRTC's built-ins.
#pragma once

#define __CUDACC_RTC__
#define __device__
#define __global__ __attribute__((visibility("default")))
#define __forceinline__ inline
#define __launch_bounds__(threads)
// Blocks run one at a time, and every kernel takes the address of its one argument.
#define __shared__ static
#define __grid_constant__ &
#define __cvta_global_to_generic reinterpret_cast<void*>
#define memcpy __builtin_memcpy

#include "threads.h"

// The variant is a variable here, so that one compilation serves them all.
#define RUSH_VARIANT emulated_variant
#define __expf expf
#define __syncthreads emulated_barrier
#define __shfl_sync emulated_shuffle

#define UNARY(name)                \
  extern "C" float name##f(float); \
  extern "C" double name(double);
#define BINARY(name)                      \
  extern "C" float name##f(float, float); \
  extern "C" double name(double, double);
// clang-format off
UNARY(fabs) UNARY(sqrt) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint)
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan) UNARY(erf) UNARY(erfc)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
BINARY(pow) BINARY(atan2) BINARY(copysign) BINARY(fmod) BINARY(hypot) BINARY(fmax)
// clang-format on
#undef UNARY
#undef BINARY
                    extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);

// Threads change over only at barriers and shuffles, so these are atomic.
template <class T>
T atomicAdd(T* place, T value) {
  const T before = *place;
  *place = before + value;
  return before;
}

template <class T>
T atomicCAS(T* place, T expected, T value) {
  const T before = *place;
  if (before == expected) *place = value;
  return before;
}
