// The sources that are built into the library. Each table alternates a name and a text, both of
// which end with a zero byte.
#pragma once

#include <string_view>

namespace rush::cuda {

// The kernels that are generated from ops.yaml.
std::string_view kernel_texts();
// The headers that they include, and the hand-written kernels.
std::string_view header_texts();

}  // namespace rush::cuda
