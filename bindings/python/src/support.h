// References, errors and the GIL: what every part of the extension needs.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <unistd.h>

#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "rushlight.h"

namespace rush::python {

// Thrown once a Python exception is set. `guarded` catches it.
struct PythonError {};

[[noreturn]] void fail(PyObject* type, const char* format, ...);
[[noreturn]] void fail(rush_error* error);
// Moves the current Python exception into an error, for a callback to return.
rush_error* capture_exception();

inline void check(rush_error* error) {
  if (error) [[unlikely]] {
    fail(error);
  }
}
inline PyObject* check(PyObject* object) {
  if (!object) [[unlikely]] {
    throw PythonError{};
  }
  return object;
}
inline int check(int status) {
  if (status < 0) throw PythonError{};
  return status;
}

template <auto Release>
struct Releaser {
  void operator()(auto* pointer) const { Release(pointer); }
};
inline void decref(PyObject* object) { Py_DECREF(object); }
using Ref = std::unique_ptr<PyObject, Releaser<decref>>;
using Handle = std::unique_ptr<rush_tensor, Releaser<rush_tensor_release>>;

inline Ref own(PyObject* object) { return Ref(check(object)); }
inline Ref share(PyObject* object) { return Ref(Py_NewRef(object)); }

// Calls a function of the C ABI whose last argument receives a tensor.
Handle produce(auto function, auto... arguments) {
  rush_tensor* result = nullptr;
  check(function(arguments..., &result));
  return Handle(result);
}

// `Function` as CPython wants it: a failure is NULL or -1, and nothing is thrown.
template <auto Function>
struct Guard;
template <typename Result, typename... Arguments, Result (*Function)(Arguments...)>
struct Guard<Function> {
  static Result call(Arguments... arguments) noexcept {
    try {
      return Function(arguments...);
    } catch (const PythonError&) {
    } catch (const std::exception&) {
      PyErr_NoMemory();  // The standard containers throw for nothing else.
    }
    if constexpr (std::is_pointer_v<Result>) {
      return nullptr;
    } else {
      return -1;
    }
  }
};
template <auto Function>
constexpr auto guarded = Guard<Function>::call;

template <auto Function>
PyMethodDef method(const char* name, int flags, const char* doc = nullptr) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(guarded<Function>)),
          flags, doc};
}
template <auto Function>
PyType_Slot slot(int id) {
  return {id, reinterpret_cast<void*>(guarded<Function>)};
}

template <typename... Outputs>
void parse(PyObject* arguments, const char* format, Outputs... outputs) {
  if (!PyArg_ParseTuple(arguments, format, outputs...)) throw PythonError{};
}

// The items of a list or tuple.
inline std::span<PyObject*> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<size_t>(Py_SIZE(sequence))};
}
inline bool is_list_or_tuple(PyObject* object) {
  return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS);
}

// A tuple, or an instance of a subclass, whose items are the new references `item(0)`, ...
PyObject* build_tuple(Py_ssize_t size, auto item, PyTypeObject* type = nullptr) {
  Ref tuple = own(type ? type->tp_alloc(type, size) : PyTuple_New(size));
#if PY_VERSION_HEX >= 0x030E0000
  if (type) reinterpret_cast<PyTupleObject*>(tuple.get())->ob_hash = -1;
#endif
  for (Py_ssize_t i = 0; i < size; ++i) PyTuple_SET_ITEM(tuple.get(), i, check(item(i)));
  return tuple.release();
}

Ref import_from(const char* module, const char* name);
// Makes the type, and adds it to `module`.
PyTypeObject* add_type(PyObject* module, PyType_Spec spec);
// Adds methods or properties to a type that exists.
void add_methods(PyTypeObject* type, std::span<PyMethodDef> methods);
void add_properties(PyTypeObject* type, std::span<PyGetSetDef> properties);

// Grad mode belongs to the Python thread, and travels to the runtime with each call.
extern constinit thread_local rush_context context;
// For `what` would leave the example's values in a trace as constants.
void refuse_while_tracing(const char* what);

// At exit, CPython ends a daemon thread that asks for the GIL by unwinding its stack. Destructors
// must not run without the GIL, so the thread sleeps instead.
void acquire_gil(auto acquire) {
  try {
    acquire();
  } catch (...) {
    for (;;) pause();
  }
}

class WithoutGil {
 public:
  WithoutGil() {
    ++running;
    state_ = PyEval_SaveThread();
  }
  ~WithoutGil() {
    acquire_gil([&] { PyEval_RestoreThread(state_); });
    --running;
  }
  WithoutGil(const WithoutGil&) = delete;

  static inline int running = 0;  // How many such calls are under way. The GIL guards it.

 private:
  PyThreadState* state_;
};

// Below this many elements, letting go of the GIL costs more than it gives.
constexpr int64_t kLongCallElements = 8192;

rush_error* run(int64_t elements, auto call) {
  if (elements < kLongCallElements) [[likely]] {
    return call();
  }
  WithoutGil released;
  return call();
}

class WithGil {
 public:
  WithGil() {
    acquire_gil([&] { state_ = PyGILState_Ensure(); });
  }
  ~WithGil() { PyGILState_Release(state_); }
  WithGil(const WithGil&) = delete;

 private:
  PyGILState_STATE state_;
};

// Runs Python code for the runtime, in the grad mode that the runtime asks for.
rush_error* call_back(const rush_context* inner, auto body) {
  WithGil gil;
  rush_context outer = std::exchange(context, inner ? *inner : rush_context{});
  rush_error* error = nullptr;
  try {
    body();
  } catch (const PythonError&) {
    error = capture_exception();
  } catch (const std::exception&) {
    PyErr_NoMemory();
    error = capture_exception();
  }
  context = outer;
  return error;
}

// A rush_destructor for a Python reference.
void release_object(void* object);

void add_exceptions(PyObject* module);

}  // namespace rush::python
