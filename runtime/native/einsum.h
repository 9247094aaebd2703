#pragma once

#include "native/native.h"

namespace rush::native {

// As einsum. It is made of ops, so autograd follows it. Each pair in `path` gives the places of two
// operands to multiply, whose product joins the end of the list.
RUSH_NATIVE Tensor sum_of_products(const Context& context, std::string_view equation,
                                   const Tensors& operands, const std::optional<Ints>& path);

}  // namespace rush::native
