// What rushlight.cuda is built on. A stream is passed as its address, and an event in a capsule.
#include "tensor.h"

namespace rush::python {

#ifdef __wasm__
void add_cuda(PyObject*) {}
#else
namespace {

constexpr const char* kEvent = "rush_cuda_event";

int32_t index_in(PyObject* object) {
  int index;
  if (!PyArg_Parse(object, "i", &index)) throw PythonError{};
  return index;
}

void* address_in(PyObject* object) {
  void* address = PyLong_AsVoidPtr(object);
  if (PyErr_Occurred()) throw PythonError{};
  return address;
}

rush_cuda_stream* stream_in(PyObject* object) {
  return static_cast<rush_cuda_stream*>(address_in(object));
}

rush_cuda_event* event_in(PyObject* capsule) {
  void* event = PyCapsule_GetPointer(capsule, kEvent);
  if (!event) throw PythonError{};
  return static_cast<rush_cuda_event*>(event);
}

PyObject* without_gil(auto call) {
  check(run(kLongCallElements, call));
  Py_RETURN_NONE;
}

PyObject* info(PyObject*, PyObject* index) {
  rush_cuda_info found;
  check(rush_cuda_get_info(index_in(index), &found));
  return Py_BuildValue("siiiLL", found.name, found.major, found.minor, found.processors,
                       static_cast<long long>(found.total_bytes),
                       static_cast<long long>(found.free_bytes));
}

PyObject* synchronize(PyObject*, PyObject* index) {
  return without_gil([device = index_in(index)] { return rush_cuda_synchronize(device); });
}

PyObject* memory(PyObject*, PyObject* index) {
  rush_cuda_memory use;
  check(rush_cuda_get_memory(index_in(index), &use));
  const int64_t counts[] = {use.allocated, use.peak_allocated, use.reserved, use.peak_reserved};
  return build_tuple(4, [&](Py_ssize_t i) { return PyLong_FromLongLong(counts[i]); });
}

PyObject* reset_peaks(PyObject*, PyObject* index) {
  check(rush_cuda_reset_peaks(index_in(index)));
  Py_RETURN_NONE;
}

PyObject* empty_cache(PyObject*, PyObject*) { return without_gil(rush_cuda_empty_cache); }

PyObject* get_stream(PyObject*, PyObject* arguments) {
  int index, is_default;
  parse(arguments, "ip", &index, &is_default);
  rush_cuda_stream* stream;
  check(rush_cuda_get_stream(index, is_default, &stream));
  return Py_BuildValue("NN", PyLong_FromVoidPtr(stream),
                       PyLong_FromVoidPtr(rush_cuda_stream_handle(stream)));
}

PyObject* current_stream(PyObject*, PyObject*) { return PyLong_FromVoidPtr(context.stream); }

PyObject* set_stream(PyObject*, PyObject* stream) {
  context.stream = stream_in(stream);
  Py_RETURN_NONE;
}

PyObject* query_stream(PyObject*, PyObject* stream) {
  bool is_idle;
  check(rush_cuda_stream_query(stream_in(stream), &is_idle));
  return PyBool_FromLong(is_idle);
}

PyObject* record_event(PyObject*, PyObject* arguments) {
  PyObject* stream;
  int keeps_time;
  parse(arguments, "Op", &stream, &keeps_time);
  rush_cuda_event* event;
  check(rush_cuda_event_record(stream_in(stream), keeps_time, &event));
  return PyCapsule_New(event, kEvent,
                       [](PyObject* own) { rush_cuda_event_release(event_in(own)); });
}

PyObject* query_event(PyObject*, PyObject* event) {
  bool has_passed;
  check(rush_cuda_event_query(event_in(event), &has_passed));
  return PyBool_FromLong(has_passed);
}

PyObject* wait_for_event(PyObject*, PyObject* capsule) {
  return without_gil([event = event_in(capsule)] { return rush_cuda_event_synchronize(event); });
}

PyObject* hold_back(PyObject*, PyObject* arguments) {
  PyObject *event, *handle;
  int index;
  parse(arguments, "OiO", &event, &index, &handle);
  check(rush_cuda_event_hold_back(event_in(event), index, address_in(handle)));
  Py_RETURN_NONE;
}

PyObject* elapsed(PyObject*, PyObject* arguments) {
  PyObject *start, *end;
  parse(arguments, "OO", &start, &end);
  double milliseconds;
  check(rush_cuda_event_elapsed(event_in(start), event_in(end), &milliseconds));
  return PyFloat_FromDouble(milliseconds);
}

PyObject* record_stream(PyObject*, PyObject* arguments) {
  PyObject *tensor, *stream;
  parse(arguments, "OO", &tensor, &stream);
  check(rush_cuda_record_stream(expect_tensor(tensor, "self"), stream_in(stream)));
  Py_RETURN_NONE;
}

PyObject* is_pinned(PyObject*, PyObject* tensor) {
  return PyBool_FromLong(rush_cuda_is_pinned(expect_tensor(tensor, "self")));
}

// NVRTC and cuBLAS are wherever pip put them.
void name_package_folders() {
  PyObject* folders = PySys_GetObject("path");
  if (!folders || !is_list_or_tuple(folders)) return;
  for (PyObject* folder : items_of(folders)) {
    if (!PyUnicode_Check(folder) || PyUnicode_GET_LENGTH(folder) == 0) continue;
    const Ref bytes = own(PyUnicode_EncodeFSDefault(folder));
    check(rush_cuda_add_package_folder(PyBytes_AS_STRING(bytes.get())));
  }
}

}  // namespace

void add_cuda(PyObject* module) {
  static PyMethodDef functions[] = {method<info>("_cuda_info", METH_O),
                                    method<synchronize>("_cuda_synchronize", METH_O),
                                    method<memory>("_cuda_memory", METH_O),
                                    method<reset_peaks>("_cuda_reset_peaks", METH_O),
                                    method<empty_cache>("_cuda_empty_cache", METH_NOARGS),
                                    method<get_stream>("_cuda_get_stream", METH_VARARGS),
                                    method<current_stream>("_cuda_current_stream", METH_NOARGS),
                                    method<set_stream>("_cuda_set_stream", METH_O),
                                    method<query_stream>("_cuda_query_stream", METH_O),
                                    method<record_event>("_cuda_record_event", METH_VARARGS),
                                    method<query_event>("_cuda_query_event", METH_O),
                                    method<wait_for_event>("_cuda_wait_for_event", METH_O),
                                    method<hold_back>("_cuda_hold_back", METH_VARARGS),
                                    method<elapsed>("_cuda_elapsed", METH_VARARGS),
                                    method<record_stream>("_cuda_record_stream", METH_VARARGS),
                                    method<is_pinned>("_cuda_is_pinned", METH_O),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
  name_package_folders();
}
#endif

}  // namespace rush::python
