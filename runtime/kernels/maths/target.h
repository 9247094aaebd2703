// What the primitives need to know about the processor and the compiler.
#ifndef RUSH_KERNELS_MATHS_TARGET_H
#define RUSH_KERNELS_MATHS_TARGET_H

#if defined(__FMA__) || defined(__aarch64__) || defined(__CUDACC_RTC__)
#define RUSH_HAS_FMA 1
#else
#define RUSH_HAS_FMA 0
#endif

// Whether floor, ceil, trunc and rint are single instructions.
#if defined(__SSE4_1__) || defined(__aarch64__) || defined(__wasm__) || defined(__CUDACC_RTC__)
#define RUSH_HAS_ROUNDING 1
#else
#define RUSH_HAS_ROUNDING 0
#endif

// RUSH_OUTLINE marks a function that cannot vectorise, which the compiler need not inline.
#ifdef __CUDACC_RTC__
#define RUSH_OUTLINE static __device__ inline
#define RUSH_LIBM(name) name
#else
#define RUSH_OUTLINE static inline
#define RUSH_LIBM(name) __builtin_##name
#endif

#endif
