// The Tensor type. A runtime tensor has at most one Python object, which its host slot points to.
#pragma once

#include "support.h"

namespace rush::python {

struct TensorObject {
  PyObject ob_base;
  rush_tensor* handle;
  PyObject* dict;
  PyObject* weak_references;
  bool is_parked;   // Python has let go of it, and it belongs to `handle` until wrapped again.
  bool is_tracked;  // By the cycle collector. An instance of a subclass is, whatever this says.
  bool intercepts;  // Its class's __torch_function__ sees each op.
};

extern PyTypeObject* tensor_type;

inline bool is_tensor(PyObject* object) {
  // Numbers are the commonest non-tensors, and theirs are not heap types.
  PyTypeObject* type = Py_TYPE(object);
  return type == tensor_type ||
         (PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) && PyType_IsSubtype(type, tensor_type));
}
inline TensorObject* as_tensor(PyObject* object) { return reinterpret_cast<TensorObject*>(object); }
inline rush_tensor* handle_of(PyObject* object) { return as_tensor(object)->handle; }
// Raises a TypeError, which names `what`, unless `object` is a tensor.
rush_tensor* expect_tensor(PyObject* object, const char* what);

inline rush_tensor_info info_of(rush_tensor* tensor) {
  rush_tensor_info info;
  check(rush_tensor_get_info(tensor, &info));
  return info;
}
inline int64_t element_count(rush_tensor* tensor) { return info_of(tensor).numel; }

// The tensor's Python object, or None for no tensor.
PyObject* wrap(Handle tensor);
PyObject* wrap_borrowed(rush_tensor* tensor);
// Takes over every handle, even if it fails.
PyObject* wrap_all(std::span<rush_tensor*> tensors, PyTypeObject* tuple_type = nullptr);

// Gives the runtime a reference to a hook or a backward step, which `release_callback` drops.
// While any exists, the cycle collector tracks new tensors, since their graphs may lead to it.
PyObject* retain_callback(Ref callback);
void release_callback(void* callback);
// For a tensor that may be part of a reference cycle.
void track_for_gc(PyObject* tensor);

// Calls the __torch_function__ of `tensor`'s class in place of `function`, with vectorcall's
// arguments. Null if this thread is inside such a call already.
PyObject* intercept(PyObject* tensor, PyObject* function, PyObject* const* arguments,
                    Py_ssize_t count, PyObject* keywords);

void add_tensor_type(PyObject* module);

// The parts of the type, each from the file of its name.
std::span<const PyType_Slot> operator_slots();
std::span<const PyType_Slot> subscript_slots();
std::span<const PyType_Slot> element_slots();
void add_attributes();
void add_elements(PyObject* module);
void add_autograd(PyObject* module);
void add_interchange(PyObject* module);
void add_checkpoints(PyObject* module);
void add_cuda(PyObject* module);
void add_models(PyObject* module);
void add_profiler(PyObject* module);
void add_training(PyObject* module);

}  // namespace rush::python
