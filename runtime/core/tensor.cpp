#include "core/tensor.h"

#include "autograd/sink.h"
#include "core/geometry.h"

void rush_tensor::set_geometry(const rush::Ints& new_sizes, const rush::Ints& new_strides,
                               int64_t new_offset) {
  numel = rush::checked_numel(new_sizes);
  sizes = new_sizes;
  strides = new_strides;
  offset = new_offset;
  is_contiguous = numel == 0 || rush::is_row_major(sizes, strides);
}

namespace rush {
namespace {

// Up to this size, a tensor, its storage and its elements are one allocation.
constexpr int64_t kInlineBytes = 512;

struct alignas(16) Allocation {
  Storage storage;
  rush_tensor tensor;
};

void* allocate_object(size_t bytes) {
  void* memory = std::malloc(bytes);
  if (!memory) throw std::bad_alloc();
  return memory;
}

Tensor with_new_storage(int64_t elements, DType dtype, Device device) {
  const int64_t bytes = checked_bytes(elements, dtype);
  const bool is_inline = bytes <= kInlineBytes && device.type == RUSH_CPU;
  auto* both = new (allocate_object(sizeof(Allocation) + (is_inline ? bytes : 0))) Allocation;
  Storage& storage = both->storage;
  storage.residents.store(2, std::memory_order_relaxed);
  storage.device = both->tensor.device = device;
  both->tensor.dtype = dtype;
  both->tensor.home = &storage;
  both->tensor.storage = Ref<Storage>::adopt(&storage);
  Tensor tensor = Tensor::adopt(&both->tensor);
  if (is_inline) {
    storage.data = reinterpret_cast<char*>(both + 1);
  } else {
    storage.data = static_cast<char*>(backend(device).allocate(bytes));
    storage.owner = Storage::Owner::backend;
  }
  storage.bytes = bytes;
  return tensor;
}

Tensor blank() { return Tensor::adopt(new (allocate_object(sizeof(rush_tensor))) rush_tensor); }

void copy_shape(rush_tensor& to, const rush_tensor& from) {
  to.sizes = from.sizes;
  to.strides = from.strides;
  to.numel = from.numel;
  to.is_contiguous = from.is_contiguous;
}

void copy_description(rush_tensor& to, const rush_tensor& from) {
  copy_shape(to, from);
  to.offset = from.offset;
  to.dtype = from.dtype;
  to.device = from.device;
  to.is_conj = from.is_conj;
  to.is_neg = from.is_neg;
  to.is_number = from.is_number;
  to.is_inference = from.is_inference;
}

}  // namespace

void destroy(rush_tensor* tensor) {
  if (tensor->destroy_host) tensor->destroy_host(tensor->host);
  if (tensor->sink) abandon_sink(*tensor);
  Storage* home = tensor->home;
  if (home && tensor->storage.get() == home && home->refs.get() == 1) {
    // The usual case: both die together, and nothing needs counting.
    tensor->storage.leak();
    tensor->~rush_tensor();
    if (home->owner != Storage::Owner::block) free_elements(*home);
    return std::free(home);
  }
  tensor->~rush_tensor();
  home ? leave_allocation(home) : std::free(tensor);
}

Tensor empty(const Ints& sizes, DType dtype, Device device) {
  const int64_t numel = checked_numel(sizes);
  Tensor tensor = with_new_storage(numel, dtype, device);
  tensor->sizes = sizes;
  tensor->strides = row_major_strides(sizes);
  tensor->numel = numel;
  return tensor;
}

Tensor empty_strided(const Ints& sizes, const Ints& strides, DType dtype, Device device) {
  Tensor tensor = with_new_storage(checked_span(sizes, strides), dtype, device);
  tensor->set_geometry(sizes, strides, 0);
  return tensor;
}

Tensor empty_as(const rush_tensor& model, DType dtype) {
  Tensor tensor = with_new_storage(model.numel, dtype, model.device);
  copy_shape(*tensor, model);
  return tensor;
}

Tensor number(const Scalar& value) {
  Tensor tensor = with_new_storage(1, value.dtype(), {});
  tensor->is_number = true;
  switch (value.category()) {
    case Category::bool_:
      *tensor->data<rush_bool>() = value.is_nonzero();
      break;
    case Category::integer:
      *tensor->data<int64_t>() = value.to_int();
      break;
    case Category::floating:
      *tensor->data<double>() = value.real();
      break;
    case Category::complex:
      *tensor->data<rush_c128>() = {value.real(), value.imag()};
  }
  return tensor;
}

Tensor tensor_on(Ref<Storage> storage, DType dtype, const Ints& sizes, const Ints& strides,
                 int64_t offset) {
  check_within(*storage, dtype, sizes, strides, offset);
  Tensor tensor = blank();
  tensor->dtype = dtype;
  tensor->device = storage->device;
  tensor->storage = std::move(storage);
  tensor->set_geometry(sizes, strides, offset);
  return tensor;
}

TensorMeta meta_of(const rush_tensor& tensor) {
  Tensor meta = blank();
  copy_description(*meta, tensor);
  return meta;
}

Tensor alias(const rush_tensor& tensor) {
  Tensor same = meta_of(tensor);
  same->storage = tensor.storage;
  same->own_version = tensor.own_version;
  return same;
}

void assign_elements(rush_tensor& tensor, const rush_tensor& source) {
  if (tensor.storage.get() != source.storage.get() && !tensor.own_version) {
    tensor.own_version = Ref<VersionCounter>::adopt(new VersionCounter);
    tensor.own_version->count = tensor.storage->version.load();
  }
  copy_description(tensor, source);
  tensor.storage = source.storage;
}

bool is_sole_owner(const Tensor& tensor) {
  const Storage& storage = *tensor->storage;
  return tensor->refs.get() == 1 && storage.refs.get() == 1 && !storage.is_fixed && !tensor->host;
}

CommonDType::Rank promotion_rank(const rush_tensor& tensor) {
  if (tensor.rank() > 0) return CommonDType::kDimensioned;
  return tensor.is_number ? CommonDType::kNumber : CommonDType::kZeroDimensional;
}

std::string describe(MemoryFormat format) {
  constexpr const char* kNames[] = {"contiguous_format", "preserve_format", "channels_last",
                                    "channels_last_3d"};
  return kNames[static_cast<int>(format)];
}

}  // namespace rush
