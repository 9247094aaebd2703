// Grad mode, backward passes, hooks, custom functions and the nodes of the graph.
#include <vector>

#include "tensor.h"
#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

// A tuple of tensors and Nones, as borrowed handles.
class TensorList {
 public:
  TensorList(PyObject* tuple, const char* what) {
    for (PyObject* item : items_of(tuple)) {
      handles_.push_back(item == Py_None ? nullptr : expect_tensor(item, what));
    }
  }
  operator rush_tensors() const { return {handles_.data(), std::ssize(handles_)}; }

 private:
  std::vector<rush_tensor*> handles_;
};

Ref tuple_of(rush_tensors tensors) {
  return own(
      build_tuple(tensors.size, [&](Py_ssize_t i) { return wrap_borrowed(tensors.data[i]); }));
}

rush_tensor* retained(PyObject* gradient) {
  if (gradient == Py_None) return nullptr;
  rush_tensor_retain(handle_of(gradient));
  return handle_of(gradient);
}

PyObject* is_grad_enabled(PyObject*, PyObject*) { return PyBool_FromLong(!context.no_grad); }
PyObject* is_inference(PyObject*, PyObject*) { return PyBool_FromLong(context.inference); }

PyObject* set_grad_enabled(PyObject*, PyObject* enabled) {
  if (!PyBool_Check(enabled))
    fail(PyExc_TypeError, "the grad mode must be a bool, not %R", enabled);
  return PyBool_FromLong(!std::exchange(context.no_grad, enabled == Py_False));
}

PyObject* set_inference(PyObject*, PyObject* enabled) {
  return PyBool_FromLong(std::exchange(context.inference, enabled == Py_True));
}

// Adds to the gradients of `inputs` if `accumulate`, and otherwise returns them.
PyObject* run_backward(PyObject*, PyObject* arguments) {
  refuse_while_tracing("a backward pass");
  PyObject *output_tuple, *grad_tuple, *input_tuple;
  int retain_graph, create_graph, allow_unused, accumulate;
  parse(arguments, "O!O!O!pppp", &PyTuple_Type, &output_tuple, &PyTuple_Type, &grad_tuple,
        &PyTuple_Type, &input_tuple, &retain_graph, &create_graph, &allow_unused, &accumulate);
  TensorList outputs(output_tuple, "each output"), grads(grad_tuple, "each gradient"),
      inputs(input_tuple, "each input");
  rush_backward_options options{retain_graph != 0, create_graph != 0, allow_unused != 0};
  rush_context mode = context;  // Callbacks change the thread's own.
  std::vector<rush_tensor*> results(accumulate ? 0 : Py_SIZE(input_tuple));
  check(run(kLongCallElements, [&] {
    return accumulate ? rush_backward(&mode, outputs, grads, inputs, options)
                      : rush_grad(&mode, outputs, grads, inputs, options, results.data());
  }));
  return wrap_all(results);
}

// `hook` is a list of one callable. The collector can clear a list, and so break a cycle that
// consists only of tensors and bound methods.
rush_error* call_hook(void* hook, const rush_context* inner, rush_tensor* grad,
                      rush_tensor** replacement) {
  return call_back(inner, [&] {
    Ref callable =
        share(check(PyList_GetItem(static_cast<PyObject*>(hook), 0)));  // It may remove itself.
    Ref result = own(PyObject_CallOneArg(callable.get(), own(wrap_borrowed(grad)).get()));
    if (result.get() != Py_None) expect_tensor(result.get(), "what a hook returns");
    *replacement = retained(result.get());
  });
}

PyObject* add_hook(PyObject* self, PyObject* hook) {
  abandon_trace();
  int64_t id;
  Ref holder = own(Py_BuildValue("[O]", hook));
  check(rush_tensor_add_hook(handle_of(self), call_hook, holder.get(), release_callback, &id));
  retain_callback(std::move(holder));
  track_for_gc(self);
  return PyLong_FromLongLong(id);
}

PyObject* remove_hook(PyObject*, PyObject* id) {
  check(rush_remove_hook(to_int64(id)));
  Py_RETURN_NONE;
}

// `step` is a tuple: the Python function, and how many gradients it must return.
rush_error* call_backward(void* step, const rush_context* inner, rush_tensors saved,
                          rush_tensors output_grads, const bool* needed,
                          rush_tensor** input_grads) {
  return call_back(inner, [&] {
    std::span<PyObject*> parts = items_of(static_cast<PyObject*>(step));
    Py_ssize_t count = PyLong_AsSsize_t(parts[1]);
    Ref needs = own(build_tuple(count, [&](Py_ssize_t i) { return PyBool_FromLong(needed[i]); }));
    Ref grads = own(PyObject_CallFunctionObjArgs(
        parts[0], tuple_of(saved).get(), tuple_of(output_grads).get(), needs.get(), nullptr));
    if (!PyTuple_Check(grads.get()) || Py_SIZE(grads.get()) != count) {
      fail(PyExc_RuntimeError, "backward must return %zd gradients", count);
    }
    for (PyObject* grad : items_of(grads.get())) {
      if (grad == Py_None || is_tensor(grad)) continue;
      fail(PyExc_RuntimeError, "backward must return tensors or None, not %s",
           Py_TYPE(grad)->tp_name);
    }
    for (PyObject* grad : items_of(grads.get())) *input_grads++ = retained(grad);
  });
}

