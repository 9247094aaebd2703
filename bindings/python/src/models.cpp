// What rushlight.jit needs of the runtime. A model travels in a capsule.
#include "objects.h"
#include "tensor.h"
#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

constexpr const char* kCapsule = "rushlight.model";
using Text = std::unique_ptr<char, Releaser<rush_free>>;

rush_model* model_in(PyObject* capsule) {
  void* model = PyCapsule_GetPointer(capsule, kCapsule);
  if (!model) throw PythonError{};
  return static_cast<rush_model*>(model);
}

PyObject* wrap_model(rush_model* model) {
  PyObject* capsule =
      PyCapsule_New(model, kCapsule, [](PyObject* self) { rush_model_release(model_in(self)); });
  if (!capsule) rush_model_release(model);
  return capsule;
}

rush_device optional_device(PyObject* object) {
  rush_device device{RUSH_DEVICE_NONE, -1};
  if (object != Py_None && !read_device(object, device))
    fail(PyExc_TypeError, "%R is not a device", object);
  return device;
}

// A model's lock may be held by a long run, so every call lets go of the GIL.
void call(auto function) { check(run(kLongCallElements, function)); }

PyObject* text_of(const Text& text) {
  return PyUnicode_DecodeUTF8(text.get(), strlen(text.get()), "replace");
}

// The source is a path as bytes, or a memoryview of the contents.
PyObject* load_model(PyObject*, PyObject* arguments) {
  PyObject *source, *place;
  int is_mapped;
  parse(arguments, "OOp", &source, &place, &is_mapped);
  const rush_device device = optional_device(place);
  rush_model* model;
  if (PyMemoryView_Check(source)) {
    const Py_buffer* contents = PyMemoryView_GET_BUFFER(source);
    call([&] { return rush_model_load_bytes(contents->buf, contents->len, device, &model); });
  } else {
    const char* path;
    if (!PyArg_Parse(source, "y", &path)) return nullptr;
    const auto load = is_mapped ? rush_model_load_mapped : rush_model_load;
    call([&] { return load(path, device, &model); });
  }
  return wrap_model(model);
}

// Returns None if the trace was abandoned.
PyObject* trace_model(PyObject*, PyObject* arguments) {
  PyObject *state, *inputs, *forward, *mode;
  parse(arguments, "OOOO", &state, &inputs, &forward, &mode);
  rush_tracer* made;
  check(rush_tracer_new(to_tagged(state).get(), to_tagged(inputs).get(), &made));
  const std::unique_ptr<rush_tracer, Releaser<rush_tracer_release>> tracer(made);
  check(rush_tracer_set_training(made, {mode != Py_None, mode == Py_True}));
  const rush_observer* outer_observer = std::exchange(context.observer, rush_tracer_observer(made));
  rush_tracer* outer_tracer = std::exchange(current_tracer, made);
  const Ref outputs(PyObject_CallNoArgs(forward));
  const bool is_abandoned = !std::exchange(current_tracer, outer_tracer);
  context.observer = outer_observer;
  check(outputs.get());
  if (is_abandoned) Py_RETURN_NONE;
  rush_model* model;
  check(rush_tracer_finish(made, to_tagged(outputs.get()).get(), &model));
  return wrap_model(model);
}

// Whether a list of dicts holds exactly the objects in `values`. It runs before each call of a
// model, and in Python would take as long as a small one.
PyObject* has_same_values(PyObject*, PyObject* arguments) {
  PyObject *tables, *values;
  parse(arguments, "O!O!", &PyList_Type, &tables, &PyList_Type, &values);
  std::span<PyObject*> expected = items_of(values);
  for (PyObject* table : items_of(tables)) {
    PyObject* value;
    for (Py_ssize_t position = 0; PyDict_Next(table, &position, nullptr, &value);) {
      if (expected.empty() || expected.front() != value) Py_RETURN_FALSE;
      expected = expected.subspan(1);
    }
  }
  return PyBool_FromLong(expected.empty());
}

PyObject* inspect_model(PyObject*, PyObject* arguments) {
  const char* path;
  parse(arguments, "y", &path);
  char* text;
  call([&] { return rush_model_inspect(path, &text); });
  return text_of(Text(text));
}

