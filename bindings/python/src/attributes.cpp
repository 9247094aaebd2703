// What a tensor says of itself: its shape, dtype, device and flags.
#include "tensor.h"
#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

using Info = rush_tensor_info;

PyObject* box(bool value) { return PyBool_FromLong(value); }
PyObject* box(int64_t value) { return PyLong_FromLongLong(value); }
PyObject* box(rush_dtype value) { return from_dtype(value); }
PyObject* box(rush_device value) { return from_device(value); }
PyObject* box(void* value) { return PyLong_FromVoidPtr(value); }
PyObject* box(PyObject* value) { return value; }

// `Read` is a field of Info, or a function of one.
template <auto Read, typename Unused>
PyObject* get(PyObject* self, Unused) {
  Info info = info_of(handle_of(self));
  if constexpr (std::is_member_pointer_v<decltype(Read)>) {
    return box(info.*Read);
  } else {
    return box(Read(info));
  }
}

// As `get`, for what depends on the sizes.
template <auto Read, typename Unused>
PyObject* get_sized(PyObject* self, Unused unused) {
  record_sizes_read(handle_of(self));
  return get<Read>(self, unused);
}

template <auto Read>
PyGetSetDef as_property(const char* name, const char* doc, setter set = nullptr) {
  return {name, guarded<get<Read, void*>>, set, doc, nullptr};
}

template <auto Read>
PyMethodDef as_method(const char* name, const char* doc) {
  return method<get<Read, PyObject*>>(name, METH_NOARGS, doc);
}

PyObject* shape(const Info& info) { return from_sizes(info.sizes, info.rank); }
PyObject* strides(const Info& info) {
  return build_tuple(info.rank, [&](Py_ssize_t i) { return box(info.strides[i]); });
}
int64_t item_size(const Info& info) { return rush_dtype_size(info.dtype); }
int64_t byte_count(const Info& info) { return info.numel * item_size(info); }
template <int32_t NumberKind>
bool holds(const Info& info) {
  return number_kind(info.dtype) == NumberKind;
}
template <int8_t DeviceType>
bool is_on(const Info& info) {
  return info.device.type == DeviceType;
}

// size() and stride(): every dimension's, or that of `dim`.
template <const int64_t* Info::* Field, PyObject* (*All)(const Info&)>
PyObject* per_dimension(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* names) {
  const char* name = Field == &Info::sizes ? "size" : "stride";
  Py_ssize_t total = count + (names ? PyTuple_GET_SIZE(names) : 0);
  if (total > 1 ||
      (total > count && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "dim"))) {
    fail(PyExc_TypeError, "%s() takes only the argument 'dim'", name);
  }
  record_sizes_read(handle_of(self));
  if (total == 0 || arguments[0] == Py_None) return All(info_of(handle_of(self)));
  long long dim = to_int64(arguments[0]);
  Info info = info_of(handle_of(self));
  if (dim < -info.rank || dim >= info.rank) {
    fail(PyExc_IndexError, "%s: dimension %lld is out of range for a tensor of %d dimensions", name,
         dim, static_cast<int>(info.rank));
  }
  return box((info.*Field)[dim < 0 ? dim + info.rank : dim]);
}

int set_requires_grad(PyObject* self, PyObject* value, void*) {
  if (!value || !PyBool_Check(value)) fail(PyExc_RuntimeError, "requires_grad must be a bool");
  if (current_tracer && value == Py_False && info_of(handle_of(self)).requires_grad)
    refuse_while_tracing("requires_grad_(False)");
  check(rush_tensor_set_requires_grad(handle_of(self), value == Py_True));
  return 0;
}

}  // namespace

void add_attributes() {
  static PyGetSetDef properties[] = {
      {"shape", guarded<get_sized<shape, void*>>, nullptr, "The size of each dimension.", nullptr},
      as_property<&Info::rank>("ndim", "The number of dimensions."),
      as_property<&Info::dtype>("dtype", "The type of the elements."),
      as_property<&Info::device>("device", "Where the elements are."),
      as_property<item_size>("itemsize", "Bytes per element."),
      {"nbytes", guarded<get_sized<byte_count, void*>>, nullptr, "Bytes in all the elements.",
       nullptr},
      as_property<is_on<RUSH_CPU>>("is_cpu", "Whether it is on the CPU."),
      as_property<is_on<RUSH_CUDA>>("is_cuda", "Whether it is on a CUDA device."),
      as_property<&Info::is_leaf>("is_leaf", "Whether no recorded op made it."),
      as_property<&Info::retains_grad>("retains_grad", "Whether retain_grad() was called."),
      as_property<&Info::requires_grad>("requires_grad", "Whether ops on it are recorded.",
                                        guarded<set_requires_grad>),
      as_property<&Info::version>("_version", "Counts in-place writes."),
      as_property<&Info::is_contiguous>("_is_row_major", nullptr),
  };
  add_properties(tensor_type, properties);
  constexpr int kFlags = METH_FASTCALL | METH_KEYWORDS;
  static PyMethodDef methods[] = {
      method<per_dimension<&Info::sizes, shape>>("size", kFlags,
                                                 "The shape, or the size of `dim`."),
      method<per_dimension<&Info::strides, strides>>(
          "stride", kFlags, "The step, in elements, along each dimension or along `dim`."),
      as_method<&Info::rank>("dim", "The number of dimensions."),
      as_method<&Info::rank>("ndimension", "The number of dimensions."),
      method<get_sized<&Info::numel, PyObject*>>("numel", METH_NOARGS, "The number of elements."),
      method<get_sized<&Info::numel, PyObject*>>("nelement", METH_NOARGS,
                                                 "The number of elements."),
      as_method<item_size>("element_size", "Bytes per element."),
      as_method<&Info::storage_offset>("storage_offset", "The first element's place in storage."),
      as_method<&Info::data>("data_ptr", "The address of the first element."),
      as_method<holds<RUSH_SCALAR_FLOAT>>("is_floating_point",
                                          "Whether its dtype is a real float."),
      as_method<holds<RUSH_SCALAR_COMPLEX>>("is_complex", "Whether its dtype is complex."),
      as_method<&Info::is_conj>("is_conj", "Whether it is a conjugated view."),
      as_method<&Info::is_neg>("is_neg", "Whether it is a negated view."),
      as_method<&Info::is_inference>("is_inference", "Whether it was made in inference mode."),
  };
  add_methods(tensor_type, methods);
}

}  // namespace rush::python
