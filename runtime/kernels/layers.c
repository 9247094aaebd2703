#include "kernels/layers.h"

#include "kernels/primitives.h"

#define MATHS(name) NAME(rush_##name)

#define T float
#define SUFFIX f32
#define BITS 32
#define IS_FLOAT 1
#include "kernels/layers_typed.h"

#define T double
#define SUFFIX f64
#define BITS 64
#define IS_FLOAT 1
#include "kernels/layers_typed.h"

static void trials(int64_t count, const uint32_t* words, void* outcomes, rush_param limit,
                   rush_param unused) {
  (void)unused;
  RUSH_INDEPENDENT
  for (int64_t i = 0; i < count; ++i) {
    const int64_t drawn = (int64_t)(words[2 * i] & 0x1fffff) << 32 | words[2 * i + 1];
    ((rush_bool*)outcomes)[i] = drawn < limit.i64;
  }
}

const rush_layer_table RUSH_ISA_NAME(rush_layers) = {&kernels_f32, &kernels_f64, trials};
