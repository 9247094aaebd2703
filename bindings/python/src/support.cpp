#include "support.h"

#include <cstdarg>
#include <cstring>

namespace rush::python {

constinit thread_local rush_context context{};

namespace {

PyObject* out_of_memory_error;
PyObject* linalg_error;

PyObject* exception_type(rush_error_kind kind) {
  switch (kind) {
    case RUSH_VALUE_ERROR:
      return PyExc_ValueError;
    case RUSH_TYPE_ERROR:
      return PyExc_TypeError;
    case RUSH_INDEX_ERROR:
      return PyExc_IndexError;
    case RUSH_NOT_IMPLEMENTED_ERROR:
      return PyExc_NotImplementedError;
    case RUSH_OUT_OF_MEMORY_ERROR:
      return out_of_memory_error;
    case RUSH_LINALG_ERROR:
      return linalg_error;
    case RUSH_IO_ERROR:
      return PyExc_OSError;
    case RUSH_OVERFLOW_ERROR:
      return PyExc_OverflowError;
    case RUSH_CHECKPOINT_ERROR:
      return import_from("rushlight.serialization", "CheckpointError").get();
    default:
      return PyExc_RuntimeError;
  }
}

PyObject* add_exception(PyObject* module, const char* full_name, const char* doc) {
  PyObject* type = check(PyErr_NewExceptionWithDoc(full_name, doc, PyExc_RuntimeError, nullptr));
  check(PyModule_AddObjectRef(module, std::strrchr(full_name, '.') + 1, type));
  return type;
}

void set_attribute(PyTypeObject* type, const char* name, const Ref& value) {
  check(PyObject_SetAttrString(reinterpret_cast<PyObject*>(type), name, value.get()));
}

}  // namespace

void fail(PyObject* type, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  PyErr_FormatV(type, format, arguments);
  va_end(arguments);
  throw PythonError{};
}

void fail(rush_error* error) {
  std::unique_ptr<rush_error, Releaser<rush_error_release>> owner(error);
  if (auto* exception = static_cast<PyObject*>(rush_error_user_data(error))) {
    PyErr_SetRaisedException(Py_NewRef(exception));
  } else {
    PyErr_Format(exception_type(rush_error_get_kind(error)), "%s", rush_error_message(error));
  }
  throw PythonError{};
}

rush_error* capture_exception() {
  return rush_error_new(RUSH_RUNTIME_ERROR, "a Python callback raised an exception",
                        PyErr_GetRaisedException(), release_object);
}

void release_object(void* object) {
  if (!Py_IsInitialized()) return;
  WithGil gil;
  Py_DECREF(static_cast<PyObject*>(object));
}

Ref import_from(const char* module, const char* name) {
  return own(PyObject_GetAttrString(own(PyImport_ImportModule(module)).get(), name));
}

PyTypeObject* add_type(PyObject* module, PyType_Spec spec) {
  auto* type = reinterpret_cast<PyTypeObject*>(check(PyType_FromSpec(&spec)));
  check(PyModule_AddType(module, type));
  return type;
}

void add_methods(PyTypeObject* type, std::span<PyMethodDef> methods) {
  for (PyMethodDef& entry : methods) {
    set_attribute(type, entry.ml_name, own(PyDescr_NewMethod(type, &entry)));
  }
}

void add_properties(PyTypeObject* type, std::span<PyGetSetDef> properties) {
  for (PyGetSetDef& entry : properties) {
    set_attribute(type, entry.name, own(PyDescr_NewGetSet(type, &entry)));
  }
}

void add_exceptions(PyObject* module) {
  out_of_memory_error =
      add_exception(module, "rushlight.OutOfMemoryError", "A tensor's memory could not be had.");
  linalg_error = add_exception(module, "rushlight.linalg.LinAlgError",
                               "A matrix lacks a property that the op needs.");
}

}  // namespace rush::python
