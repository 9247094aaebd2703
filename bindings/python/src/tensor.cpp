#include "tensor.h"

#include <vector>

namespace rush::python {

PyTypeObject* tensor_type;

namespace {

// Plain tensors are recycled, and stay out of the cycle collector until they get attributes or
// can reach a callback.
constexpr int kMaxSpares = 256;
TensorObject* spares[kMaxSpares];
int spare_count = 0;

int64_t live_callback_count = 0;  // The GIL guards it.

PyObject* disabled_torch_function;
constinit thread_local bool is_intercepting = false;

PyObject* attach(TensorObject* self, Handle tensor) {
  self->handle = tensor.release();
  rush_tensor_set_host(self->handle, self, nullptr);
  return &self->ob_base;
}

TensorObject* allocate() {
  if (spare_count > 0) [[likely]] {
    TensorObject* self = spares[--spare_count];
    PyObject_Init(&self->ob_base, tensor_type);
    return self;
  }
  PyObject* self = check(PyType_GenericAlloc(tensor_type, 0));
  PyObject_GC_UnTrack(self);
  return as_tensor(self);
}

void release_parked(void* host) {
  static_cast<TensorObject*>(host)->handle = nullptr;
  release_object(host);
}

// Keeps the class and attributes of an object whose tensor the runtime still holds.
void park(TensorObject* self) {
  Py_SET_REFCNT(&self->ob_base, 1);
  self->is_parked = true;
  rush_tensor_set_host(self->handle, self, release_parked);
  rush_tensor_release(self->handle);
}

void deallocate(PyObject* object) {
  TensorObject* self = as_tensor(object);
  PyTypeObject* type = Py_TYPE(object);
  bool is_plain = type == tensor_type && !self->dict;
  if (std::exchange(self->is_tracked, false) || !is_plain) PyObject_GC_UnTrack(object);
  if (self->handle) rush_tensor_set_host(self->handle, nullptr, nullptr);
  if (self->weak_references) PyObject_ClearWeakRefs(object);
  if (!is_plain && self->handle && rush_tensor_use_count(self->handle) > 1 &&
      !rush_tensor_get_host(self->handle)) {
    return park(self);
  }
  rush_tensor_release(self->handle);
  if (is_plain && spare_count < kMaxSpares) {
    spares[spare_count++] = self;
  } else {
    Py_CLEAR(self->dict);
    type->tp_free(object);
  }
  Py_DECREF(type);
}

struct Visitor {
  visitproc visit;
  void* arg;
};

int visit_host_object(void* object, rush_destructor destroy, void* state) {
  const auto [visit, arg] = *static_cast<Visitor*>(state);
  if (destroy == release_callback) Py_VISIT(static_cast<PyObject*>(object));
  if (destroy == release_parked) Py_VISIT(static_cast<TensorObject*>(object)->dict);
  return 0;
}

// While the runtime holds the tensor too, or may be about to, its attributes are not garbage.
int traverse(PyObject* object, visitproc visit, void* arg) {
  TensorObject* self = as_tensor(object);
  if (WithoutGil::running || (self->handle && rush_tensor_use_count(self->handle) > 1)) return 0;
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(self->dict);
  Visitor visitor{visit, arg};
  return live_callback_count ? rush_tensor_traverse(self->handle, visit_host_object, &visitor) : 0;
}

PyObject* get_dict(PyObject* self, void*) {
  PyObject* dict = check(PyObject_GenericGetDict(self, nullptr));
  track_for_gc(self);
  return dict;
}

int set_attribute(PyObject* self, PyObject* name, PyObject* value) {
  int status = PyObject_GenericSetAttr(self, name, value);
  if (as_tensor(self)->dict) track_for_gc(self);
  return status;
}

Py_hash_t hash(PyObject* self) { return reinterpret_cast<Py_hash_t>(self); }

PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  Ref legacy_new = import_from("rushlight._creation", "legacy_new");
  return PyObject_CallFunction(legacy_new.get(), "OOO", type, arguments,
                               keywords ? keywords : Py_None);
}

PyObject* retype(PyObject*, PyObject* arguments) {
  PyTypeObject* type;
  PyObject* source;
  int detaches = false;
  parse(arguments, "O!O!|p", &PyType_Type, &type, tensor_type, &source, &detaches);
  if (!PyType_IsSubtype(type, tensor_type)) {
    fail(PyExc_TypeError, "%s is not a subclass of Tensor", type->tp_name);
  }
  Handle alias = produce(detaches ? rush_detach : rush_alias, &context, handle_of(source));
  if (type == tensor_type) return wrap(std::move(alias));
  Ref hook = own(PyObject_GetAttrString(&type->ob_base.ob_base, "__torch_function__"));
  TensorObject* self = as_tensor(check(type->tp_alloc(type, 0)));
  self->intercepts = hook.get() != disabled_torch_function;
  return attach(self, std::move(alias));
}

PyObject* set_intercepting(PyObject*, PyObject* value) {
  return PyBool_FromLong(std::exchange(is_intercepting, value == Py_True));
}

PyObject* decline(PyObject*, PyObject*) { Py_RETURN_NOTIMPLEMENTED; }

}  // namespace

