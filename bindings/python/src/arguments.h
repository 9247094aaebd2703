// Matches a Python call's arguments to one overload.
#pragma once

#include <string>

#include "tables.h"
#include "tensor.h"

namespace rush::python {

// A call, as vectorcall gives it.
struct Arguments {
  PyObject* const* items;
  Py_ssize_t count;  // Of the positional ones.
  PyObject* names;   // Of those that follow, or null.

  Py_ssize_t named_count() const { return names ? PyTuple_GET_SIZE(names) : 0; }
};

// Overloads are tried strictly first, so that their order does not decide between a tensor and a
// number. Loosely, a one-element tensor is a number, and a parameter that takes None may be left
// out.
enum class Matching : bool { kStrict, kLoose };

struct Mismatch {
  enum Reason : uint8_t { kNone, kTooMany, kMissing, kWrongType, kUnknown, kRepeated, kBadOut };
  Reason reason = kNone;
  uint8_t parameter = 0;
  PyObject* culprit = nullptr;

  explicit operator bool() const { return reason != kNone; }
};

// An overload's arguments as C values, and what they point to.
class Bound {
 public:
  Bound() {}  // Leaves the arrays unset.
  ~Bound() { clear(); }
  Bound(const Bound&) = delete;

  Mismatch bind(const Overload& overload, const Arguments& arguments, Matching matching);

  Value values[kMaxValues];
  PyObject* out = nullptr;
  PyObject* interceptor = nullptr;  // A tensor whose class has a __torch_function__.
  int64_t elements = 0;             // In all the tensors.
  bool requires_grad = false;

 private:
  void clear() {
    while (number_count_ > 0) rush_tensor_release(numbers_[--number_count_]);
    Py_CLEAR(kept_);
  }
  Mismatch place_keywords(const Overload& overload, const Arguments& arguments, PyObject** given);
  bool read(const Parameter& parameter, PyObject* object, Value& value);
  bool read_items(const Parameter& parameter, std::span<PyObject* const> items, Value& value);
  bool read_outs(const Overload& overload);
  bool read_scalar(PyObject* object, rush_scalar& number) const;
  bool read_int(PyObject* object, int64_t& integer) const;
  rush_tensor* take_tensor(PyObject* object);
  PyObject* keep(Ref object);
  template <typename Item>
  Item* allocate(size_t count);

  static constexpr size_t kScratchSize = 1024;
  Matching matching_;
  int number_count_ = 0;
  size_t scratch_used_ = 0;
  PyObject* kept_ = nullptr;
  rush_tensor* numbers_[kMaxValues];
  alignas(int64_t) char scratch_[kScratchSize];
};

// Raises the TypeError for a call that fits none of the overloads.
[[noreturn]] void refuse(const Function& function, const Arguments& arguments);

void load_keywords();

}  // namespace rush::python
