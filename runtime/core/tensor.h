// A strided window on a storage.
#pragma once

#include <optional>

#include "core/dtype.h"
#include "core/error.h"
#include "core/list.h"
#include "core/scalar.h"
#include "core/storage.h"

inline void retain(rush_tensor* tensor);
inline void release(rush_tensor* tensor);
void retain(rush_node* node);
void release(rush_node* node);

namespace rush {

using Node = rush_node;
using Tensor = Ref<rush_tensor>;
using Tensors = List<Tensor, 4>;
// In the signature of a native: a tensor that may be null, and one whose elements are not read.
using OptionalTensor = Tensor;
using TensorMeta = Tensor;
using TensorMetas = Tensors;

enum class Layout : int8_t { strided = RUSH_STRIDED };
enum class MemoryFormat : int8_t {
  contiguous_format = RUSH_CONTIGUOUS_FORMAT,
  preserve_format = RUSH_PRESERVE_FORMAT,
  channels_last = RUSH_CHANNELS_LAST,
  channels_last_3d = RUSH_CHANNELS_LAST_3D,
};

// Where a gradient goes: to one output of a node.
struct Edge {
  Ref<Node> node;
  int64_t output = 0;
};

// How a view came about. Autograd can follow writes only through an ordinary one.
enum class ViewOrigin : int8_t { ordinary, no_grad, inference, one_of_many, custom_function };

struct VersionCounter {
  RefCount refs;
  std::atomic<int64_t> count{0};
};
inline void retain(VersionCounter* counter) { counter->refs.add(); }
inline void release(VersionCounter* counter) {
  if (counter->refs.drop()) delete counter;
}

}  // namespace rush

struct rush_tensor {
  int64_t rank() const { return sizes.size(); }
  // Where the first element lies in its device's memory. The host must not read through it.
  uintptr_t address() const {
    return reinterpret_cast<uintptr_t>(storage->data) + offset * rush::item_size(dtype);
  }
  // The first element, for the host to use. Throws if it is on another device.
  template <class T = char>
  T* data() const {
    if (rush::is_card(device)) [[unlikely]]
      rush::fail_mixed_devices(device, {});
    return reinterpret_cast<T*>(address());
  }
  // Whether its elements must be conjugated or negated when read.
  bool has_bits() const { return is_conj | is_neg; }
  std::atomic<int64_t>& version() const {
    return own_version ? own_version->count : storage->version;
  }
  // Throws if the shape is not valid. Does not look at the storage.
  void set_geometry(const rush::Ints& new_sizes, const rush::Ints& new_strides, int64_t new_offset);

  rush::RefCount refs;
  rush::DType dtype = rush::DType::float32;
  rush::Device device;
  bool is_contiguous = true;
  bool is_conj = false;
  bool is_neg = false;
  bool is_number = false;  // Promotes as a plain number.
  bool is_inference = false;
  int64_t numel = 1;
  int64_t offset = 0;
  rush::Ints sizes;
  rush::Ints strides;
  rush::Ref<rush::Storage> storage;  // Null in a TensorMeta that autograd has saved.
  rush::Storage* home = nullptr;     // The storage in whose allocation this object lies.
  // Replaces the storage's version, for `.data` and its views.
  rush::Ref<rush::VersionCounter> own_version;

  // Autograd's part. See autograd/history.h.
  rush::Edge edge;
  rush::Ref<rush::Node> sink;
  rush::Tensor base;
  std::atomic<int64_t> edge_version{0};
  rush::ViewOrigin view_origin = rush::ViewOrigin::ordinary;

  void* host = nullptr;
  rush_destructor destroy_host = nullptr;
};

namespace rush {

void destroy(rush_tensor* tensor);

// New tensors, whose elements are not set. The strides are not negative.
Tensor empty(const Ints& sizes, DType dtype, Device device = {});
Tensor empty_strided(const Ints& sizes, const Ints& strides, DType dtype, Device device = {});
// One with the sizes, strides and device of `model`, which is dense.
Tensor empty_as(const rush_tensor& model, DType dtype);

// A plain number as an operand.
Tensor number(const Scalar& value);
// Throws if the elements do not all lie in the storage.
Tensor tensor_on(Ref<Storage> storage, DType dtype, const Ints& sizes, const Ints& strides,
                 int64_t offset);
// The same elements and version counter, with no history.
Tensor alias(const rush_tensor& tensor);
// The same shape, strides and dtype, with no storage.
TensorMeta meta_of(const rush_tensor& tensor);
// Makes `tensor` a window on the same elements as `source`. Its history and version stay.
void assign_elements(rush_tensor& tensor, const rush_tensor& source);

// Whether nothing else can see the tensor's elements.
bool is_sole_owner(const Tensor& tensor);
CommonDType::Rank promotion_rank(const rush_tensor& tensor);

std::string describe(MemoryFormat format);

}  // namespace rush

inline void retain(rush_tensor* tensor) { tensor->refs.add(); }
inline void release(rush_tensor* tensor) {
  if (tensor->refs.drop()) rush::destroy(tensor);
}
