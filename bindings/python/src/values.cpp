#include "values.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace rush::python {
namespace {

// Indexed by the C ABI's codes.
std::array<PyObject*, RUSH_BFLOAT16 + 1> dtypes;
std::array<PyObject*, RUSH_STRIDED + 1> layouts;
std::array<PyObject*, RUSH_CHANNELS_LAST_3D + 1> memory_formats;

PyTypeObject* size_type;
PyTypeObject* device_type;
PyObject* cpu;

PyObject* load(const char* name) { return import_from("rushlight._types", name).release(); }

void load_constants(const char* name, std::span<PyObject*> constants) {
  Ref by_code(load(name));
  for (size_t code = 0; code < constants.size(); ++code) {
    constants[code] = Py_XNewRef(PyDict_GetItem(by_code.get(), own(PyLong_FromSize_t(code)).get()));
  }
}

bool read_constant(std::span<PyObject*> constants, PyObject* object, int8_t& code) {
  auto found = std::ranges::find(constants, object);
  code = static_cast<int8_t>(found - constants.begin());
  return found != constants.end();
}

// A slice of a Size is a Size. In Python this would slow `x.shape[0]` several times over.
PyObject* size_item(PyObject* self, PyObject* key) {
  Ref item = own(PyTuple_Type.tp_as_mapping->mp_subscript(self, key));
  if (!PySlice_Check(key)) return item.release();
  auto copy = [&](Py_ssize_t i) { return Py_NewRef(PyTuple_GET_ITEM(item.get(), i)); };
  return build_tuple(Py_SIZE(item.get()), copy, size_type);
}

bool is_numpy(PyObject* object, const char* type_name) {
  for (PyTypeObject* type = Py_TYPE(object); type; type = type->tp_base) {
    if (type->tp_name[0] == 'n' && std::strcmp(type->tp_name, type_name) == 0) return true;
  }
  return false;
}

}  // namespace

bool is_numpy_array(PyObject* object) { return is_numpy(object, "numpy.ndarray"); }
bool is_numpy_scalar(PyObject* object) { return is_numpy(object, "numpy.generic"); }

void fail_too_large() {
  fail(import_from("rushlight._types", "IntegerOverflowError").get(),
       "an integer does not fit in int64");
}

bool read_other_number(PyObject* object, rush_scalar& number) {
  if (is_list_or_tuple(object)) return false;
  if (is_numpy_scalar(object)) {
    Ref plain = own(PyObject_CallMethod(object, "item", nullptr));
    return !is_numpy_scalar(plain.get()) && read_number(plain.get(), number);
  }
  if (PyFloat_Check(object)) {
    number = rush_scalar_float(PyFloat_AS_DOUBLE(object));
  } else if (PyComplex_Check(object)) {
    number = rush_scalar_complex(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
  } else {
    return false;
  }
  return true;
}

bool read_dtype(PyObject* object, rush_dtype& dtype) {
  if (!PyType_Check(object)) return read_constant(dtypes, object, dtype);
  auto* type = reinterpret_cast<PyTypeObject*>(object);
  dtype = type == &PyFloat_Type     ? RUSH_FLOAT64
          : type == &PyLong_Type    ? RUSH_INT64
          : type == &PyBool_Type    ? RUSH_BOOL
          : type == &PyComplex_Type ? RUSH_COMPLEX128
                                    : RUSH_DTYPE_NONE;
  return dtype != RUSH_DTYPE_NONE;
}

bool read_layout(PyObject* object, rush_layout& layout) {
  return read_constant(layouts, object, layout);
}

bool read_memory_format(PyObject* object, rush_memory_format& format) {
  return read_constant(memory_formats, object, format);
}

bool read_device(PyObject* object, rush_device& device) {
  if (object == cpu) {
    device = {RUSH_CPU, -1};
    return true;
  }
  bool is_index = PyLong_CheckExact(object);
  if (!is_index && !PyUnicode_Check(object) && Py_TYPE(object) != device_type) return false;
  Ref text = own(PyUnicode_FromFormat(is_index ? "cuda:%S" : "%S", object));
  const char* name;
  if (!PyArg_Parse(text.get(), "s", &name)) throw PythonError{};
  check(rush_device_parse(name, &device));
  return true;
}

int32_t number_kind(rush_dtype dtype) {
  if (dtype == RUSH_BOOL) return RUSH_SCALAR_BOOL;
  if (dtype == RUSH_COMPLEX64 || dtype == RUSH_COMPLEX128) return RUSH_SCALAR_COMPLEX;
  return dtype <= RUSH_INT64 ? RUSH_SCALAR_INT : RUSH_SCALAR_FLOAT;
}

PyObject* from_number(const rush_scalar& number) {
  switch (number.kind) {
    case RUSH_SCALAR_BOOL:
      return PyBool_FromLong(number.integer != 0);
    case RUSH_SCALAR_INT:
      return PyLong_FromLongLong(number.integer);
    case RUSH_SCALAR_FLOAT:
      return PyFloat_FromDouble(number.real);
    default:
      return PyComplex_FromDoubles(number.real, number.imag);
  }
}

PyObject* from_dtype(rush_dtype dtype) { return Py_NewRef(dtypes[dtype]); }

PyObject* from_device(rush_device device) {
  if (device.type == RUSH_CPU) return Py_NewRef(cpu);
  return PyObject_CallFunction(&device_type->ob_base.ob_base, "si",
                               rush_device_type_name(device.type), std::max<int>(device.index, 0));
}

PyObject* from_sizes(const int64_t* sizes, int64_t rank) {
  return build_tuple(rank, [&](Py_ssize_t i) { return PyLong_FromLongLong(sizes[i]); }, size_type);
}

void load_types() {
  load_constants("DTYPES", dtypes);
  load_constants("LAYOUTS", layouts);
  load_constants("MEMORY_FORMATS", memory_formats);
  size_type = reinterpret_cast<PyTypeObject*>(load("Size"));
  static PyMethodDef size_methods[] = {method<size_item>("__getitem__", METH_O)};
  add_methods(size_type, size_methods);
  size_type->tp_as_mapping->mp_subscript = guarded<size_item>;
  device_type = reinterpret_cast<PyTypeObject*>(load("device"));
  cpu = load("CPU");
}

}  // namespace rush::python