void track_for_gc(PyObject* tensor) {
  if (!PyObject_GC_IsTracked(tensor)) PyObject_GC_Track(tensor);
  as_tensor(tensor)->is_tracked = true;
}

PyObject* retain_callback(Ref callback) {
  ++live_callback_count;
  return callback.release();
}

void release_callback(void* callback) {
  if (!Py_IsInitialized()) return;
  WithGil gil;
  --live_callback_count;
  Py_DECREF(static_cast<PyObject*>(callback));
}

rush_tensor* expect_tensor(PyObject* object, const char* what) {
  if (!is_tensor(object)) {
    fail(PyExc_TypeError, "%s must be a Tensor, not %s", what, Py_TYPE(object)->tp_name);
  }
  return handle_of(object);
}

PyObject* wrap(Handle tensor) {
  if (!tensor) Py_RETURN_NONE;
  auto* self = static_cast<TensorObject*>(rush_tensor_get_host(tensor.get()));
  if (!self) [[likely]] {
    self = allocate();
    attach(self, std::move(tensor));
    if (live_callback_count) [[unlikely]]
      track_for_gc(&self->ob_base);
    return &self->ob_base;
  }
  if (!self->is_parked) return Py_NewRef(&self->ob_base);
  self->is_parked = false;
  track_for_gc(&self->ob_base);
  return attach(self, std::move(tensor));
}

PyObject* wrap_borrowed(rush_tensor* tensor) {
  if (tensor) rush_tensor_retain(tensor);
  return wrap(Handle(tensor));
}

PyObject* wrap_all(std::span<rush_tensor*> tensors, PyTypeObject* tuple_type) {
  size_t taken = 0;
  try {
    auto item = [&](Py_ssize_t) { return wrap(Handle(tensors[taken++])); };
    return build_tuple(std::ssize(tensors), item, tuple_type);
  } catch (const PythonError&) {
    for (rush_tensor* tensor : tensors.subspan(taken)) rush_tensor_release(tensor);
    throw;
  }
}

PyObject* intercept(PyObject* tensor, PyObject* function, PyObject* const* arguments,
                    Py_ssize_t count, PyObject* keywords) {
  if (is_intercepting) return nullptr;
  Ref positional = own(build_tuple(count, [&](Py_ssize_t i) { return Py_NewRef(arguments[i]); }));
  Ref named = own(PyDict_New());
  for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); ++i) {
    check(PyDict_SetItem(named.get(), PyTuple_GET_ITEM(keywords, i), arguments[count + i]));
  }
  auto* type = &Py_TYPE(tensor)->ob_base.ob_base;
  return check(PyObject_CallMethod(type, "__torch_function__", "O(O)OO", function, type,
                                   positional.get(), named.get()));
}

void add_tensor_type(PyObject* module) {
  static PyMemberDef members[] = {
      {"_intercepts", Py_T_BOOL, offsetof(TensorObject, intercepts), Py_READONLY, nullptr},
      {"__dictoffset__", Py_T_PYSSIZET, offsetof(TensorObject, dict), Py_READONLY, nullptr},
      {"__weaklistoffset__", Py_T_PYSSIZET, offsetof(TensorObject, weak_references), Py_READONLY,
       nullptr},
      {}};
  static PyGetSetDef properties[] = {{"__dict__", guarded<get_dict>, nullptr, nullptr, nullptr},
                                     {}};
  std::vector<PyType_Slot> slots = {
      {Py_tp_doc, const_cast<char*>("An array of any rank, whose elements have one dtype.")},
      {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
      {Py_tp_members, members},
      {Py_tp_getset, properties},
      slot<traverse>(Py_tp_traverse),
      slot<set_attribute>(Py_tp_setattro),
      slot<hash>(Py_tp_hash),
      slot<construct>(Py_tp_new),
  };
  for (auto part : {operator_slots(), subscript_slots(), element_slots()}) {
    slots.insert(slots.end(), part.begin(), part.end());
  }
  slots.push_back({});
  unsigned flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC;
  tensor_type =
      add_type(module, {"rushlight.Tensor", sizeof(TensorObject), 0, flags, slots.data()});

  static PyMethodDef functions[] = {method<retype>("_retype", METH_VARARGS),
                                    method<set_intercepting>("_set_intercepting", METH_O),
                                    method<decline>("_disabled_torch_function_impl", METH_VARARGS),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
  disabled_torch_function = check(PyObject_GetAttrString(module, "_disabled_torch_function_impl"));
}

}  // namespace rush::python
