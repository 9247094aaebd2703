// x[...], x[...] = value and len(x).
#include <algorithm>
#include <vector>

#include "creation.h"
#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

rush_optional_int slice_bound(PyObject* bound) {
  if (bound == Py_None) return {};
  Py_ssize_t value = PyNumber_AsSsize_t(bound, nullptr);  // Clips one that is too large.
  if (value == -1 && PyErr_Occurred()) throw PythonError{};
  return {true, value};
}

// As in PyTorch, a short list that holds more than numbers stands for a tuple.
bool stands_for_tuple(PyObject* index) {
  constexpr Py_ssize_t kLongest = 31;
  return PyList_Check(index) && Py_SIZE(index) <= kLongest &&
         std::ranges::any_of(items_of(index), [](PyObject* item) {
           return is_tensor(item) || PySequence_Check(item) || PySlice_Check(item) ||
                  item == Py_Ellipsis || item == Py_None;
         });
}

class Subscripts {
 public:
  explicit Subscripts(PyObject* index) {
    if (stands_for_tuple(index)) {
      tuple_ = own(PyList_AsTuple(index));
      index = tuple_.get();
    }
    std::span<PyObject*> items = PyTuple_Check(index) ? items_of(index) : std::span(&index, 1);
    if (items.size() > std::size(data)) fail(PyExc_IndexError, "too many indices for a tensor");
    for (PyObject* item : items) data[count++] = read(item);
  }

  rush_subscript data[2 * RUSH_MAX_RANK];
  int64_t count = 0;
  int64_t index_elements = 0;

 private:
  rush_subscript read(PyObject* item) {
    rush_subscript subscript{};
    if (PyLong_CheckExact(item)) {
      subscript.integer = read_integer(item);
    } else if (PySlice_Check(item)) {
      auto* slice = reinterpret_cast<PySliceObject*>(item);
      subscript.kind = RUSH_SUBSCRIPT_SLICE;
      subscript.start = slice_bound(slice->start);
      subscript.stop = slice_bound(slice->stop);
      subscript.step = slice_bound(slice->step);
    } else if (item == Py_None || item == Py_Ellipsis) {
      subscript.kind = item == Py_None ? RUSH_SUBSCRIPT_NEW_AXIS : RUSH_SUBSCRIPT_ELLIPSIS;
    } else if (is_tensor(item) || (PySequence_Check(item) && !PyUnicode_Check(item))) {
      subscript.kind = RUSH_SUBSCRIPT_TENSOR;
      subscript.tensor = is_tensor(item) ? handle_of(item) : index_tensor(item);
      index_elements += element_count(subscript.tensor);
    } else if (rush_scalar number; read_number(item, number) && number.kind == RUSH_SCALAR_BOOL) {
      subscript.kind = RUSH_SUBSCRIPT_BOOL;
      subscript.integer = number.integer;
    } else if (PyIndex_Check(item)) {
      subscript.integer = read_integer(item);
    } else {
      fail(PyExc_IndexError,
           "only integers, slices (`:`), ellipsis (`...`), None, and integer or bool tensors, "
           "arrays and lists are valid indices (got %s)",
           Py_TYPE(item)->tp_name);
    }
    return subscript;
  }

  static int64_t read_integer(PyObject* item) {
    Py_ssize_t value = PyNumber_AsSsize_t(item, PyExc_IndexError);
    if (value == -1 && PyErr_Occurred()) throw PythonError{};
    return value;
  }

  rush_tensor* index_tensor(PyObject* sequence) {
    Handle tensor = tensor_from_nested(sequence, is_wide_unsigned_array(sequence)
                                                     ? rush_dtype{RUSH_INT64}
                                                     : rush_dtype{RUSH_DTYPE_NONE});
    rush_tensor_info info = info_of(tensor.get());
    bool is_mask = info.dtype == RUSH_BOOL || info.dtype == RUSH_UINT8;
    if (!is_mask && (info.numel == 0 || number_kind(info.dtype) == RUSH_SCALAR_INT)) {
      tensor = produce(rush_to_dtype, &context, tensor.get(), RUSH_INT64, false, false,
                       RUSH_MEMORY_FORMAT_NONE);
    }
    return made_.emplace_back(std::move(tensor)).get();
  }

  Ref tuple_;
  std::vector<Handle> made_;
};

PyObject* get_item(PyObject* self, PyObject* index) {
  if (as_tensor(self)->intercepts) [[unlikely]] {
    PyObject* arguments[] = {self, index};
    Ref function = own(PyObject_GetAttrString(&tensor_type->ob_base.ob_base, "__getitem__"));
    if (PyObject* result = intercept(self, function.get(), arguments, 2, nullptr)) return result;
  }
  Subscripts subscripts(index);
  int64_t elements =
      subscripts.index_elements ? subscripts.index_elements + element_count(handle_of(self)) : 0;
  rush_tensor* result;
  check(run(elements, [&] {
    return rush_tensor_get_item(&context, handle_of(self), subscripts.data, subscripts.count,
                                &result);
  }));
  return wrap(Handle(result));
}

int set_item(PyObject* self, PyObject* index, PyObject* value) {
  if (!value) fail(PyExc_TypeError, "Tensor does not support deleting items");
  Handle number_tensor;
  if (rush_scalar number; !is_tensor(value)) {
    if (!read_number(value, number)) {
      fail(PyExc_TypeError, "can't assign a %s to a Tensor; convert it with as_tensor()",
           Py_TYPE(value)->tp_name);
    }
    number_tensor = produce(rush_tensor_from_number, number);
  }
  rush_tensor* source = number_tensor ? number_tensor.get() : handle_of(value);
  Subscripts subscripts(index);
  check(run(subscripts.index_elements + element_count(source), [&] {
    return rush_tensor_set_item(&context, handle_of(self), subscripts.data, subscripts.count,
                                source);
  }));
  return 0;
}

Py_ssize_t length(PyObject* self) {
  record_sizes_read(handle_of(self));
  rush_tensor_info info = info_of(handle_of(self));
  if (info.rank == 0) fail(PyExc_TypeError, "len() of a 0-d tensor");
  return info.sizes[0];
}

}  // namespace

std::span<const PyType_Slot> subscript_slots() {
  static const PyType_Slot slots[] = {slot<get_item>(Py_mp_subscript),
                                      slot<set_item>(Py_mp_ass_subscript),
                                      slot<length>(Py_mp_length)};
  return slots;
}

}  // namespace rush::python
