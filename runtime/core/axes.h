// The loops of a walk over several operands, on any device. An axis has a `size`, and `strides`
// with one for each operand. The innermost axis comes first.
#pragma once

#include <utility>

#include "core/list.h"

namespace rush {

// Orders axes by the strides of operand `key`, and merges neighbours that all operands allow.
template <class Axis, int kInline>
[[gnu::noinline]] void simplify_axes(List<Axis, kInline>& axes, int operand_count, int key = 0) {
  for (int64_t i = 1; i < axes.size(); ++i) {
    for (int64_t j = i; j > 0 && axes[j].strides[key] < axes[j - 1].strides[key]; --j) {
      std::swap(axes[j], axes[j - 1]);
    }
  }
  int64_t last = 0;
  for (int64_t next = 1; next < axes.size(); ++next) {
    bool continues = true;
    for (int i = 0; i < operand_count; ++i) {
      continues &= axes[next].strides[i] == axes[last].size * axes[last].strides[i];
    }
    if (continues) {
      axes[last].size *= axes[next].size;
    } else {
      axes[++last] = axes[next];
    }
  }
  while (axes.size() > last + 1) axes.pop_back();
}

template <class Axis, int kInline>
int64_t steps_of(const List<Axis, kInline>& axes) {
  int64_t steps = 1;
  for (const Axis& axis : axes) steps *= axis.size;
  return steps;
}

}  // namespace rush