PyObject* record_function(PyObject*, PyObject* arguments) {
  const char* name;
  PyObject *backward, *tuples[5];
  parse(arguments, "sOO!O!O!O!O!", &name, &backward, &PyTuple_Type, &tuples[0], &PyTuple_Type,
        &tuples[1], &PyTuple_Type, &tuples[2], &PyTuple_Type, &tuples[3], &PyTuple_Type,
        &tuples[4]);
  TensorList inputs(tuples[0], "each input"), outputs(tuples[1], "each output"),
      saved(tuples[2], "each argument of save_for_backward"),
      dirty(tuples[3], "each argument of mark_dirty"),
      constant(tuples[4], "each argument of mark_non_differentiable");
  std::vector<rush_tensor*> results(Py_SIZE(tuples[1]));
  PyObject* step = retain_callback(own(Py_BuildValue("On", backward, Py_SIZE(tuples[0]))));
  rush_custom_function function{name,     inputs,        outputs, saved,           dirty,
                                constant, call_backward, step,    release_callback};
  check(rush_record_function(&context, &function, results.data()));
  Ref wrapped = own(wrap_all(results));
  for (PyObject* result : items_of(wrapped.get())) {
    if (result != Py_None) track_for_gc(result);
  }
  return wrapped.release();
}

// Nodes reach Python as capsules, which rushlight.autograd.graph dresses.
constexpr const char* kNodeCapsule = "rushlight.node";

rush_node* node_of(PyObject* capsule) {
  void* node = PyCapsule_GetPointer(capsule, kNodeCapsule);
  if (!node) throw PythonError{};
  return static_cast<rush_node*>(node);
}

PyObject* wrap_node(rush_node* node) {
  if (!node) Py_RETURN_NONE;
  auto release = [](PyObject* capsule) { rush_node_release(node_of(capsule)); };
  Ref capsule = own(PyCapsule_New(node, kNodeCapsule, release));
  return PyObject_CallFunction(import_from("rushlight.autograd.graph", "make_node").get(), "OsN",
                               capsule.get(), rush_node_name(node), PyLong_FromVoidPtr(node));
}

PyObject* next_nodes(PyObject*, PyObject* capsule) {
  rush_node* node = node_of(capsule);
  return build_tuple(rush_node_input_count(node), [&](Py_ssize_t i) {
    rush_node* next;
    int64_t output = 0;
    check(rush_node_next(node, i, &next, &output));
    return Py_BuildValue("NL", wrap_node(next), static_cast<long long>(output));
  });
}

PyObject* get_grad_fn(PyObject* self, void*) {
  rush_node* node;
  check(rush_tensor_get_grad_fn(handle_of(self), &node));
  return wrap_node(node);
}

template <auto Get>
PyObject* get_tensor(PyObject* self, void*) {
  return wrap(produce(Get, handle_of(self)));
}

int set_grad(PyObject* self, PyObject* value, void*) {
  bool clears = !value || value == Py_None;
  check(rush_tensor_set_grad(handle_of(self), clears ? nullptr : expect_tensor(value, "grad")));
  return 0;
}

PyObject* get_data(PyObject* self, void*) {
  Ref data(get_tensor<rush_tensor_get_data>(self, nullptr));
  record_detach(handle_of(self), handle_of(data.get()));
  if (!as_tensor(self)->intercepts) return data.release();
  return PyObject_CallMethod(data.get(), "as_subclass", "O", Py_TYPE(self));
}

int set_data(PyObject* self, PyObject* value, void*) {
  if (!value) fail(PyExc_RuntimeError, "a tensor's data cannot be deleted");
  refuse_while_tracing("assigning to .data");
  check(rush_tensor_set_data(handle_of(self), expect_tensor(value, "data")));
  return 0;
}

PyObject* retain_grad(PyObject* self, PyObject*) {
  check(rush_tensor_retain_grad(handle_of(self)));
  Py_RETURN_NONE;
}

PyObject* detach_in_place(PyObject* self, PyObject*) {
  check(rush_tensor_detach_in_place(handle_of(self)));
  record_detach(handle_of(self), handle_of(self));
  return Py_NewRef(self);
}

}  // namespace

void add_autograd(PyObject* module) {
  static PyGetSetDef properties[] = {
      {"grad", guarded<get_tensor<rush_tensor_get_grad>>, guarded<set_grad>,
       "The gradient that backward passes have added up, or None.", nullptr},
      {"data", guarded<get_data>, guarded<set_data>, "The same elements, out of autograd's sight.",
       nullptr},
      {"_base", guarded<get_tensor<rush_tensor_get_base>>, nullptr,
       "The tensor that this is a view of, or None.", nullptr},
      {"grad_fn", guarded<get_grad_fn>, nullptr, "The recorded op that made it, or None.", nullptr},
  };
  add_properties(tensor_type, properties);
  static PyMethodDef methods[] = {
      method<retain_grad>("retain_grad", METH_NOARGS, "Keeps `grad` even if this is not a leaf."),
      method<detach_in_place>("detach_", METH_NOARGS, "Cuts the tensor from its history."),
      method<add_hook>("_add_hook", METH_O),
  };
  add_methods(tensor_type, methods);
  static PyMethodDef functions[] = {
      method<is_grad_enabled>("is_grad_enabled", METH_NOARGS, "Whether this thread records ops."),
      method<is_inference>("is_inference_mode_enabled", METH_NOARGS,
                           "Whether this thread is in inference mode."),
      method<set_grad_enabled>("_set_grad_enabled", METH_O),
      method<set_inference>("_set_inference", METH_O),
      method<run_backward>("_run_backward", METH_VARARGS),
      method<record_function>("_record_function", METH_VARARGS),
      method<remove_hook>("_remove_hook", METH_O),
      method<next_nodes>("_next_nodes", METH_O),
      {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
