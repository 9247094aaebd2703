// Every floating and complex function beyond basic.h. A template for each_precision.h.

// clang-format off
#include "kernels/maths/rounding.h"
#include "kernels/maths/division.h"

#ifdef __CUDACC_RTC__
#include "kernels/maths/cuda_real.h"
#else
#include "kernels/maths/exp.h"
#include "kernels/maths/log.h"
#include "kernels/maths/pow.h"
#include "kernels/maths/trigonometric.h"
#include "kernels/maths/inverse_trigonometric.h"
#include "kernels/maths/hyperbolic.h"
#include "kernels/maths/erf.h"
#endif

#include "kernels/maths/complex_arithmetic.h"
#ifdef __CUDACC_RTC__
#include "kernels/maths/cuda_complex.h"
#else
#include "kernels/maths/complex_libm.h"
#endif
#include "kernels/maths/complex_derived.h"
// clang-format on
