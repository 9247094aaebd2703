// The text that PyTorch prints for a tensor.
#pragma once

#include "core/tensor.h"

namespace rush {

rush_print_options print_options();
void set_print_options(const rush_print_options& options);

std::string format_tensor(const Tensor& tensor);

}  // namespace rush
