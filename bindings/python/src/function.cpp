// The Python objects for the registry's functions, methods and properties.
#include "dispatch.h"

namespace rush::python {
namespace {

struct FunctionObject {
  PyObject ob_base;
  vectorcallfunc vectorcall;
  const Function* function;
  PyObject* extensions;  // Overloads written in Python, or null.
};

PyTypeObject* function_type;
PyTypeObject* method_type;

FunctionObject* as_function(PyObject* self) { return reinterpret_cast<FunctionObject*>(self); }

// A call that does not fit a Python function's signature fails before it has a frame.
bool clear_signature_error() {
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
  Ref exception(PyErr_GetRaisedException());
  if (!Ref(PyException_GetTraceback(exception.get()))) return true;
  PyErr_SetRaisedException(exception.release());
  return false;
}

PyObject* call_extensions(FunctionObject* self, const Arguments& arguments) {
  for (Py_ssize_t i = 0; self->extensions && i < PyList_GET_SIZE(self->extensions); ++i) {
    Ref result(PyObject_Vectorcall(PyList_GET_ITEM(self->extensions, i), arguments.items,
                                   arguments.count, arguments.names));
    if (result ? result.get() != Py_NotImplemented : !clear_signature_error()) {
      return result.release();
    }
  }
  refuse(*self->function, arguments);
}

PyObject* call(PyObject* self, PyObject* const* items, size_t count, PyObject* names) {
  Arguments arguments{items, PyVectorcall_NARGS(count), names};
  PyObject* result = dispatch(as_function(self)->function->overloads, arguments, {self, nullptr});
  return result ? result : call_extensions(as_function(self), arguments);
}

PyObject* bind_method(PyObject* self, PyObject* instance, PyObject*) {
  return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
}

PyObject* extend(PyObject* self, PyObject* overload) {
  PyObject*& extensions = as_function(self)->extensions;
  if (!extensions) extensions = check(PyList_New(0));
  check(PyList_Append(extensions, overload));
  Py_RETURN_NONE;
}

PyObject* get_name(PyObject* self, void*) {
  return PyUnicode_FromString(as_function(self)->function->name);
}

PyObject* get_qualified_name(PyObject* self, void*) {
  const Function& function = *as_function(self)->function;
  return PyUnicode_FromFormat(function.place == Place::kModule ? "%s" : "Tensor.%s", function.name);
}

PyObject* get_module(PyObject* self, void*) {
  const Function& function = *as_function(self)->function;
  if (function.place != Place::kModule) return PyUnicode_FromString("rushlight");
  return PyUnicode_FromFormat("rushlight._C.%s", function.module);
}

PyObject* get_doc(PyObject* self, void*) {
  const Function& function = *as_function(self)->function;
  std::string text;
  if (function.place != Place::kProperty) {
    for (const Overload* overload : function.overloads) {
      text += std::string(function.name) + overload->signature + "\n";
    }
    text += "\n";
  }
  return PyUnicode_FromString((text + function.doc).c_str());
}

// The class has a __module__ of its own, so this cannot be a descriptor.
PyObject* get_attribute(PyObject* self, PyObject* name) {
  if (PyUnicode_CompareWithASCIIString(name, "__module__") == 0) return get_module(self, nullptr);
  return PyObject_GenericGetAttr(self, name);
}

PyObject* represent(PyObject* self) {
  return PyUnicode_FromFormat("<built-in function %U>",
                              own(get_qualified_name(self, nullptr)).get());
}

PyObject* reduce(PyObject* self, PyObject*) { return get_qualified_name(self, nullptr); }

PyTypeObject* add_callable_type(PyObject* module, const char* name, bool binds) {
  static PyMemberDef members[] = {{"__vectorcalloffset__", Py_T_PYSSIZET,
                                   offsetof(FunctionObject, vectorcall), Py_READONLY, nullptr},
                                  {}};
  static PyGetSetDef properties[] = {
      {"__name__", guarded<get_name>, nullptr, nullptr, nullptr},
      {"__qualname__", guarded<get_qualified_name>, nullptr, nullptr, nullptr},
      {"__doc__", guarded<get_doc>, nullptr, nullptr, nullptr},
      {}};
  static PyMethodDef methods[] = {
      method<extend>("_extend", METH_O), method<reduce>("__reduce__", METH_NOARGS), {}};
  PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                         {Py_tp_members, members},
                         {Py_tp_getset, properties},
                         {Py_tp_methods, methods},
                         slot<get_attribute>(Py_tp_getattro),
                         slot<represent>(Py_tp_repr),
                         binds ? slot<bind_method>(Py_tp_descr_get) : PyType_Slot{},
                         {}};
  unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_IMMUTABLETYPE |
                   Py_TPFLAGS_DISALLOW_INSTANTIATION | (binds ? Py_TPFLAGS_METHOD_DESCRIPTOR : 0);
  return add_type(module, {name, sizeof(FunctionObject), 0, flags, slots});
}

void add_function(PyObject* module, const Function& function) {
  bool is_member = function.place != Place::kModule;
  if (is_member && PyDict_GetItemString(tensor_type->tp_dict, function.name)) {
    return;  // A hand-written member answers without a call to the op.
  }
  Ref object = own(PyType_GenericAlloc(is_member ? method_type : function_type, 0));
  as_function(object.get())->vectorcall = guarded<call>;
  as_function(object.get())->function = &function;
  if (function.place == Place::kProperty) {
    object = own(PyObject_CallFunction(&PyProperty_Type.ob_base.ob_base, "OOOs", object.get(),
                                       Py_None, Py_None, function.doc));
  }
  Ref owner = is_member ? share(&tensor_type->ob_base.ob_base)
                        : own(PyObject_GetAttrString(module, function.module));
  check(PyObject_SetAttrString(owner.get(), function.name, object.get()));
}

}  // namespace

void add_functions(PyObject* module) {
  load_keywords();
  function_type = add_callable_type(module, "rushlight._C.Function", false);
  method_type = add_callable_type(module, "rushlight._C.Method", true);
  for (const char* name : modules) {
    PyObject* submodule = check(PyImport_AddModule((std::string("rushlight._C.") + name).c_str()));
    check(PyModule_AddObjectRef(module, name, submodule));
  }
  for (const Function& function : functions) add_function(module, function);
}

}  // namespace rush::python
