// What rushlight.serialization needs of the runtime.
#include <algorithm>
#include <cstring>

#include "objects.h"
#include "tensor.h"

namespace rush::python {
namespace {

rush_error* call_write(void* write, const void* data, int64_t size) {
  return call_back(nullptr, [&] {
    // A file object may keep what it is given, so it gets copies that it can own.
    constexpr int64_t kStep = 256 << 10;
    for (int64_t at = 0; at < size; at += kStep) {
      Ref bytes = own(PyBytes_FromStringAndSize(static_cast<const char*>(data) + at,
                                                std::min(kStep, size - at)));
      own(PyObject_CallOneArg(static_cast<PyObject*>(write), bytes.get()));
    }
  });
}

rush_error* call_read(void* read, int64_t offset, void* data, int64_t size) {
  return call_back(nullptr, [&] {
    Ref bytes =
        own(PyObject_CallFunction(static_cast<PyObject*>(read), "LL",
                                  static_cast<long long>(offset), static_cast<long long>(size)));
    if (!PyBytes_Check(bytes.get()) || Py_SIZE(bytes.get()) != size) {
      fail(PyExc_OSError, "load: the file object did not give the %lld bytes that were asked for",
           static_cast<long long>(size));
    }
    std::memcpy(data, PyBytes_AS_STRING(bytes.get()), size);
  });
}

rush_error* call_relocate(void* relocate, rush_tensor* storage, const char* location,
                          rush_tensor** replacement) {
  return call_back(nullptr, [&] {
    Ref result = own(PyObject_CallFunction(static_cast<PyObject*>(relocate), "Ns",
                                           wrap_borrowed(storage), location));
    if (result.get() == Py_None) return;
    *replacement = expect_tensor(result.get(), "what map_location gives");
    rush_tensor_retain(*replacement);
  });
}

// The destination is a path as bytes, or a function that writes.
PyObject* save(PyObject*, PyObject* arguments) {
  PyObject *object, *attributes, *destination;
  int format;
  parse(arguments, "OOiO", &object, &attributes, &format, &destination);
  Tagged value = to_tagged(object, true);
  if (attributes != Py_None) {
    rush_value* with_attributes;
    check(rush_value_with_class(value.get(), RUSH_CLASS_PLAIN, to_tagged(attributes, true).get(),
                                &with_attributes));
    value.reset(with_attributes);
  }
  const char* path = nullptr;
  if (PyBytes_Check(destination) && !PyArg_Parse(destination, "y", &path)) return nullptr;
  check(run(kLongCallElements, [&] {
    return path ? rush_save(value.get(), format, path)
                : rush_save_stream(value.get(), format, call_write, destination);
  }));
  Py_RETURN_NONE;
}

// The source is a path as bytes, (the bytes, where to start), or (a function that reads, the
// size). Gives the object, its attributes, and where the checkpoint ended.
PyObject* load(PyObject*, PyObject* arguments) {
  refuse_while_tracing("load()");
  PyObject *source, *relocate;
  int mmap, only_safetensors;
  parse(arguments, "OOpp", &source, &relocate, &mmap, &only_safetensors);
  rush_load_options options{nullptr, nullptr, relocate, mmap != 0, only_safetensors != 0};
  if (PyCallable_Check(relocate)) {
    options.relocate = call_relocate;
  } else if (!PyArg_Parse(relocate, "z", &options.map_location)) {
    return nullptr;
  }
  const char* path = nullptr;
  PyObject* contents = nullptr;
  long long number = 0;
  if (!(PyBytes_Check(source) ? PyArg_Parse(source, "y", &path)
                              : PyArg_Parse(source, "(OL)", &contents, &number))) {
    return nullptr;
  }
  rush_value* loaded;
  int64_t end = 0;
  check(run(kLongCallElements, [&] {
    if (path) return rush_load(path, &options, &loaded);
    if (!PyBytes_Check(contents)) {
      return rush_load_stream(call_read, contents, number, &options, &end, &loaded);
    }
    int64_t start = std::clamp<int64_t>(number, 0, Py_SIZE(contents));
    return rush_load_bytes(PyBytes_AS_STRING(contents) + start, Py_SIZE(contents) - start, &options,
                           &end, &loaded);
  }));
  Tagged value(loaded);
  rush_value_class value_class;
  rush_value* attributes;
  check(rush_value_get_class(loaded, &value_class, &attributes));
  try {
    Ref object = from_tagged(loaded);
    Ref metadata = only_safetensors && attributes ? from_tagged(attributes) : share(Py_None);
    return Py_BuildValue("OOL", object.get(), metadata.get(), static_cast<long long>(end));
  } catch (const PythonError&) {
    // An unhashable key, or text that is not UTF-8.
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError))
      throw;
    std::unique_ptr<rush_error, Releaser<rush_error_release>> cause(capture_exception());
    fail(import_from("rushlight.serialization", "CheckpointError").get(),
         "load: the file is damaged: %S",
         static_cast<PyObject*>(rush_error_user_data(cause.get())));
  }
}

}  // namespace

void add_checkpoints(PyObject* module) {
  static PyMethodDef functions[] = {
      method<save>("_save", METH_VARARGS), method<load>("_load", METH_VARARGS), {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
