// Every C file of the kernels is compiled once per instruction set, with RUSH_ISA set to its name.
#ifndef RUSH_KERNELS_ISA_H
#define RUSH_KERNELS_ISA_H

#define RUSH_JOIN_(a, b) a##_##b
#define RUSH_JOIN(a, b) RUSH_JOIN_(a, b)

// The symbol `name` for the instruction set being compiled.
#define RUSH_ISA_NAME(name) RUSH_JOIN(name, RUSH_ISA)

// RUSH_ISA_DECLARE declares every build of a table, and RUSH_ISA_CHOICES initialises an array of
// pointers to them, indexed by rush::active_isa().
#if defined(__x86_64__)
#define RUSH_ISA_COUNT 3
#define RUSH_ISA_DECLARE(type, name) extern const type name##_baseline, name##_avx2, name##_avx512
#define RUSH_ISA_CHOICES(name) {&name##_baseline, &name##_avx2, &name##_avx512}
#else
#define RUSH_ISA_COUNT 1
#define RUSH_ISA_DECLARE(type, name) extern const type name##_baseline
#define RUSH_ISA_CHOICES(name) {&name##_baseline}
#endif

#if defined(__AVX512F__)
#define RUSH_VECTOR_BYTES 64
#elif defined(__AVX2__)
#define RUSH_VECTOR_BYTES 32
#else
#define RUSH_VECTOR_BYTES 16
#endif

// Placed before a loop whose iterations are independent, even if its output is one of its inputs.
#if defined(__clang__)
#define RUSH_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define RUSH_INDEPENDENT _Pragma("GCC ivdep")
#endif

#endif
