// Tensors from Python's data.
#pragma once

#include "tensor.h"

namespace rush::python {

// Copies a number, or nested sequences of numbers, arrays and one-element tensors. With
// RUSH_DTYPE_NONE the elements decide the dtype.
Handle tensor_from_nested(PyObject* data, rush_dtype dtype);
// Whether it is a NumPy array of uint16, uint32 or uint64, which no tensor has as its dtype.
bool is_wide_unsigned_array(PyObject* object);
// Copies a NumPy array or scalar.
Handle copy_of_array(PyObject* array);

// For the caller to fill. No observer sees it, since none would see those writes.
Handle empty_tensor(rush_ints sizes, rush_dtype dtype);

void add_creation(PyObject* module);

}  // namespace rush::python
