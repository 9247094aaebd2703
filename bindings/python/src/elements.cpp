// A tensor's elements as Python's numbers, lists and text.
#include <algorithm>
#include <complex>

#include "tensor.h"
#include "values.h"

namespace rush::python {
namespace {

rush_scalar only_element(PyObject* self, PyObject* error_type, const char* what) {
  if (int64_t count = element_count(handle_of(self)); count != 1) {
    fail(error_type, "%s needs a tensor with one element, but this one has %lld", what,
         static_cast<long long>(count));
  }
  rush_scalar number;
  check(rush_item(&context, handle_of(self), &number));
  return number;
}

rush_scalar only_real_element(PyObject* self, const char* what) {
  rush_scalar number = only_element(self, PyExc_ValueError, what);
  if (number.imag != 0) fail(PyExc_RuntimeError, "%s cannot convert a complex number", what);
  return number;
}

int to_bool(PyObject* self) {
  rush_scalar number =
      only_element(self, PyExc_RuntimeError, "the truth value is ambiguous: bool()");
  return real_of(number) != 0 || number.imag != 0;
}

PyObject* to_float(PyObject* self) {
  return PyFloat_FromDouble(real_of(only_real_element(self, "float()")));
}

PyObject* to_int(PyObject* self) {
  rush_scalar number = only_real_element(self, "int()");
  return number.kind < RUSH_SCALAR_FLOAT ? PyLong_FromLongLong(number.integer)
                                         : PyLong_FromDouble(number.real);
}

PyObject* to_index(PyObject* self) {
  rush_tensor_info info = info_of(handle_of(self));
  if (info.numel != 1 || number_kind(info.dtype) > RUSH_SCALAR_INT) {
    fail(PyExc_TypeError, "only integer tensors of a single element can be converted to an index");
  }
  return to_int(self);
}

PyObject* to_complex(PyObject* self, PyObject*) {
  rush_scalar number = only_element(self, PyExc_ValueError, "complex()");
  return PyComplex_FromDoubles(real_of(number), number.imag);
}

PyObject* box(bool value) { return PyBool_FromLong(value); }
PyObject* box(int64_t value) { return PyLong_FromLongLong(value); }
PyObject* box(double value) { return PyFloat_FromDouble(value); }
PyObject* box(std::complex<double> value) {
  return PyComplex_FromDoubles(value.real(), value.imag());
}

template <typename Element>
PyObject* nest(const Element*& next, std::span<const int64_t> sizes) {
  if (sizes.empty()) return check(box(*next++));
  Ref list = own(PyList_New(sizes[0]));
  for (int64_t i = 0; i < sizes[0]; ++i) {
    PyList_SET_ITEM(list.get(), i,
                    sizes.size() == 1 ? check(box(*next++)) : nest(next, sizes.subspan(1)));
  }
  return list.release();
}

template <typename Element>
PyObject* list_of(rush_tensor* tensor, const rush_tensor_info& info, rush_dtype dtype) {
  // A collection while the lists are made could run code that reshapes the tensor.
  int64_t sizes[RUSH_MAX_RANK];
  std::copy_n(info.sizes, info.rank, sizes);
  std::unique_ptr<Element[]> elements(new Element[info.numel]);
  check(rush_tensor_copy_to(tensor, dtype, elements.get(), info.numel * sizeof(Element)));
  const Element* next = elements.get();
  return nest(next, std::span<const int64_t>(sizes, info.rank));
}

PyObject* to_list(PyObject* self, PyObject*) {
  refuse_while_tracing("tolist()");
  rush_tensor* tensor = handle_of(self);
  rush_tensor_info info = info_of(tensor);
  switch (number_kind(info.dtype)) {
    case RUSH_SCALAR_BOOL:
      return list_of<bool>(tensor, info, RUSH_BOOL);
    case RUSH_SCALAR_INT:
      return list_of<int64_t>(tensor, info, RUSH_INT64);
    case RUSH_SCALAR_FLOAT:
      return list_of<double>(tensor, info, RUSH_FLOAT64);
    default:
      return list_of<std::complex<double>>(tensor, info, RUSH_COMPLEX128);
  }
}

PyObject* format(PyObject*, PyObject* tensor) {
  char* text;
  check(rush_tensor_format(expect_tensor(tensor, "the argument"), &text));
  std::unique_ptr<char, Releaser<rush_free>> owner(text);
  return PyUnicode_FromString(text);
}

}  // namespace

std::span<const PyType_Slot> element_slots() {
  static const PyType_Slot slots[] = {slot<to_bool>(Py_nb_bool), slot<to_float>(Py_nb_float),
                                      slot<to_int>(Py_nb_int), slot<to_index>(Py_nb_index)};
  return slots;
}

void add_elements(PyObject* module) {
  static PyMethodDef methods[] = {
      method<to_complex>("__complex__", METH_NOARGS),
      method<to_list>("tolist", METH_NOARGS, "The elements as nested lists of numbers.")};
  add_methods(tensor_type, methods);
  static PyMethodDef functions[] = {method<format>("_format", METH_O), {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
