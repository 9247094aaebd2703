#include "dispatch.h"

#include <algorithm>
#include <unordered_map>

#include "values.h"

namespace rush::python {
namespace {

PyTypeObject* tuple_type(const Overload& overload) {
  if (!overload.tuple_name) return nullptr;
  static std::unordered_map<const char*, PyObject*> types;
  if (!types.contains(overload.tuple_name)) {
    PyObject* type = import_from("rushlight.return_types", overload.tuple_name).release();
    types[overload.tuple_name] = type;
  }
  return reinterpret_cast<PyTypeObject*>(types[overload.tuple_name]);
}

// A factory has no tensor to judge its cost by, so its sizes and numbers serve.
int64_t factory_elements(const Overload& overload, const Value* values) {
  double largest = 0;
  for (size_t i = 0; i < overload.positional_count; ++i) {
    const Value& value = values[i];
    Kind kind = overload.parameters[i].kind;
    if (kind == Kind::kInts) {
      largest = 1;
      for (int64_t k = 0; k < value.ints.size; ++k) largest *= double(value.ints.data[k]);
      break;
    }
    if (kind == Kind::kInt) largest = std::max(largest, double(value.integer.value));
    if (kind == Kind::kScalar) largest = std::max(largest, real_of(value.scalar));
  }
  return largest < kLongCallElements ? 0 : kLongCallElements;
}

PyObject* wrap_results(const Overload& overload, const Value* results, PyTypeObject* type) {
  switch (overload.returns) {
    case Returns::kTensor:
      return wrap(Handle(results->tensor));
    case Returns::kTensorList: {
      std::unique_ptr<rush_tensor*, Releaser<rush_free>> data(results->tensor_list.data);
      return wrap_all({data.get(), static_cast<size_t>(results->tensor_list.size)});
    }
    case Returns::kTuple: {
      rush_tensor* tensors[kMaxValues];
      for (int i = 0; i < overload.result_count; ++i) tensors[i] = results[i].tensor;
      return wrap_all({tensors, overload.result_count}, type);
    }
    case Returns::kScalar:
      return check(from_number(results->scalar));
    case Returns::kInt:
      return check(PyLong_FromLongLong(results->integer.value));
    case Returns::kFloat:
      return check(PyFloat_FromDouble(results->real.value));
    case Returns::kBool:
      return PyBool_FromLong(results->flag.value);
    case Returns::kDtype:
      return from_dtype(results->code);
    default:
      Py_RETURN_NONE;
  }
}

PyObject* invoke(const Overload& overload, const Bound& bound) {
  int64_t elements = overload.is_view ? 0 : bound.elements;
  if (overload.is_factory) elements += factory_elements(overload, bound.values);
  PyTypeObject* type = tuple_type(overload);
  Value results[kMaxValues];
  Call call = bound.out ? overload.call_out : overload.call;
  check(run(elements, [&] { return call(&context, bound.values, results); }));

  if (overload.returns == Returns::kSelf) return wrap_borrowed(bound.values[0].tensor);
  if (bound.out && overload.result_count > 1) {
    auto item = [&](Py_ssize_t i) { return Py_NewRef(PyTuple_GET_ITEM(bound.out, i)); };
    return build_tuple(overload.result_count, item, type);
  }
  Ref result = bound.out ? share(bound.out) : Ref(wrap_results(overload, results, type));
  if (bound.requires_grad) check(rush_tensor_set_requires_grad(handle_of(result.get()), true));
  return result.release();
}

PyObject* intercept(PyObject* tensor, Callee callee, const Arguments& arguments) {
  if (callee.object) {
    return python::intercept(tensor, callee.object, arguments.items, arguments.count,
                             arguments.names);
  }
  const bool is_reflected = !is_tensor(arguments.items[0]);
  Ref name = own(PyUnicode_FromFormat(is_reflected ? "__r%s" : "__%s", callee.special_method + 2));
  Ref method = own(PyObject_GetAttr(&tensor_type->ob_base.ob_base, name.get()));
  PyObject* swapped[] = {tensor, arguments.items[0]};
  return python::intercept(tensor, method.get(), is_reflected ? swapped : arguments.items,
                           arguments.count, nullptr);
}

}  // namespace

PyObject* dispatch(Overloads overloads, const Arguments& arguments, Callee callee) {
  Bound bound;
  for (Matching matching : {Matching::kStrict, Matching::kLoose}) {
    for (const Overload* overload : overloads) {
      if (bound.bind(*overload, arguments, matching)) continue;
      if (bound.interceptor) [[unlikely]] {
        if (PyObject* result = intercept(bound.interceptor, callee, arguments)) return result;
      }
      return invoke(*overload, bound);
    }
  }
  return nullptr;
}

}  // namespace rush::python
