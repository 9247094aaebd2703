// rushlight._C, and the process-wide settings.
#include "creation.h"
#include "dispatch.h"
#include "values.h"

namespace rush::python {
namespace {

PyObject* get_default_dtype(PyObject*, PyObject*) { return from_dtype(rush_get_default_dtype()); }

PyObject* set_default_dtype(PyObject*, PyObject* object) {
  rush_dtype dtype;
  if (!read_dtype(object, dtype)) {
    fail(PyExc_TypeError, "set_default_dtype: %R is not a dtype", object);
  }
  check(rush_set_default_dtype(dtype));
  Py_RETURN_NONE;
}

PyObject* promote_types(PyObject*, PyObject* arguments) {
  PyObject* objects[2];
  rush_dtype dtypes[2];
  parse(arguments, "OO", &objects[0], &objects[1]);
  if (!read_dtype(objects[0], dtypes[0]) || !read_dtype(objects[1], dtypes[1])) {
    fail(PyExc_TypeError, "expected two dtypes, but got %R", arguments);
  }
  return from_dtype(rush_dtype_promote(dtypes[0], dtypes[1]));
}

PyObject* get_num_threads(PyObject*, PyObject*) { return PyLong_FromLong(rush_get_num_threads()); }

PyObject* set_num_threads(PyObject*, PyObject* arguments) {
  int count;
  parse(arguments, "i:set_num_threads", &count);
  check(rush_set_num_threads(count));
  Py_RETURN_NONE;
}

PyObject* instruction_set(PyObject*, PyObject*) {
  const char* name;
  check(rush_instruction_set(&name));
  return PyUnicode_FromString(name);
}

PyObject* memory_stats(PyObject*, PyObject*) {
  rush_memory_stats stats = rush_get_memory_stats();
  return Py_BuildValue("{sLsL}", "live_bytes", static_cast<long long>(stats.live_bytes),
                       "cached_bytes", static_cast<long long>(stats.cached_bytes));
}

PyObject* empty_cache(PyObject*, PyObject*) {
  rush_empty_cache();
  Py_RETURN_NONE;
}

PyObject* get_print_options(PyObject*, PyObject*) {
  rush_print_options options = rush_get_print_options();
  PyObject* scientific = options.scientific.value ? Py_True : Py_False;
  return Py_BuildValue("iLiiO", options.precision, static_cast<long long>(options.threshold),
                       options.edge_items, options.line_width,
                       options.scientific.present ? scientific : Py_None);
}

PyObject* set_print_options(PyObject*, PyObject* arguments) {
  rush_print_options options;
  long long threshold;
  PyObject* scientific;
  parse(arguments, "iLiiO:set_printoptions", &options.precision, &threshold, &options.edge_items,
        &options.line_width, &scientific);
  options.threshold = threshold;
  options.scientific = {scientific != Py_None, check(PyObject_IsTrue(scientific)) != 0};
  check(rush_set_print_options(options));
  Py_RETURN_NONE;
}

PyObject* parse_device(PyObject*, PyObject* object) {
  rush_device device;
  if (!read_device(object, device)) {
    fail(PyExc_TypeError, "device(): expected a str, an int or a device, but got %R", object);
  }
  return Py_BuildValue("si", rush_device_type_name(device.type), device.index);
}

PyObject* cuda_device_count(PyObject*, PyObject*) {
  return PyLong_FromLong(rush_device_count(RUSH_CUDA));
}

PyObject* create_module() {
  if (rush_abi_version() != RUSH_ABI_VERSION) {
    fail(PyExc_ImportError, "librushlight has ABI version %d, but this binding needs %d",
         rush_abi_version(), RUSH_ABI_VERSION);
  }
  static PyMethodDef functions[] = {
      method<get_default_dtype>("get_default_dtype", METH_NOARGS, "The dtype of Python's floats."),
      method<set_default_dtype>("set_default_dtype", METH_O, "Sets the dtype of Python's floats."),
      method<get_num_threads>("get_num_threads", METH_NOARGS, "How many threads an op may use."),
      method<set_num_threads>("set_num_threads", METH_VARARGS, "Limits the threads of an op."),
      method<instruction_set>("instruction_set", METH_NOARGS, "Which kernels are in use."),
      method<memory_stats>("memory_stats", METH_NOARGS, "The bytes in use, and kept for reuse."),
      method<empty_cache>("empty_cache", METH_NOARGS, "Returns cached memory to the system."),
      method<get_print_options>("_get_print_options", METH_NOARGS),
      method<set_print_options>("_set_print_options", METH_VARARGS),
      method<promote_types>("_promote_types", METH_VARARGS),
      method<parse_device>("_parse_device", METH_O),
      method<cuda_device_count>("_cuda_device_count", METH_NOARGS),
      {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                   "rushlight._C",
                                   nullptr,
                                   -1,
                                   functions,
                                   nullptr,
                                   nullptr,
                                   nullptr,
                                   nullptr};
  Ref owner = own(PyModule_Create(&definition));
  PyObject* module = owner.get();
  check(PyModule_AddStringConstant(module, "__version__", rush_version()));
  load_types();
  add_exceptions(module);
  add_generator(module);
  add_tensor_type(module);
  add_attributes();
  add_elements(module);
  add_autograd(module);
  add_creation(module);
  add_interchange(module);
  add_checkpoints(module);
  add_cuda(module);
  add_models(module);
  add_profiler(module);
  add_training(module);
  add_functions(module);
  return owner.release();
}

}  // namespace
}  // namespace rush::python

PyMODINIT_FUNC PyInit__C() { return rush::python::guarded<rush::python::create_module>(); }
