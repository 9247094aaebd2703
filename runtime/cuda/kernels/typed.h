// The start of every hand-written kernel, which is built for the dtype whose code is RUSH_DTYPE.
#pragma once

#include "cuda/kernels/job.h"

#ifdef __CUDACC_RTC__
#include "cuda/kernels/families.h"

namespace rush::cuda {

using Stored = Types<RUSH_DTYPE>::Stored;
using Compute = Types<kIsHalf<Stored> ? 6 : RUSH_DTYPE>::Stored;

RUSH_INLINE Compute as_compute(const rush_param& param) { return same_bits<Compute>(param); }

}  // namespace rush::cuda
#endif