PyObject* run_model(PyObject*, PyObject* arguments) {
  PyObject *capsule, *positional, *named;
  parse(arguments, "OOO", &capsule, &positional, &named);
  rush_model* model = model_in(capsule);
  const Tagged first = to_tagged(positional), second = to_tagged(named);
  rush_value* result;
  call([&] { return rush_model_run(&context, model, first.get(), second.get(), &result); });
  return from_tagged(Tagged(result).get()).release();
}

// With no path, gives the bytes.
PyObject* save_model(PyObject*, PyObject* arguments) {
  PyObject *capsule, *destination;
  parse(arguments, "OO", &capsule, &destination);
  const rush_model* model = model_in(capsule);
  const char* path = nullptr;
  if (destination != Py_None && !PyArg_Parse(destination, "y", &path)) return nullptr;
  void* data = nullptr;
  int64_t size = 0;
  call([&] {
    return path ? rush_model_save(model, path) : rush_model_save_bytes(model, &data, &size);
  });
  return PyBytes_FromStringAndSize(Text(static_cast<char*>(data)).get(), size);
}

// Gives its summary, its training mode and its state.
PyObject* describe_model(PyObject*, PyObject* capsule) {
  const rush_model* model = model_in(capsule);
  char* summary;
  bool is_training;
  rush_value* state;
  call([&] { return rush_model_describe(model, &summary); });
  const Text text(summary);
  call([&] { return rush_model_is_training(model, &is_training); });
  call([&] { return rush_model_get_state(model, &state); });
  const Ref tensors = from_tagged(Tagged(state).get());
  return Py_BuildValue("NOO", text_of(text), is_training ? Py_True : Py_False, tensors.get());
}

PyObject* set_model_tensor(PyObject*, PyObject* arguments) {
  PyObject *capsule, *object;
  const char* name;
  parse(arguments, "OsO", &capsule, &name, &object);
  rush_model* model = model_in(capsule);
  rush_tensor* tensor = expect_tensor(object, name);
  call([&] { return rush_model_set_tensor(model, name, tensor); });
  Py_RETURN_NONE;
}

PyObject* compare_modes(PyObject*, PyObject* arguments) {
  PyObject *capsule, *other;
  parse(arguments, "OO", &capsule, &other);
  rush_model* result;
  check(rush_model_compare_modes(model_in(capsule), other == Py_None ? nullptr : model_in(other),
                                 &result));
  return wrap_model(result);
}

PyObject* train_model(PyObject*, PyObject* arguments) {
  PyObject* capsule;
  int mode;
  parse(arguments, "Op", &capsule, &mode);
  rush_model* model = model_in(capsule);
  call([&] { return rush_model_set_training(model, mode); });
  Py_RETURN_NONE;
}

PyObject* convert_model(PyObject*, PyObject* arguments) {
  PyObject *capsule, *place, *type;
  parse(arguments, "OOO", &capsule, &place, &type);
  rush_model* model = model_in(capsule);
  const rush_device device = optional_device(place);
  rush_dtype dtype = RUSH_DTYPE_NONE;
  if (type != Py_None && !read_dtype(type, dtype)) fail(PyExc_TypeError, "%R is not a dtype", type);
  call([&] { return rush_model_to(model, device, dtype); });
  Py_RETURN_NONE;
}

}  // namespace

void add_models(PyObject* module) {
  static PyMethodDef functions[] = {method<load_model>("_load_model", METH_VARARGS),
                                    method<trace_model>("_trace_model", METH_VARARGS),
                                    method<has_same_values>("_has_same_values", METH_VARARGS),
                                    method<inspect_model>("_inspect_model", METH_VARARGS),
                                    method<run_model>("_run_model", METH_VARARGS),
                                    method<save_model>("_save_model", METH_VARARGS),
                                    method<describe_model>("_describe_model", METH_O),
                                    method<set_model_tensor>("_set_model_tensor", METH_VARARGS),
                                    method<compare_modes>("_compare_modes", METH_VARARGS),
                                    method<train_model>("_train_model", METH_VARARGS),
                                    method<convert_model>("_convert_model", METH_VARARGS),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
  add_tracing(module);
}

}  // namespace rush::python
