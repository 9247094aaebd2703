// x[...] and x[...] = value, as in Python. They are made of ops, so autograd follows them.
#pragma once

#include <span>

#include "core/context.h"
#include "core/tensor.h"

namespace rush {

using Subscripts = std::span<const rush_subscript>;

Tensor get_item(const Context& context, const Tensor& tensor, Subscripts subscripts);
void set_item(const Context& context, const Tensor& tensor, Subscripts subscripts,
              const Tensor& value);

}  // namespace rush
