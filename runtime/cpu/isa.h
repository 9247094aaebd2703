// The instruction set that the kernels run on, chosen once at load.
#pragma once

#include "kernels/isa.h"

namespace rush {

namespace detail {
extern const int chosen_isa;  // -1 if RUSHLIGHT_ISA asks for one that cannot run.
[[noreturn]] void fail_isa();
}  // namespace detail

// An index into a RUSH_ISA_CHOICES array.
inline int active_isa() {
  if (detail::chosen_isa < 0) [[unlikely]]
    detail::fail_isa();
  return detail::chosen_isa;
}

const char* active_isa_name();
// Whether AVX512-BF16 is there, and is known to beat widening to float32.
bool has_fast_bfloat16();

}  // namespace rush
