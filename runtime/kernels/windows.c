#include "kernels/windows.h"

#define T float
#define SUFFIX f32
#define BITS 32
#define IS_FLOAT 1
#include "kernels/windows_typed.h"

#define T double
#define SUFFIX f64
#define BITS 64
#define IS_FLOAT 1
#include "kernels/windows_typed.h"

#define T int64_t
#define SUFFIX i64
#define BITS 64
#define IS_FLOAT 0
#include "kernels/windows_typed.h"

const rush_window_table RUSH_ISA_NAME(rush_windows) = {&kernels_f32, &kernels_f64, &kernels_i64};
