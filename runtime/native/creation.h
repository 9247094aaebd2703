// The tensors that kernels write to: the op's target if it will do, else new ones.
#pragma once

#include "native/native.h"

namespace rush::native {

// The rank that a memory format is for, or 0 for any.
int64_t rank_for(MemoryFormat memory_format);
Ints strides_for(const Ints& sizes, MemoryFormat memory_format);

// `dtype` if it is given, else the target's, else `fallback`.
RUSH_NATIVE DType factory_dtype(Target out, std::optional<DType> dtype, DType fallback);
RUSH_NATIVE Tensor allocate(Target out, const Ints& size, std::optional<DType> dtype,
                            std::optional<Layout> layout, std::optional<Device> device,
                            std::optional<bool> pin_memory,
                            std::optional<MemoryFormat> memory_format);
RUSH_NATIVE Tensor allocate_strided(const Ints& size, const Ints& stride,
                                    std::optional<DType> dtype, std::optional<Layout> layout,
                                    std::optional<Device> device, std::optional<bool> pin_memory);
RUSH_NATIVE Tensor allocate_like(const TensorMeta& self, std::optional<DType> dtype,
                                 std::optional<Layout> layout, std::optional<Device> device,
                                 std::optional<bool> pin_memory,
                                 std::optional<MemoryFormat> memory_format);
RUSH_NATIVE Tensor allocate_beside(const TensorMeta& self, const Ints& size,
                                   std::optional<DType> dtype, std::optional<Layout> layout,
                                   std::optional<Device> device, std::optional<bool> pin_memory);

// A tensor of the shape and dtype of `self`, whose elements are not set, or are a copy.
RUSH_NATIVE Tensor like(Target out, const TensorMeta& self);
RUSH_NATIVE Tensor copy_of(Target out, const Tensor& self);
// Each returns `written`.
// Gives the tensor itself another shape. Elements beyond its old storage are not set.
RUSH_NATIVE Tensor resized(const Tensor& self, const Ints& size, MemoryFormat memory_format);
// Throws if there is a target, and it surely shares memory with one of the inputs.
RUSH_NATIVE void check_apart(Target out, const Tensors& inputs);
RUSH_NATIVE Tensor copy_into(const Tensor& written, const Tensor& source);
// With `non_blocking`, a copy between a card and pinned memory may still be under way on return.
RUSH_NATIVE Tensor copy_into(const Tensor& written, const Tensor& source, bool non_blocking);
RUSH_NATIVE Tensor fill_with(const Tensor& written, const Scalar& value);

}  // namespace rush::native
