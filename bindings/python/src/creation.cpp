#include "creation.h"

#include <algorithm>
#include <complex>
#include <limits>
#include <string_view>
#include <vector>

#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

// The character that NumPy has for the array's dtype.
Py_UCS4 get_dtype_code(PyObject* array) {
  const Ref dtype = own(PyObject_GetAttrString(array, "dtype"));
  const Py_UCS4 code =
      PyUnicode_ReadChar(own(PyObject_GetAttrString(dtype.get(), "char")).get(), 0);
  if (PyErr_Occurred()) throw PythonError{};
  return code;
}

bool is_sequence(PyObject* object) {
  if (is_list_or_tuple(object)) return true;
  if (PyUnicode_Check(object) || PyBytes_Check(object)) {
    fail(PyExc_TypeError, "tensor: the data must be numbers, not %s", Py_TYPE(object)->tp_name);
  }
  return PySequence_Check(object) && !is_tensor(object) && !is_numpy_array(object);
}

// The NumPy array for an array or an array-like, such as a pandas Series. Otherwise null.
Ref find_array(PyObject* object) {
  if (is_list_or_tuple(object) || is_tensor(object)) return nullptr;
  if (is_numpy_array(object)) return share(object);
  if (!is_sequence(object) || is_numpy_scalar(object) ||
      !PyObject_HasAttrString(object, "__array__"))
    return nullptr;
  Ref array = own(PyObject_CallMethod(object, "__array__", nullptr));
  // One that holds Python objects is read as a sequence.
  return is_numpy_array(array.get()) && get_dtype_code(array.get()) != 'O' ? std::move(array)
                                                                           : nullptr;
}

// Copies an array that is about to be converted to `dtype`, which may be none.
Handle copy_array_for(PyObject* array, rush_dtype dtype) {
  if (dtype == RUSH_DTYPE_NONE || !is_wide_unsigned_array(array)) return copy_of_array(array);
  // int64 would wrap the largest values, and float64 would round twice on the way to float32.
  const char* name = dtype == RUSH_FLOAT32                     ? "float32"
                     : number_kind(dtype) >= RUSH_SCALAR_FLOAT ? "float64"
                                                               : "int64";
  return copy_of_array(own(PyObject_CallMethod(array, "astype", "s", name)).get());
}

// Visits each item. A visit may run Python code, and so change a list.
void for_each_item(PyObject* sequence, auto visit) {
  Ref items = own(PySequence_Fast(sequence, "tensor: expected a sequence"));
  Py_ssize_t size = Py_SIZE(items.get());
  for (Py_ssize_t i = 0; i < size; ++i) {
    visit(share(items_of(items.get())[i]).get());
    if (Py_SIZE(items.get()) != size) fail(PyExc_RuntimeError, "tensor: a list changed its length");
  }
}

// Follows the first item of each sequence.
std::vector<int64_t> find_sizes(PyObject* data) {
  std::vector<int64_t> sizes;
  Ref item = share(data);
  while (is_sequence(item.get()) || is_numpy_array(item.get())) {
    if (sizes.size() == RUSH_MAX_RANK) {
      fail(PyExc_ValueError, "tensor: the data has more than %d dimensions", RUSH_MAX_RANK);
    }
    if (const Ref array = find_array(item.get())) {
      Ref shape = own(PyObject_GetAttrString(array.get(), "shape"));
      for_each_item(shape.get(), [&](PyObject* size) { sizes.push_back(to_int64(size)); });
      break;
    }
    sizes.push_back(PySequence_Size(item.get()));
    if (sizes.back() < 0) throw PythonError{};
    if (sizes.back() == 0) break;
    item = own(PySequence_GetItem(item.get(), 0));
  }
  return sizes;
}

class DtypeFinder {
 public:
  rush_dtype find(PyObject* data, size_t rank) {
    visit(data, rank);
    return found_ == RUSH_DTYPE_NONE ? floating_ : found_;
  }

