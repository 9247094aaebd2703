// The tensor that the in-place or `out` form of an op writes its result to.
//
// An op may write there itself. If it returns any other tensor, that is copied there.
#pragma once

#include "core/tensor.h"

namespace rush {

struct Target {
  enum Kind : int8_t { kNone, kInPlace, kOut };

  static Target out(const Tensor& tensor) { return {tensor.get(), kOut}; }
  static Target in_place(const Tensor& tensor) { return {tensor.get(), kInPlace}; }
  // Stands for the `self` argument of the op that receives it.
  static Target self() { return {nullptr, kInPlace}; }
  void bind(const Tensor& self) {
    if (kind == kInPlace && !tensor) tensor = self.get();
  }

  explicit operator bool() const { return kind != kNone; }

  rush_tensor* tensor = nullptr;
  Kind kind = kNone;
};

// Throws unless the target can hold a result of this shape and dtype.
void check_target(Target target, const Ints& sizes, DType dtype);
// Checks the target, resizes it if need be, and returns it. It keeps its dtype, strides and bits.
Tensor claim(Target target, const Ints& sizes, DType dtype);
// Copies a result to the target, unless it is the target, and returns the target.
Tensor deliver(Target target, const Tensor& result);
// Gives a tensor new sizes and dense strides, and grows its storage if need be.
void resize(rush_tensor& tensor, const Ints& sizes, const Ints& strides);

}  // namespace rush
