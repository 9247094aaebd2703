// Numbers, dtypes, devices and the like, between Python and the C ABI.
#pragma once

#include "support.h"

namespace rush::python {

// Each `read` returns false if `object` is of another type, and raises if its value is bad.
bool read_other_number(PyObject* object, rush_scalar& number);
bool read_dtype(PyObject* object, rush_dtype& dtype);
bool read_layout(PyObject* object, rush_layout& layout);
bool read_memory_format(PyObject* object, rush_memory_format& format);
bool read_device(PyObject* object, rush_device& device);
bool read_generator(PyObject* object, rush_generator*& generator);

[[noreturn]] void fail_too_large();

inline int64_t to_int64(PyObject* integer) {
  int overflow;
  int64_t value = PyLong_AsLongLongAndOverflow(integer, &overflow);
  if (value == -1) [[unlikely]] {
    if (overflow) fail_too_large();
    if (PyErr_Occurred()) throw PythonError{};
  }
  return value;
}

// Python's numbers, and NumPy's scalars.
inline bool read_number(PyObject* object, rush_scalar& number) {
  if (PyFloat_CheckExact(object)) {
    number = {RUSH_SCALAR_FLOAT, 0, PyFloat_AS_DOUBLE(object), 0};
  } else if (PyLong_Check(object)) {
    number = {PyBool_Check(object) ? RUSH_SCALAR_BOOL : RUSH_SCALAR_INT, to_int64(object), 0, 0};
  } else {
    return read_other_number(object, number);
  }
  return true;
}

inline double real_of(const rush_scalar& number) {
  return number.kind < RUSH_SCALAR_FLOAT ? static_cast<double>(number.integer) : number.real;
}

// The kind of Python number that holds an element of `dtype`.
int32_t number_kind(rush_dtype dtype);

// Neither imports NumPy.
bool is_numpy_array(PyObject* object);
bool is_numpy_scalar(PyObject* object);

PyObject* from_number(const rush_scalar& number);
PyObject* from_dtype(rush_dtype dtype);
PyObject* from_device(rush_device device);
PyObject* from_sizes(const int64_t* sizes, int64_t rank);

// Finds the classes of rushlight._types.
void load_types();
void add_generator(PyObject* module);

}  // namespace rush::python