 private:
  void visit(PyObject* object, size_t depth_left) {
    if (PyFloat_CheckExact(object)) return join(floating_);
    if (PyLong_Check(object)) return join(PyBool_Check(object) ? RUSH_BOOL : RUSH_INT64);
    if (is_list_or_tuple(object)) return visit_items(object, depth_left);
    if (is_tensor(object)) return join(info_of(handle_of(object)).dtype);
    if (const Ref array = is_numpy_scalar(object) ? share(object) : find_array(object)) {
      return join(info_of(copy_of_array(array.get()).get()).dtype);
    }
    if (PyFloat_Check(object)) return join(floating_);
    if (PyComplex_Check(object)) {
      return join(floating_ == RUSH_FLOAT64 ? RUSH_COMPLEX128 : RUSH_COMPLEX64);
    }
    if (is_sequence(object)) return visit_items(object, depth_left);
    fail(PyExc_RuntimeError, "tensor: could not infer the dtype of %s", Py_TYPE(object)->tp_name);
  }

  // Sequences nested too deeply are left for Filler to report.
  void visit_items(PyObject* sequence, size_t depth_left) {
    if (depth_left > 0)
      for_each_item(sequence, [&](PyObject* item) { visit(item, depth_left - 1); });
  }

  void join(rush_dtype dtype) {
    uint32_t bit = 1u << dtype;
    if (seen_ & bit) return;
    found_ = seen_ ? rush_dtype_promote(found_, dtype) : dtype;
    seen_ |= bit;
  }

  rush_dtype floating_ = rush_get_default_dtype();
  rush_dtype found_ = RUSH_DTYPE_NONE;
  uint32_t seen_ = 0;
};

rush_scalar read_element(PyObject* object) {
  rush_scalar number;
  if (is_tensor(object)) {
    if (element_count(handle_of(object)) != 1) {
      fail(PyExc_ValueError,
           "tensor: only one-element tensors can be converted to Python scalars; use stack()");
    }
    check(rush_item(&context, handle_of(object), &number));
  } else if (!read_number(object, number)) {
    double real = PyFloat_AsDouble(object);
    if (PyErr_Occurred()) throw PythonError{};
    number = rush_scalar_float(real);
  }
  return number;
}

template <typename Element>
Element to_element(PyObject* object, rush_dtype dtype) {
  if constexpr (std::is_floating_point_v<Element>) {
    if (PyFloat_CheckExact(object)) return static_cast<Element>(PyFloat_AS_DOUBLE(object));
    if (PyLong_CheckExact(object)) {  // It may be beyond int64.
      double real = PyLong_AsDouble(object);
      if (real == -1 && PyErr_Occurred()) throw PythonError{};
      return static_cast<Element>(real);
    }
  }
  rush_scalar number = read_element(object);
  if constexpr (std::is_same_v<Element, bool>) {
    return real_of(number) != 0 || number.imag != 0;
  } else if constexpr (std::is_same_v<Element, std::complex<double>>) {
    return {real_of(number), number.imag};
  } else {
    if (number.kind == RUSH_SCALAR_COMPLEX) {
      fail(PyExc_TypeError, "tensor: %s cannot hold a complex number", rush_dtype_name(dtype));
    }
    if constexpr (std::is_integral_v<Element>) {
      // As in PyTorch, a negative integer wraps around into an unsigned dtype.
      using Limits = std::numeric_limits<Element>;
      constexpr int64_t low = Limits::min(), high = Limits::max();
      if (number.kind == RUSH_SCALAR_FLOAT) {
        if (number.real >= double(low) && number.real < double(high) + 1) {
          return static_cast<Element>(number.real);
        }
      } else if (number.integer >= (low ? low : -high) && number.integer <= high) {
        return static_cast<Element>(number.integer);
      }
      fail(PyExc_RuntimeError, "tensor: %R cannot be converted to %s without overflow", object,
           rush_dtype_name(dtype));
    } else {
      return static_cast<Element>(real_of(number));
    }
  }
}

template <typename Element>
struct Filler {
  std::span<const int64_t> sizes;
  rush_dtype dtype;
  Element* next;

  void fill(PyObject* object, size_t dim) {
    if (dim == sizes.size()) {
      *next++ = to_element<Element>(object, dtype);
    } else if (const Ref array = find_array(object)) {
      fill_from_array(copy_array_for(array.get(), dtype).get(), dim);
    } else if (is_sequence(object)) {
      Ref items = own(PySequence_Fast(object, "tensor: expected a sequence"));
      if (Py_SIZE(items.get()) != sizes[dim]) {
        fail(PyExc_ValueError, "tensor: expected a sequence of length %lld at dim %zu, but got %zd",
             static_cast<long long>(sizes[dim]), dim, Py_SIZE(items.get()));
      }
      if (dim + 1 == sizes.size()) {
        for_each_item(items.get(),
                      [&](PyObject* item) { *next++ = to_element<Element>(item, dtype); });
      } else {
        for_each_item(items.get(), [&](PyObject* item) { fill(item, dim + 1); });
      }
    } else {
      fail(PyExc_TypeError, "tensor: expected a sequence at dim %zu, but got %s", dim,
           Py_TYPE(object)->tp_name);
    }
  }

