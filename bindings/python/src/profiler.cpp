// Notes when each op of a thread starts and ends, for rushlight.profiler.
#include <chrono>
#include <string>
#include <vector>

#include "tensor.h"

namespace rush::python {
namespace {

using Shapes = std::vector<std::vector<int64_t>>;

// The start of something, or with no name the end of the innermost.
struct Mark {
  std::string name;
  Shapes shapes;
  std::chrono::nanoseconds time = std::chrono::steady_clock::now().time_since_epoch();
};

struct Recording {
  bool keeps_shapes;
  bool is_whole = true;
  std::vector<Mark> marks = {};
};

constinit thread_local Recording* recording = nullptr;

Shapes shapes_in(const rush_value* arguments) {
  rush_value_info tuple, item;
  rush_tensor_info tensor;
  rush_error_release(rush_value_get_info(arguments, &tuple));
  Shapes shapes(tuple.size);
  for (int64_t i = 0; i < tuple.size; ++i) {
    rush_error_release(rush_value_get_info(tuple.items[i], &item));
    if (item.kind != RUSH_VALUE_TENSOR) continue;
    rush_error_release(rush_tensor_get_info(item.tensor, &tensor));
    shapes[i].assign(tensor.sizes, tensor.sizes + tensor.rank);
  }
  return shapes;
}

// It runs without the GIL, and inside the runtime.
void note(const char* name, const rush_op* op, const rush_value* arguments) noexcept {
  if (!recording) return;
  try {
    const std::string_view full = op ? rush_op_name(op) : "";
    recording->marks.push_back({op ? "aten::" + std::string(full.substr(0, full.find('.'))) : name,
                                op && recording->keeps_shapes ? shapes_in(arguments) : Shapes()});
  } catch (const std::bad_alloc&) {
    recording->is_whole = false;
  }
}

PyObject* start_profile(PyObject*, PyObject* keeps_shapes) {
  static constexpr rush_observer kObserver{
      [](void*, const rush_op* op, const rush_value* arguments) -> rush_error* {
        note("", op, arguments);
        return nullptr;
      },
      [](void*, const rush_op*, const rush_value*, const rush_value*) -> rush_error* {
        note("", nullptr, nullptr);
        return nullptr;
      },
      nullptr, [](void*, const char* name) { note(name ? name : "", nullptr, nullptr); }};
  if (recording || context.observer) {
    fail(PyExc_RuntimeError, "profile: this thread is being profiled or traced already");
  }
  recording = new Recording{keeps_shapes == Py_True};
  context.observer = &kObserver;
  Py_RETURN_NONE;
}

PyObject* mark(PyObject*, PyObject* arguments) {
  const char* name;
  parse(arguments, "s", &name);
  note(name, nullptr, nullptr);
  Py_RETURN_NONE;
}

// Gives each mark as (name, shapes, nanoseconds).
PyObject* stop_profile(PyObject*, PyObject*) {
  const std::unique_ptr<Recording> ended(std::exchange(recording, nullptr));
  if (!ended) fail(PyExc_RuntimeError, "profile: this thread is not being profiled");
  context.observer = nullptr;
  if (!ended->is_whole) throw std::bad_alloc();
  return build_tuple(ended->marks.size(), [&](Py_ssize_t index) {
    const Mark& each = ended->marks[index];
    PyObject* shapes = build_tuple(each.shapes.size(), [&](Py_ssize_t i) {
      const std::vector<int64_t>& sizes = each.shapes[i];
      return build_tuple(sizes.size(),
                         [&](Py_ssize_t d) { return check(PyLong_FromLongLong(sizes[d])); });
    });
    return check(
        Py_BuildValue("sNL", each.name.c_str(), shapes, static_cast<long long>(each.time.count())));
  });
}

}  // namespace

void add_profiler(PyObject* module) {
  static PyMethodDef functions[] = {method<start_profile>("_start_profile", METH_O),
                                    method<mark>("_mark_profile", METH_VARARGS),
                                    method<stop_profile>("_stop_profile", METH_NOARGS),
                                    {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
