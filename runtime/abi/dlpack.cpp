// Sharing tensors with other libraries, through version 1 of DLPack or its unversioned form.
#include "abi/boundary.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "cuda/devices.h"

using namespace rush;

namespace {

constexpr uint32_t kMajorVersion = 1;
constexpr uint64_t kReadOnlyFlag = 1;
constexpr int32_t kCpu = 1, kCuda = 2, kPinned = 3;
enum TypeCode : uint8_t { kInt = 0, kUInt = 1, kFloat = 2, kBfloat = 4, kComplex = 5, kBool = 6 };

struct DLTensor {
  void* data;
  int32_t device_type, device_id;
  int32_t ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t* shape;
  int64_t* strides;  // In elements. Null for row-major order.
  uint64_t byte_offset;
};

struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(DLManagedTensor*);
};

struct DLManagedTensorVersioned {
  uint32_t major = kMajorVersion, minor = 0;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  uint64_t flags = 0;
  DLTensor dl_tensor;
};

TypeCode type_code(DType dtype) {
  if (dtype == DType::uint8) return kUInt;
  if (dtype == DType::bfloat16) return kBfloat;
  constexpr TypeCode kByCategory[] = {kBool, kInt, kFloat, kComplex};
  return kByCategory[static_cast<int>(category(dtype))];
}

DType dtype_of(const DLTensor& given) {
  for (rush_dtype code = 0; code < RUSH_DTYPE_SLOTS && given.lanes == 1; ++code) {
    const DType dtype{code};
    if (is_dtype(code) && type_code(dtype) == given.code && 8 * item_size(dtype) == given.bits) {
      return dtype;
    }
  }
  fail(RUSH_RUNTIME_ERROR, "no dtype matches the type code ", given.code, " with ", given.bits,
       " bits and ", given.lanes, " lanes");
}

template <class Managed>
Tensor take_over(Managed& managed, bool is_read_only = false) {
  const DLTensor& given = managed.dl_tensor;
  if (given.device_type != kCpu && given.device_type != kCuda && given.device_type != kPinned) {
    fail(RUSH_RUNTIME_ERROR, "the device type ", given.device_type, " is not supported");
  }
  if (given.device_type == kCuda && (given.device_id < 0 || given.device_id > INT8_MAX)) {
    fail(RUSH_RUNTIME_ERROR, "there is no CUDA device ", given.device_id);
  }
  const Device device = given.device_type == kCuda
                            ? available_device({RUSH_CUDA, static_cast<int8_t>(given.device_id)})
                            : Device();
  const DType dtype = dtype_of(given);
  const Ints sizes = abi::ints({given.shape, given.ndim}, "shape");
  const bool is_empty = checked_numel(sizes) == 0;
  Ints strides = given.strides ? Ints(given.strides, given.ndim) : row_major_strides(sizes);
  for (int64_t d = 0; d < sizes.size(); ++d) {
    if (is_empty || sizes[d] == 1) strides[d] = std::max<int64_t>(strides[d], 0);
  }
  const int64_t bytes = checked_bytes(checked_span(sizes, strides), dtype);
  if (!is_empty) abi::given(static_cast<char*>(given.data), "data");
  const uintptr_t address = reinterpret_cast<uintptr_t>(given.data) + given.byte_offset;
  if (!is_empty && address % item_size(facts(dtype).real) != 0) {
    fail(RUSH_RUNTIME_ERROR, "the elements are not aligned for ", dtype, "; copy them first");
  }
  Tensor tensor =
      tensor_on(foreign_storage(reinterpret_cast<void*>(address), bytes, device, &managed, nullptr),
                dtype, sizes, strides, 0);
  // A tensor is always writable, and a write to read-only pages would end the process.
  const Tensor result = is_read_only ? converted(tensor, dtype) : tensor;
  if (is_read_only && is_card(device)) cuda::synchronize(device);
  // Set last, since a failure leaves the memory with the caller.
  tensor->storage->destroy = [](void* user_data) {
    auto* finished = static_cast<Managed*>(user_data);
    if (finished->deleter) finished->deleter(finished);
  };
  return result;
}

template <class Managed>
Managed* hand_out(const rush_tensor& tensor) {
  if (tensor.has_bits()) {
    fail(RUSH_RUNTIME_ERROR,
         "cannot export a tensor with the conjugate or negative bit set; "
         "call resolve_conj() or resolve_neg() first");
  }
  struct Export {
    Managed managed;
    Tensor tensor;
  };
  // An alias, whose shape and storage no later op can change.
  auto* held = new Export{{}, alias(tensor)};
  rush_tensor& shared = *held->tensor;
  shared.storage->is_fixed = true;
  held->managed.dl_tensor = {.data = reinterpret_cast<void*>(shared.address()),
                             .device_type = is_card(shared.device) ? kCuda : kCpu,
                             .device_id = std::max<int32_t>(shared.device.index, 0),
                             .ndim = static_cast<int32_t>(shared.rank()),
                             .code = type_code(shared.dtype),
                             .bits = static_cast<uint8_t>(8 * item_size(shared.dtype)),
                             .lanes = 1,
                             .shape = shared.sizes.data(),
                             .strides = shared.strides.data(),
                             .byte_offset = 0};
  held->managed.manager_ctx = held;
  held->managed.deleter = [](Managed* self) { delete static_cast<Export*>(self->manager_ctx); };
  return &held->managed;
}

}  // namespace

rush_error* rush_tensor_from_dlpack(void* managed, bool versioned, rush_tensor** result) {
  return abi::guarded("from_dlpack", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    if (!versioned) {
      slot = abi::give(take_over(abi::given(static_cast<DLManagedTensor*>(managed), "managed")));
      return;
    }
    auto& given = abi::given(static_cast<DLManagedTensorVersioned*>(managed), "managed");
    if (given.major != kMajorVersion) {
      fail(RUSH_RUNTIME_ERROR, "DLPack version ", given.major, " is not supported");
    }
    slot = abi::give(take_over(given, given.flags & kReadOnlyFlag));
  });
}

rush_error* rush_tensor_to_dlpack(rush_tensor* tensor, bool versioned, void** managed) {
  return abi::guarded("to_dlpack", [&] {
    void*& slot = abi::given(managed, "managed");
    const rush_tensor& given = abi::given(tensor, "tensor");
    if (versioned) {
      slot = hand_out<DLManagedTensorVersioned>(given);
    } else {
      slot = hand_out<DLManagedTensor>(given);
    }
  });
}