  void fill_from_array(rush_tensor* array, size_t dim) {
    rush_tensor_info info = info_of(array);
    if (!std::ranges::equal(std::span(info.sizes, info.rank), sizes.subspan(dim))) {
      fail(PyExc_ValueError, "tensor: the arrays at dim %zu differ in shape", dim);
    }
    check(rush_tensor_copy_to(array, dtype, next, info.numel * sizeof(Element)));
    next += info.numel;
  }
};

template <typename Element>
Handle filled(PyObject* data, std::span<const int64_t> sizes, rush_dtype dtype) {
  Handle tensor = empty_tensor({sizes.data(), std::ssize(sizes)}, dtype);
  Filler<Element>{sizes, dtype, static_cast<Element*>(info_of(tensor.get()).data)}.fill(data, 0);
  return copy_if_tracing(std::move(tensor));
}

Handle converted(Handle tensor, rush_dtype dtype) {
  if (dtype == RUSH_DTYPE_NONE) return tensor;
  return produce(rush_to_dtype, &context, tensor.get(), dtype, false, false,
                 RUSH_MEMORY_FORMAT_NONE);
}

PyObject* from_data(PyObject*, PyObject* const* arguments, Py_ssize_t count) {
  rush_dtype dtype = RUSH_DTYPE_NONE;
  if (count != 2 || (arguments[1] != Py_None && !read_dtype(arguments[1], dtype))) {
    fail(PyExc_TypeError, "tensor(): argument 'dtype' must be a dtype");
  }
  if (const Ref array = find_array(arguments[0]))
    return wrap(converted(copy_if_tracing(copy_array_for(array.get(), dtype)), dtype));
  return wrap(tensor_from_nested(arguments[0], dtype));
}

}  // namespace

bool is_wide_unsigned_array(PyObject* object) {
  return is_numpy_array(object) &&
         std::u32string_view(U"HILQN").find(get_dtype_code(object)) != std::u32string_view::npos;
}

Handle empty_tensor(rush_ints sizes, rush_dtype dtype) {
  rush_context unobserved = context;
  unobserved.observer = nullptr;
  return produce(rush_empty_memory_format, &unobserved, sizes, dtype, RUSH_LAYOUT_NONE,
                 rush_device{RUSH_CPU, -1}, rush_optional_bool{}, RUSH_MEMORY_FORMAT_NONE);
}

Handle tensor_from_nested(PyObject* data, rush_dtype dtype) {
  std::vector<int64_t> sizes = find_sizes(data);
  if (dtype == RUSH_DTYPE_NONE) dtype = DtypeFinder().find(data, sizes.size());
  switch (dtype) {
    case RUSH_BOOL:
      return filled<bool>(data, sizes, dtype);
    case RUSH_UINT8:
      return filled<uint8_t>(data, sizes, dtype);
    case RUSH_INT8:
      return filled<int8_t>(data, sizes, dtype);
    case RUSH_INT16:
      return filled<int16_t>(data, sizes, dtype);
    case RUSH_INT32:
      return filled<int32_t>(data, sizes, dtype);
    case RUSH_INT64:
      return filled<int64_t>(data, sizes, dtype);
    case RUSH_FLOAT64:
      return filled<double>(data, sizes, dtype);
    case RUSH_COMPLEX64:
    case RUSH_COMPLEX128:
      return converted(filled<std::complex<double>>(data, sizes, RUSH_COMPLEX128), dtype);
    case RUSH_FLOAT32:
      return filled<float>(data, sizes, dtype);
    default:
      return converted(filled<float>(data, sizes, RUSH_FLOAT32), dtype);
  }
}

void add_creation(PyObject* module) {
  static PyMethodDef functions[] = {method<from_data>("_from_data", METH_FASTCALL), {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
