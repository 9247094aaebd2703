// Copies with any strides and dtypes.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

constexpr uint64_t kNegates = kFirstOption, kConjugates = kFirstOption << 1;

#ifdef __CUDACC_RTC__
template <class T>
RUSH_INLINE T with_signs(T x) {
  if constexpr (kIsComplex<T>) {
    return conjugate_if(variant_has(kConjugates), variant_has(kNegates) ? T{-x.re, -x.im} : x);
  } else {
    return variant_has(kNegates) ? T(-x) : x;
  }
}

RUSH_INLINE void copy(const PointwiseWork& work) {
  batch_of_thread<Compute, 1>(work).store(work.walk,
                                          [](Item<Compute> x) { return with_signs(x[0]); });
}
#endif

}  // namespace rush::cuda
