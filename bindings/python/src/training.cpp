// The hot paths of nn.Module and the optimizers: member lookup, calls and step counts.
#include <algorithm>
#include <array>

#include "tensor.h"

namespace rush::python {
namespace {

// Interned attribute names.
std::array<PyObject*, 3> member_table_names;
std::array<PyObject*, 4> hook_table_names;
std::array<PyObject*, 4> global_hook_table_names;
PyObject* forward_name;
PyObject* call_impl_name;
PyObject* compiled_call_impl_name;
PyObject* getattribute_name;

PyObject* default_call_impl;
PyObject* default_getattribute;
PyObject* module_globals;   // Of rushlight.nn.modules.module, which has the global hook tables.
PyObject* call_with_hooks;  // Takes (module, args, kwargs).

PyObject* intern_name(const char* name) { return check(PyUnicode_InternFromString(name)); }

// Returns a borrowed reference, or null if `key` is missing.
PyObject* find_item(PyObject* dict, PyObject* key) {
  PyObject* item = PyDict_GetItemWithError(dict, key);
  if (!item && PyErr_Occurred()) throw PythonError{};
  return item;
}

PyObject* get_member(PyObject* self, PyObject* name) {
  Ref attributes = own(PyObject_GenericGetDict(self, nullptr));
  for (PyObject* table_name : member_table_names) {
    PyObject* found = find_item(attributes.get(), table_name);
    if (!found) continue;
    Ref table = share(found);
    if (PyDict_CheckExact(found)) [[likely]] {
      if (PyObject* member = find_item(found, name)) return Py_NewRef(member);
    } else if (check(PySequence_Contains(found, name))) {
      return PyObject_GetItem(found, name);
    }
  }
  fail(PyExc_AttributeError, "'%s' object has no attribute %R", Py_TYPE(self)->tp_name, name);
}

// A table that is missing or is not a dict counts as not empty, so that Python code handles it.
bool are_tables_empty(PyObject* attributes, std::span<PyObject*> table_names) {
  return std::ranges::all_of(table_names, [&](PyObject* name) {
    PyObject* table = find_item(attributes, name);
    return table && PyDict_Check(table) && PyDict_GET_SIZE(table) == 0;
  });
}

PyObject* call_method(PyObject* self, PyObject* attributes, PyObject* name, PyObject* args,
                      PyObject* kwargs) {
  std::array<PyObject*, 4> stack;
  std::span<PyObject*> items = items_of(args);
  // For a class with __getattr__, CPython's own method calls allocate a bound method.
  if (!kwargs && items.size() < stack.size() && !find_item(attributes, name) &&
      _PyType_Lookup(Py_TYPE(self), getattribute_name) == default_getattribute) {
    PyObject* function = _PyType_Lookup(Py_TYPE(self), name);
    if (function && PyFunction_Check(function)) [[likely]] {
      stack[0] = self;
      std::ranges::copy(items, stack.begin() + 1);
      return PyObject_Vectorcall(share(function).get(), stack.data(), items.size() + 1, nullptr);
    }
  }
  return PyObject_Call(own(PyObject_GetAttr(self, name)).get(), args, kwargs);
}

PyObject* run_forward(PyObject* self, PyObject* attributes, PyObject* args, PyObject* kwargs) {
  if (!call_with_hooks) fail(PyExc_TypeError, "_ModuleBase is only a base class for nn.Module");
  if (are_tables_empty(attributes, hook_table_names) &&
      are_tables_empty(module_globals, global_hook_table_names)) [[likely]] {
    return call_method(self, attributes, forward_name, args, kwargs);
  }
  Ref kwargs_copy = own(kwargs ? PyDict_Copy(kwargs) : PyDict_New());
  return PyObject_CallFunctionObjArgs(call_with_hooks, self, args, kwargs_copy.get(), nullptr);
}

PyObject* call_impl(PyObject* self, PyObject* args, PyObject* kwargs) {
  return run_forward(self, own(PyObject_GenericGetDict(self, nullptr)).get(), args, kwargs);
}

PyObject* call_module(PyObject* self, PyObject* args, PyObject* kwargs) {
  Ref attributes = own(PyObject_GenericGetDict(self, nullptr));
  PyObject* compiled = find_item(attributes.get(), compiled_call_impl_name);
  if (compiled && compiled != Py_None) return PyObject_Call(share(compiled).get(), args, kwargs);
  bool is_overridden = _PyType_Lookup(Py_TYPE(self), call_impl_name) != default_call_impl ||
                       find_item(attributes.get(), call_impl_name);
  return is_overridden ? call_method(self, attributes.get(), call_impl_name, args, kwargs)
                       : run_forward(self, attributes.get(), args, kwargs);
}

PyObject* set_hook_runner(PyObject*, PyObject* arguments) {
  PyObject *globals, *hook_runner;
  parse(arguments, "O!O", &PyDict_Type, &globals, &hook_runner);
  Py_XSETREF(module_globals, Py_NewRef(globals));
  Py_XSETREF(call_with_hooks, Py_NewRef(hook_runner));
  Py_RETURN_NONE;
}

// It has no fields, so a module can also inherit from any built-in type.
void add_module_base(PyObject* module) {
  member_table_names = {intern_name("_parameters"), intern_name("_buffers"),
                        intern_name("_modules")};
  hook_table_names = {intern_name("_forward_pre_hooks"), intern_name("_forward_hooks"),
                      intern_name("_backward_pre_hooks"), intern_name("_backward_hooks")};
  global_hook_table_names = {
      intern_name("_global_forward_pre_hooks"), intern_name("_global_forward_hooks"),
      intern_name("_global_backward_pre_hooks"), intern_name("_global_backward_hooks")};
  getattribute_name = intern_name("__getattribute__");
  default_getattribute = _PyType_Lookup(&PyBaseObject_Type, getattribute_name);
  forward_name = intern_name("forward");
  call_impl_name = intern_name("_call_impl");
  compiled_call_impl_name = intern_name("_compiled_call_impl");
  static PyMethodDef methods[] = {
      method<get_member>("__getattr__", METH_O, "Finds a parameter, buffer or child module."),
      method<call_impl>("_call_impl", METH_VARARGS | METH_KEYWORDS,
                        "Runs `forward` and its hooks."),
      {}};
  PyType_Slot slots[] = {slot<call_module>(Py_tp_call), {Py_tp_methods, methods}, {}};
  unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  auto* type = add_type(module, {"rushlight._C._ModuleBase", sizeof(PyObject), 0, flags, slots});
  default_call_impl = check(PyObject_GetAttr(&type->ob_base.ob_base, call_impl_name));
}

// Adds 1 to an optimizer's state["step"] in place, and returns the new count as an int.
PyObject* increment_step(PyObject*, PyObject* step) {
  rush_tensor_info info = info_of(expect_tensor(step, "an optimizer's state['step']"));
  // For a small parameter, two op calls cost as much as the update. An observer must see them.
  if (!context.observer && info.dtype == RUSH_FLOAT32 && info.device.type == RUSH_CPU &&
      info.numel == 1 && !info.is_neg) [[likely]] {
    return PyLong_FromDouble(++*static_cast<float*>(info.data));
  }
  return PyNumber_Long(own(PyObject_CallMethod(step, "add_", "i", 1)).get());
}

}  // namespace

void add_training(PyObject* module) {
  static PyMethodDef functions[] = {method<set_hook_runner>("_set_hook_runner", METH_VARARGS),
                                    method<increment_step>("_increment_step", METH_O),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
  add_module_base(module);
}

}  // namespace rush::python
