// The twelve element types, and PyTorch's rules for mixing them.
#pragma once

#include <string>

#include "abi/rushlight_core.h"

namespace rush {

enum class DType : int8_t {
  uint8 = RUSH_UINT8,
  int8 = RUSH_INT8,
  int16 = RUSH_INT16,
  int32 = RUSH_INT32,
  int64 = RUSH_INT64,
  float16 = RUSH_FLOAT16,
  float32 = RUSH_FLOAT32,
  float64 = RUSH_FLOAT64,
  complex64 = RUSH_COMPLEX64,
  complex128 = RUSH_COMPLEX128,
  bool_ = RUSH_BOOL,
  bfloat16 = RUSH_BFLOAT16,
};

// Ordered: promotion never goes down.
enum class Category : int8_t { bool_, integer, floating, complex };

struct DTypeFacts {
  const char* name;  // Null for a code that is not a dtype.
  int8_t size;
  Category category;
  DType compute;  // What kernels work in: float32 for the 16-bit floats.
  DType real;
  DType complex;
};
extern const DTypeFacts kDTypeFacts[16];

inline int code(DType dtype) { return static_cast<int>(dtype); }
inline const DTypeFacts& facts(DType dtype) { return kDTypeFacts[code(dtype)]; }
inline int64_t item_size(DType dtype) { return facts(dtype).size; }
inline Category category(DType dtype) { return facts(dtype).category; }
inline bool is_inexact(DType dtype) { return category(dtype) >= Category::floating; }
// Whether an op may store a result of dtype `from` in a tensor of dtype `to`.
inline bool can_cast(DType from, DType to) { return category(from) <= category(to); }

bool is_dtype(rush_dtype code);
// Throws if `code` is not one of the twelve.
DType checked_dtype(rush_dtype code);
DType promote_types(DType a, DType b);
// For a floating-point or complex dtype.
double largest_finite(DType dtype);

DType default_dtype();
void set_default_dtype(DType dtype);
// The dtype that a plain number of this category gets.
DType natural_dtype(Category category);

// Finds the dtype that operands are promoted to. Within a category, tensors with dimensions
// outrank 0-dimensional ones, which outrank plain numbers.
class CommonDType {
 public:
  enum Rank { kDimensioned, kZeroDimensional, kNumber };
  void add(DType dtype, Rank rank);
  DType get() const;

 private:
  DType by_rank_[3] = {};
  bool has_[3] = {};
};

std::string describe(DType dtype);

}  // namespace rush
