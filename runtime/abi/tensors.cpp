#include "abi/boundary.h"
#include "autograd/history.h"
#include "core/copy.h"
#include "core/geometry.h"

using namespace rush;

namespace {

void check_buffer(const void* data, int64_t byte_count, const Ints& sizes, DType dtype) {
  const int64_t needed = checked_bytes(checked_numel(sizes), dtype);
  if (byte_count != needed) {
    fail(RUSH_VALUE_ERROR, "shape ", sizes, " of ", dtype, " takes ", needed, " bytes, but got ",
         byte_count);
  }
  if (needed > 0 && !data) abi::fail_missing("data");
}

bool is_aligned(const void* data, DType dtype) {
  return reinterpret_cast<uintptr_t>(data) % item_size(facts(dtype).real) == 0;
}

Tensor borrow(const void* data, DType dtype, const Ints& sizes, const Ints& strides) {
  const int64_t bytes = checked_bytes(checked_span(sizes, strides), dtype);
  if (bytes > 0 && !data) abi::fail_missing("data");
  return tensor_on(foreign_storage(const_cast<void*>(data), bytes, {}, nullptr, nullptr), dtype,
                   sizes, strides, 0);
}

}  // namespace

void rush_tensor_retain(rush_tensor* tensor) {
  if (tensor) retain(tensor);
}

void rush_tensor_release(rush_tensor* tensor) {
  if (tensor) release(tensor);
}

rush_error* rush_tensor_from_data(const void* data, int64_t byte_count, rush_dtype dtype,
                                  rush_ints sizes, rush_tensor** result) {
  return abi::guarded("tensor", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    const Ints shape = abi::ints(sizes, "sizes");
    const DType type = abi::dtype(dtype, "dtype");
    check_buffer(data, byte_count, shape, type);
    Tensor tensor = empty(shape, type);
    if (type == DType::bool_) {
      // Kernels rely on a bool being 0 or 1.
      copy_elements(tensor, borrow(data, DType::uint8, shape, tensor->strides));
    } else if (byte_count > 0) {
      std::memcpy(tensor->data(), data, byte_count);
    }
    slot = tensor.leak();
  });
}

rush_error* rush_tensor_from_blob(void* data, rush_dtype dtype, rush_ints sizes, rush_ints strides,
                                  void* user_data, rush_destructor destroy, rush_tensor** result) {
  return abi::guarded("from_blob", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    const Ints shape = abi::ints(sizes, "sizes");
    checked_numel(shape);
    const DType type = abi::dtype(dtype, "dtype");
    if (!is_aligned(data, type)) fail(RUSH_VALUE_ERROR, "the memory is not aligned for ", type);
    const Ints steps = abi::optional_ints(strides, "strides").value_or(row_major_strides(shape));
    Tensor tensor = borrow(data, type, shape, steps);
    tensor->storage->user_data = user_data;
    tensor->storage->destroy = destroy;
    slot = tensor.leak();
  });
}

rush_error* rush_tensor_from_number(rush_scalar value, rush_tensor** result) {
  return abi::guarded("tensor", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    slot = number(abi::scalar(value, "value")).leak();
  });
}

rush_error* rush_tensor_copy_to(rush_tensor* tensor, rush_dtype dtype, void* data,
                                int64_t byte_count) {
  return abi::guarded("copy_to", [&] {
    const Tensor source = on_host(abi::tensor(tensor, "tensor"));
    const DType type = abi::dtype(dtype, "dtype");
    check_buffer(data, byte_count, source->sizes, type);
    if (byte_count == 0) return;
    if (!is_aligned(data, type) || (source->is_contiguous && source->dtype == type)) {
      std::memmove(data, packed(source, type)->data(), byte_count);
    } else {
      copy_elements(borrow(data, type, source->sizes, row_major_strides(source->sizes)), source);
    }
  });
}

rush_error* rush_tensor_get_info(rush_tensor* tensor, rush_tensor_info* info) {
  return abi::guarded("get_info", [&] {
    const Tensor& known = abi::tensor(tensor, "tensor");
    abi::given(info, "info") = {
        .data = reinterpret_cast<void*>(known->address()),
        .sizes = known->sizes.data(),
        .strides = known->strides.data(),
        .rank = known->rank(),
        .numel = known->numel,
        .storage_offset = known->offset,
        .version = known->version(),
        .dtype = abi::give(known->dtype),
        .device = abi::give(known->device),
        .is_contiguous = known->is_contiguous,
        .is_conj = known->is_conj,
        .is_neg = known->is_neg,
        .is_inference = known->is_inference,
        .requires_grad = requires_grad(known),
        .is_leaf = is_leaf(*known),
        .retains_grad = retains_grad(*known),
        .is_resizable = known->storage && !known->storage->is_fixed,
    };
  });
}

rush_error* rush_tensor_storage(rush_tensor* tensor, rush_tensor** result) {
  return abi::guarded("storage", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    const Ref<Storage>& storage = abi::given(tensor, "tensor").storage;
    slot = tensor_on(storage, DType::uint8, {storage->bytes}, {1}, 0).leak();
  });
}

rush_error* rush_tensor_fix_storage(rush_tensor* tensor) {
  return abi::guarded("fix_storage",
                      [&] { abi::given(tensor, "tensor").storage->is_fixed = true; });
}

void rush_tensor_set_host(rush_tensor* tensor, void* host, rush_destructor destroy) {
  if (!tensor) return;
  tensor->host = host;
  tensor->destroy_host = destroy;
}

void* rush_tensor_get_host(const rush_tensor* tensor) { return tensor ? tensor->host : nullptr; }
int64_t rush_tensor_use_count(const rush_tensor* tensor) { return tensor ? tensor->refs.get() : 0; }
