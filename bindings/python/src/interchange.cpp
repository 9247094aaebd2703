// Sharing memory with other libraries: Python's buffers (and so NumPy), and DLPack.
#include <string_view>
#include <vector>

#include "creation.h"
#include "tracing.h"
#include "values.h"

namespace rush::python {
namespace {

void release_buffer(void* buffer) {
  if (Py_IsInitialized()) {
    WithGil gil;
    PyBuffer_Release(static_cast<Py_buffer*>(buffer));
  }
  delete static_cast<Py_buffer*>(buffer);
}
using Buffer = std::unique_ptr<Py_buffer, Releaser<release_buffer>>;

[[noreturn]] void fail_array_dtype(PyObject* array) {
  fail(PyExc_TypeError,
       "cannot convert an array of dtype %S; the supported ones are bool, uint8, int8 to int64, "
       "float16 to float64, complex64 and complex128",
       own(PyObject_GetAttrString(array, "dtype")).get());
}

Buffer buffer_of(PyObject* object, int flags) {
  Buffer buffer(new Py_buffer{});
  const int status = PyObject_GetBuffer(object, buffer.get(), flags);
  // Some of NumPy's dtypes, such as dates, have no buffer format.
  if (status < 0 && (flags & PyBUF_FORMAT) && is_numpy_array(object)) {
    PyErr_Clear();
    fail_array_dtype(object);
  }
  check(status);
  return buffer;
}

rush_dtype dtype_of(const Py_buffer& buffer) {
  std::string_view format = buffer.format;
  if (format.starts_with('>') || format.starts_with('!')) {
    fail(PyExc_ValueError, "the array's byte order is not the native one; convert it first");
  }
  format.remove_prefix(format.find_first_not_of("@=<") == 1);
  if (format == "l" || format == "q") return buffer.itemsize == 8 ? RUSH_INT64 : RUSH_INT32;
  constexpr std::pair<std::string_view, rush_dtype> kFormats[] = {
      {"f", RUSH_FLOAT32},    {"d", RUSH_FLOAT64},    {"?", RUSH_BOOL},  {"B", RUSH_UINT8},
      {"b", RUSH_INT8},       {"h", RUSH_INT16},      {"i", RUSH_INT32}, {"e", RUSH_FLOAT16},
      {"Zf", RUSH_COMPLEX64}, {"Zd", RUSH_COMPLEX128}};
  for (auto [code, dtype] : kFormats) {
    if (format == code) return dtype;
  }
  fail_array_dtype(buffer.obj);
}

// Null if a tensor cannot describe the buffer's memory.
Handle share_buffer(Buffer& buffer) {
  rush_dtype dtype = dtype_of(*buffer);
  Py_ssize_t alignment = buffer->itemsize / (number_kind(dtype) == RUSH_SCALAR_COMPLEX ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(buffer->buf) % alignment) return nullptr;
  std::vector<int64_t> sizes(buffer->shape, buffer->shape + buffer->ndim), strides;
  for (Py_ssize_t stride : std::span(buffer->strides, buffer->ndim)) {
    if (stride < 0 || stride % buffer->itemsize) return nullptr;
    strides.push_back(stride / buffer->itemsize);
  }
  Handle tensor =
      produce(rush_tensor_from_blob, buffer->buf, dtype, rush_ints{sizes.data(), buffer->ndim},
              rush_ints{strides.data(), buffer->ndim}, buffer.get(), release_buffer);
  buffer.release();
  return tensor;
}

PyObject* from_numpy(PyObject*, PyObject* array) {
  if (!is_numpy_array(array)) {
    fail(PyExc_TypeError, "from_numpy: expected np.ndarray, but got %s", Py_TYPE(array)->tp_name);
  }
  Buffer buffer = buffer_of(array, PyBUF_RECORDS_RO);
  if (buffer->readonly) {  // A write to memory that is mapped read-only would end the process.
    check(PyErr_WarnEx(PyExc_UserWarning,
                       "the NumPy array is not writable, so the tensor is a copy of it", 1));
    return wrap(copy_if_tracing(copy_of_array(array)));
  }
  Handle tensor = share_buffer(buffer);
  if (!tensor) {
    fail(PyExc_ValueError,
         "from_numpy: a tensor cannot share an array that has negative strides or unaligned "
         "elements; pass array.copy()");
  }
  return wrap(std::move(tensor));
}

PyObject* from_buffer(PyObject*, PyObject* arguments) {
  PyObject *source, *dtype_object;
  rush_dtype dtype;
  parse(arguments, "OO", &source, &dtype_object);
  if (!read_dtype(dtype_object, dtype)) fail(PyExc_TypeError, "%R is not a dtype", dtype_object);
  Buffer buffer = buffer_of(source, PyBUF_SIMPLE);
  int64_t item_size = rush_dtype_size(dtype), count = buffer->len / item_size;
  if (buffer->readonly || reinterpret_cast<uintptr_t>(buffer->buf) % item_size) {
    return wrap(copy_if_tracing(produce(rush_tensor_from_data, buffer->buf, count * item_size,
                                        dtype, rush_ints{&count, 1})));
  }
  Handle tensor = produce(rush_tensor_from_blob, buffer->buf, dtype, rush_ints{&count, 1},
                          rush_ints{nullptr, RUSH_ABSENT}, buffer.get(), release_buffer);
  buffer.release();
  return wrap(std::move(tensor));
}

PyObject* to_bytes(PyObject*, PyObject* tensor) {
  refuse_while_tracing("pickling");
  rush_tensor_info info = info_of(expect_tensor(tensor, "the argument"));
  int64_t size = info.numel * rush_dtype_size(info.dtype);
  Ref bytes = own(PyBytes_FromStringAndSize(nullptr, size));
  check(run(info.numel, [&] {
    return rush_tensor_copy_to(handle_of(tensor), info.dtype, PyBytes_AS_STRING(bytes.get()), size);
  }));
  return bytes.release();
}

PyObject* fix_storage(PyObject*, PyObject* tensor) {
  refuse_while_tracing("numpy()");
  check(rush_tensor_fix_storage(expect_tensor(tensor, "the argument")));
  Py_RETURN_NONE;
}

PyObject* storage_bytes(PyObject*, PyObject* tensor) {
  return wrap(produce(rush_tensor_storage, expect_tensor(tensor, "the argument")));
}

constexpr const char* kCapsuleNames[] = {"dltensor", "dltensor_versioned"};
constexpr const char* kUsedCapsuleNames[] = {"used_dltensor", "used_dltensor_versioned"};

// Importing an export that nobody took, and dropping the result, runs its deleter.
void destroy_capsule(PyObject* capsule) {
  for (bool versioned : {false, true}) {
    if (!PyCapsule_IsValid(capsule, kCapsuleNames[versioned])) continue;
    rush_tensor* tensor = nullptr;
    void* managed = PyCapsule_GetPointer(capsule, kCapsuleNames[versioned]);
    rush_error_release(rush_tensor_from_dlpack(managed, versioned, &tensor));
    rush_tensor_release(tensor);
  }
}

PyObject* to_dlpack(PyObject*, PyObject* arguments) {
  refuse_while_tracing("DLPack");
  PyObject* tensor;
  int versioned;
  parse(arguments, "O!p:to_dlpack", tensor_type, &tensor, &versioned);
  void* managed;
  check(rush_tensor_to_dlpack(handle_of(tensor), versioned, &managed));
  return PyCapsule_New(managed, kCapsuleNames[versioned], destroy_capsule);
}

PyObject* from_dlpack(PyObject*, PyObject* arguments) {
  PyObject* capsule;
  int must_share;
  parse(arguments, "Op:from_dlpack", &capsule, &must_share);
  for (bool versioned : {false, true}) {
    if (!PyCapsule_IsValid(capsule, kCapsuleNames[versioned])) continue;
    Handle tensor = produce(rush_tensor_from_dlpack,
                            PyCapsule_GetPointer(capsule, kCapsuleNames[versioned]), versioned);
    PyCapsule_SetName(capsule, kUsedCapsuleNames[versioned]);
    if (must_share && info_of(tensor.get()).is_resizable) {
      fail(PyExc_BufferError, "from_dlpack: copy=False, but read-only memory must be copied");
    }
    return wrap(std::move(tensor));
  }
  fail(PyExc_RuntimeError,
       "from_dlpack: expected an object with __dlpack__, or a DLPack capsule that is still unused");
}

}  // namespace

Handle copy_of_array(PyObject* array) {
  Buffer buffer = buffer_of(array, PyBUF_RECORDS_RO);
  if (Handle shared = share_buffer(buffer)) {
    return produce(rush_clone, &context, shared.get(), RUSH_PRESERVE_FORMAT);
  }
  std::vector<int64_t> sizes(buffer->shape, buffer->shape + buffer->ndim);
  Handle copy = empty_tensor({sizes.data(), buffer->ndim}, dtype_of(*buffer));
  check(PyBuffer_ToContiguous(info_of(copy.get()).data, buffer.get(), buffer->len, 'C'));
  return copy;
}

void add_interchange(PyObject* module) {
  static PyMethodDef functions[] = {
      method<from_numpy>("from_numpy", METH_O, "A tensor that shares a NumPy array's memory."),
      method<from_buffer>("_from_buffer", METH_VARARGS),
      method<to_bytes>("_to_bytes", METH_O),
      method<fix_storage>("_fix_storage", METH_O),
      method<storage_bytes>("_storage_bytes", METH_O),
      method<to_dlpack>("_to_dlpack", METH_VARARGS),
      method<from_dlpack>("_from_dlpack", METH_VARARGS),
      {}};
  check(PyModule_AddFunctions(module, functions));
}

}  // namespace rush::python
