// Fills tensors with PyTorch's own CPU random numbers. Each returns `written`. A null `generator`
// stands for the context's, and then for the default one.
#pragma once

#include "native/native.h"

namespace rush::native {

RUSH_NATIVE Tensor fill_uniform(const Context& context, const Tensor& written, double low,
                                double high, Generator* generator);
RUSH_NATIVE Tensor fill_normal(const Context& context, const Tensor& written, double mean,
                               double deviation, Generator* generator);
RUSH_NATIVE Tensor fill_exponential(const Context& context, const Tensor& written, double rate,
                                    Generator* generator);
// `high` is left out.
RUSH_NATIVE Tensor fill_integers(const Context& context, const Tensor& written, int64_t low,
                                 int64_t high, Generator* generator);
// Up to the end of the run of whole numbers that the dtype holds, from `low` or else from 0.
RUSH_NATIVE Tensor fill_integers_from(const Context& context, const Tensor& written,
                                      std::optional<int64_t> low, Generator* generator);
RUSH_NATIVE Tensor fill_permutation(const Context& context, const Tensor& written,
                                    Generator* generator);

}  // namespace rush::native
