// What the generated loops of the CPU kernels are written with.
#ifndef RUSH_KERNELS_LOOPS_H
#define RUSH_KERNELS_LOOPS_H

#include "abi/rushlight_core.h"
#include "kernels/elements.h"
#include "kernels/families.h"

// One formula serves every dtype, so some of its parts are idle or settled in some of them.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define RUSH_IS_baseline 1
#define RUSH_IS_BASELINE RUSH_ISA_NAME(RUSH_IS)
#if RUSH_IS_BASELINE
#define RUSH_ON_BASELINE(entry) entry
#else
#define RUSH_ON_BASELINE(entry) NULL
#endif

// How many elements of a line are folded before they join its total.
#define RUSH_ROW_BLOCK 4096
#define RUSH_COLUMN_BLOCK 256
// How many elements each lane adds up before they join its total.
#define RUSH_RUN 16
// How many rows of a reduction have their lanes joined at once.
#define RUSH_JOINED_ROWS 32

// A loop over lanes, which becomes a few vector instructions on registers.
#ifdef __clang__
#define RUSH_EACH_LANE(j, count) RUSH_INDEPENDENT for (int j = 0; j < (count); ++j)
#define RUSH_SCALAR _Pragma("clang loop vectorize(disable)")
#else
#define RUSH_EACH_LANE(j, count) \
  RUSH_INDEPENDENT _Pragma("GCC unroll 4") for (int j = 0; j < (count); ++j)
#define RUSH_SCALAR
#endif

#define RUSH_HALVING(step, count) \
  step(count / 2);                \
  step(count / 4);                \
  step(count / 8);                \
  step(count / 16);               \
  step(count / 32)

// An integer as wide as the type, so that vectors of the two match. It holds a row of a tile.
#define RUSH_FLAG(type)                          \
  __typeof__(_Generic((char (*)[sizeof(type)])0, \
                 char (*)[1]: (uint8_t)0,        \
                 char (*)[2]: (uint16_t)0,       \
                 char (*)[4]: (uint32_t)0,       \
                 default: (int64_t)0))

#endif
