// The transforms of Winograd's F(2x2, 3x3), along runs of channels.
#ifndef RUSH_KERNELS_WINOGRAD_H
#define RUSH_KERNELS_WINOGRAD_H

#include "kernels/isa.h"
#include "kernels/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  // From a tile's 4x4 pixels to 16 runs, one after another.
  void (*spread)(int64_t channels, float* runs, const float* const* pixels);
  // From 16 runs, `stride` apart, to 2x2 pixels. Returns whether all of those are finite.
  bool (*collect)(int64_t channels, float* const* pixels, const float* runs, int64_t stride,
                  const float* bias);
} rush_winograd_table;

RUSH_ISA_DECLARE(rush_winograd_table, rush_winograd);

#ifdef __cplusplus
}
#endif

#endif
