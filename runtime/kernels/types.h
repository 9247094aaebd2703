// Element types, shared by the CPU and CUDA kernels.
#ifndef RUSH_KERNELS_TYPES_H
#define RUSH_KERNELS_TYPES_H

#ifdef __CUDACC_RTC__
#define RUSH_INLINE static __device__ __forceinline__
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define RUSH_INLINE static inline __attribute__((always_inline))
#endif

// A byte, not C's bool: compilers vectorise loops over it. Holds 0 or 1.
typedef uint8_t rush_bool;

typedef struct {
  float re, im;
} rush_c64;

typedef struct {
  double re, im;
} rush_c128;

// A kernel's argument that is the same for every element, already in the type that it computes in.
typedef union {
  rush_bool b8;
  uint8_t u8;
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
  rush_c64 c64;
  rush_c128 c128;
} rush_param;

// The most tensors and other arguments that a generated kernel takes.
#define RUSH_MAX_INPUTS 7
#define RUSH_MAX_PARAMS 12

// The length of a table indexed by dtype code.
#define RUSH_DTYPE_SLOTS 16

#endif
