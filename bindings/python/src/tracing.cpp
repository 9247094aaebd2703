#include "tracing.h"

#include "tensor.h"

namespace rush::python {
namespace {

PyObject* is_tracing(PyObject*, PyObject*) { return PyBool_FromLong(current_tracer != nullptr); }

PyObject* is_traced(PyObject*, PyObject* tensor) {
  return PyBool_FromLong(rush_tracer_has_tensor(current_tracer, expect_tensor(tensor, "tensor")));
}

PyObject* abandon_current_trace(PyObject*, PyObject*) {
  abandon_trace();
  Py_RETURN_NONE;
}

}  // namespace

constinit thread_local rush_tracer* current_tracer = nullptr;

void abandon_trace() {
  if (std::exchange(current_tracer, nullptr)) context.observer = nullptr;
}

void refuse_while_tracing(const char* what) {
  if (!current_tracer) return;
  fail(PyExc_RuntimeError, "jit.trace: %s bypasses the ops, which a trace cannot follow", what);
}

void add_tracing(PyObject* module) {
  static PyMethodDef functions[] = {method<is_tracing>("_is_tracing", METH_NOARGS),
                                    method<is_traced>("_is_traced", METH_O),
                                    method<abandon_current_trace>("_abandon_trace", METH_NOARGS),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
