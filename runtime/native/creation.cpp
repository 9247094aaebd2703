#include "native/creation.h"

#include "autograd/history.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "cuda/devices.h"

namespace rush::native {
namespace {

Device checked_place(std::optional<Device> device, Device fallback) {
  return device ? available_device(*device) : fallback;
}

// Stands a pinned tensor in for a new one, if that is asked for.
Tensor pinned_if(std::optional<bool> pins, Tensor fresh) {
  if (pins != true) return fresh;
  if (is_card(fresh->device)) fail(RUSH_RUNTIME_ERROR, "only a tensor on the CPU can be pinned");
  if (kHasCuda && cuda::device_count() > 0) {
    return cuda::empty_pinned(fresh->sizes, fresh->strides, fresh->dtype);
  }
  fail(RUSH_RUNTIME_ERROR, "pin_memory needs a CUDA device, and there is none");
}

}  // namespace

int64_t rank_for(MemoryFormat memory_format) {
  if (memory_format == MemoryFormat::channels_last) return 4;
  return memory_format == MemoryFormat::channels_last_3d ? 5 : 0;
}

Ints strides_for(const Ints& sizes, MemoryFormat memory_format) {
  if (memory_format == MemoryFormat::preserve_format) {
    fail(RUSH_RUNTIME_ERROR, "preserve_format needs a tensor to follow");
  }
  checked_numel(sizes);
  const int64_t rank = rank_for(memory_format);
  if (rank == 0) return row_major_strides(sizes);
  if (sizes.size() != rank) {
    fail(RUSH_RUNTIME_ERROR, memory_format, " needs ", rank, " dimensions, but got shape ", sizes);
  }
  return strides_in_order(sizes, dimension_order(rank, true));
}

DType factory_dtype(Target out, std::optional<DType> dtype, DType fallback) {
  if (out && dtype && *dtype != out.tensor->dtype) {
    fail(RUSH_RUNTIME_ERROR, "dtype ", *dtype, " does not match the out tensor's ",
         out.tensor->dtype);
  }
  return out ? out.tensor->dtype : dtype.value_or(fallback);
}

Tensor allocate(Target out, const Ints& size, std::optional<DType> dtype, std::optional<Layout>,
                std::optional<Device> device, std::optional<bool> pin_memory,
                std::optional<MemoryFormat> memory_format) {
  const DType type = factory_dtype(out, dtype, rush::default_dtype());
  const Device place = checked_place(device, out ? out.tensor->device : Device());
  if (out) {
    if (memory_format) fail(RUSH_RUNTIME_ERROR, "memory_format cannot be given with an out tensor");
    if (pin_memory == true)
      fail(RUSH_RUNTIME_ERROR, "pin_memory cannot be given with an out tensor");
    if (place != out.tensor->device) fail_mixed_devices(place, out.tensor->device);
    return claim(out, size, type);
  }
  return pinned_if(pin_memory,
                   memory_format
                       ? empty_strided(size, strides_for(size, *memory_format), type, place)
                       : empty(size, type, place));
}

Tensor allocate_strided(const Ints& size, const Ints& stride, std::optional<DType> dtype,
                        std::optional<Layout>, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  return pinned_if(pin_memory, empty_strided(size, stride, dtype.value_or(rush::default_dtype()),
                                             checked_place(device, {})));
}

Tensor allocate_like(const TensorMeta& self, std::optional<DType> dtype, std::optional<Layout>,
                     std::optional<Device> device, std::optional<bool> pin_memory,
                     std::optional<MemoryFormat> memory_format) {
  const DType type = dtype.value_or(self->dtype);
  const Device place = checked_place(device, self->device);
  if (memory_format.value_or(MemoryFormat::preserve_format) == MemoryFormat::preserve_format) {
    return pinned_if(pin_memory, place == self->device ? empty_in_order_of(*self, type)
                                                       : empty_in_order_of(*self, type, place));
  }
  return pinned_if(pin_memory, empty_strided(self->sizes, strides_for(self->sizes, *memory_format),
                                             type, place));
}

Tensor allocate_beside(const TensorMeta& self, const Ints& size, std::optional<DType> dtype,
                       std::optional<Layout>, std::optional<Device> device,
                       std::optional<bool> pin_memory) {
  return pinned_if(pin_memory,
                   empty(size, dtype.value_or(self->dtype), checked_place(device, self->device)));
}

Tensor like(Target out, const TensorMeta& self) {
  // An out tensor may also be one of the op's other inputs, so it is written last.
  const bool is_self = out.tensor == self.get();
  return is_self ? self : empty_in_order_of(*self, self->dtype);
}

Tensor resized(const Tensor& self, const Ints& size, MemoryFormat memory_format) {
  if (requires_grad(self)) fail(RUSH_RUNTIME_ERROR, "cannot resize a tensor that requires grad");
  const bool stays = size == self->sizes && memory_format == MemoryFormat::contiguous_format;
  if (!stays) resize(*self, size, strides_for(size, memory_format));
  return self;
}

void check_apart(Target out, const Tensors& inputs) {
  if (!out) return;
  check_writable(*out.tensor);
  for (const Tensor& input : inputs) {
    const Overlap sharing = overlap(*out.tensor, *input);
    if (sharing == Overlap::same || sharing == Overlap::partial) fail_partial_overlap();
  }
}

Tensor copy_of(Target out, const Tensor& self) {
  if (out.tensor != self.get()) return converted(self, self->dtype);
  check_writable(*self);
  return self;
}

Tensor copy_into(const Tensor& written, const Tensor& source) {
  copy_elements(written, source);
  return written;
}

Tensor copy_into(const Tensor& written, const Tensor& source, bool non_blocking) {
  const bool crosses = is_card(written->device) != is_card(source->device);
  if (non_blocking && crosses && cuda::start_copy(*written, *source)) return written;
  return copy_into(written, source);
}

Tensor fill_with(const Tensor& written, const Scalar& value) {
  const rush_param element = value.to_element(written->dtype);
  const Tensor source = empty({}, written->dtype);
  std::memcpy(source->data(), &element, rush::item_size(written->dtype));
  backend(written->device).copy(*written, *source);
  return written;
}

}  // namespace rush::native
