// JSON, held as values.
#pragma once

#include "io/common.h"

namespace rush::io {

// A float that JSON cannot hold is the string "Infinity", "-Infinity" or "NaN", as PyTorch has it.
Value parse_json(std::string_view text, std::string_view name);
std::string write_json(const rush_value& value);

}  // namespace rush::io
