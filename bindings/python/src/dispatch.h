// Runs the overload that a call's arguments select.
#pragma once

#include "arguments.h"

namespace rush::python {

// Who was called, for a subclass's __torch_function__: an object, or a special method of Tensor.
struct Callee {
  PyObject* object;
  const char* special_method;
};

// Null if no overload fits. A failure throws.
PyObject* dispatch(Overloads overloads, const Arguments& arguments, Callee callee);

// Adds each function of the registry to its module, or to Tensor.
void add_functions(PyObject* module);

}  // namespace rush::python
