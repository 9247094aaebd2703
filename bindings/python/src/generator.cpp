// rushlight.Generator.
#include "tensor.h"
#include "values.h"

namespace rush::python {
namespace {

struct GeneratorObject {
  PyObject ob_base;
  rush_generator* handle;  // Null for the default generator.
};

PyTypeObject* generator_type;

rush_generator*& generator_of(PyObject* self) {
  return reinterpret_cast<GeneratorObject*>(self)->handle;
}

PyObject* construct(PyTypeObject* type, PyObject* arguments, PyObject* keywords) {
  static const char* names[] = {"device", nullptr};
  PyObject* place = Py_None;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Generator", const_cast<char**>(names),
                                   &place)) {
    return nullptr;
  }
  rush_device device;
  if (place != Py_None && !read_device(place, device)) {
    fail(PyExc_TypeError, "Generator(): %R is not a device", place);
  }
  if (place != Py_None && rush_device_count(device.type) == 0) {
    fail(PyExc_RuntimeError, "Generator(): the device %S is not available", place);
  }
  Ref self = own(type->tp_alloc(type, 0));
  check(rush_generator_new(&generator_of(self.get())));
  return self.release();
}

void deallocate(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  rush_generator_release(generator_of(self));
  type->tp_free(self);
  Py_DECREF(type);
}

PyObject* manual_seed(PyObject* self, PyObject* seed) {
  refuse_while_tracing("manual_seed()");
  Ref integer = own(PyNumber_Index(seed));
  uint64_t value = PyLong_AsUnsignedLongLong(integer.get());
  if (PyErr_Occurred()) {  // A negative seed wraps around.
    PyErr_Clear();
    value = static_cast<uint64_t>(PyLong_AsLongLong(integer.get()));
    if (PyErr_Occurred()) fail(PyExc_ValueError, "manual_seed: the seed does not fit in 64 bits");
  }
  rush_generator_manual_seed(generator_of(self), value);
  return Py_NewRef(self);
}

PyObject* seed(PyObject* self, PyObject*) {
  uint64_t value;
  check(rush_generator_seed(generator_of(self), &value));
  return PyLong_FromUnsignedLongLong(value);
}

PyObject* initial_seed(PyObject* self, PyObject*) {
  return PyLong_FromUnsignedLongLong(rush_generator_initial_seed(generator_of(self)));
}

PyObject* get_state(PyObject* self, PyObject*) {
  return wrap(produce(rush_generator_get_state, generator_of(self)));
}

PyObject* set_state(PyObject* self, PyObject* state) {
  refuse_while_tracing("set_rng_state()");
  check(rush_generator_set_state(generator_of(self), expect_tensor(state, "set_state: the state")));
  return Py_NewRef(self);
}

PyObject* reduce(PyObject* self, PyObject*) {
  return Py_BuildValue("O()N", Py_TYPE(self), get_state(self, nullptr));
}

PyObject* get_device(PyObject*, void*) { return from_device({RUSH_CPU, -1}); }

}  // namespace

bool read_generator(PyObject* object, rush_generator*& generator) {
  if (!PyObject_TypeCheck(object, generator_type)) return false;
  generator = generator_of(object);
  return true;
}

void add_generator(PyObject* module) {
  static PyMethodDef methods[] = {
      method<manual_seed>("manual_seed", METH_O, "Seeds the generator, and returns it."),
      method<seed>("seed", METH_NOARGS, "Seeds it from the system, and returns the seed."),
      method<initial_seed>("initial_seed", METH_NOARGS, "The latest seed."),
      method<get_state>("get_state", METH_NOARGS, "The state, as a uint8 tensor."),
      method<set_state>("set_state", METH_O, "Restores a state from get_state."),
      method<set_state>("__setstate__", METH_O),
      method<reduce>("__reduce__", METH_NOARGS),
      {}};
  static PyGetSetDef properties[] = {{"device", guarded<get_device>, nullptr, nullptr, nullptr},
                                     {}};
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>("A stream of random numbers.")},
                         {Py_tp_dealloc, reinterpret_cast<void*>(deallocate)},
                         {Py_tp_methods, methods},
                         {Py_tp_getset, properties},
                         slot<construct>(Py_tp_new),
                         {}};
  generator_type = add_type(module, {"rushlight.Generator", sizeof(GeneratorObject), 0,
                                     Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots});
  Ref default_generator = own(PyType_GenericAlloc(generator_type, 0));
  check(PyModule_AddObjectRef(module, "default_generator", default_generator.get()));
}

}  // namespace rush::python
