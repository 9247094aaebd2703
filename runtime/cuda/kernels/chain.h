// A step of a fused chain, whose values stay in registers.
#pragma once

#include "cuda/kernels/families.h"

namespace rush::cuda {

template <int kCode>
using Values = typename Types<kCode>::Stored[kMostItems];

template <class Op, class Result, class... Inputs>
RUSH_INLINE void apply(const rush_param* params, Result* results, const Inputs*... given) {
  using In = typename Op::In;
  In inputs[1 + sizeof...(given)][kMostItems];
#pragma unroll
  for (int i = 0; i < item_count(); ++i) {
    int input = 0;
    ((inputs[input++][i] = convert<In>(given[i])), ...);
    results[i] = convert<Result>(Op::value({inputs, i, 0}, params));
  }
}

}  // namespace rush::cuda
