package torch

/*
#include "rushlight.h"

extern void rushlightUnpin(uintptr_t pin);
static void unpin(void* pin) { rushlightUnpin((uintptr_t)pin); }

// With void*, cgo would refuse elements that lie inside a Go struct that also holds pointers.
static rush_error* from_blob(uint8_t* data, rush_dtype dtype, rush_ints sizes, uintptr_t pin,
                             rush_tensor** result) {
  rush_ints row_major = {NULL, RUSH_ABSENT};
  return rush_tensor_from_blob(data, dtype, sizes, row_major, (void*)pin, unpin, result);
}

// An empty view may point past the end of a Go object, and the collector must never see that.
static void* first_element(rush_tensor* tensor) {
  rush_tensor_info info = {0};
  rush_error_release(rush_tensor_get_info(tensor, &info));
  return info.numel > 0 ? info.data : NULL;
}
*/
import "C"

import (
	"runtime"
	"runtime/cgo"
	"unsafe"
)

// A pin keeps a blob in place while C uses it.
type pin struct {
	pinner runtime.Pinner
	bytes  int64
}

func unpin(handle cgo.Handle) {
	held := handle.Value().(*pin)
	held.pinner.Unpin()
	collector.uncounted.Add(-held.bytes)
	handle.Delete()
}

// byteCount is right only for a shape that C goes on to accept.
func byteCount(dtype Dtype, sizes []int64) int64 {
	bytes := dtype.NumBytes()
	for _, size := range sizes {
		bytes *= size
	}
	return bytes
}

// TensorFromBlob returns a tensor that shares row-major memory with the caller. Go memory is kept
// alive for as long as any tensor uses it; C memory is the caller's to keep.
func TensorFromBlob(data unsafe.Pointer, dtype Dtype, sizes []int64) *Tensor {
	c := begin("TensorFromBlob", nil)
	defer c.end()
	code, shape, results := c.dtype(dtype), c.ints(sizes), c.results(1)
	held := new(pin)
	held.pinner.Pin(data)
	handle := cgo.NewHandle(held)
	if status := C.from_blob((*C.uint8_t)(data), code, shape, C.uintptr_t(handle), &results[0]); status != nil {
		unpin(handle)
		check(status)
	}
	held.bytes = byteCount(dtype, sizes)
	collector.uncounted.Add(held.bytes)
	return c.own(results[0])
}

// NewTensorFromBlob copies row-major memory into a tensor.
func NewTensorFromBlob(data unsafe.Pointer, dtype Dtype, sizes []int64) *Tensor {
	return noScope.fromBytes("NewTensorFromBlob", data, byteCount(dtype, sizes), dtype, sizes)
}

// ToBytesUnsafe returns the memory of a contiguous CPU tensor. It is valid only while the tensor
// lives: see [runtime.KeepAlive]. The tensor's storage cannot be resized afterwards.
func (tensor *Tensor) ToBytesUnsafe() []byte {
	data, count, dtype := tensor.memory("ToBytesUnsafe")
	return unsafe.Slice((*byte)(data), count*dtype.NumBytes())
}

// ElementsUnsafe is [Tensor.ToBytesUnsafe] as a slice of T, which must match the tensor's dtype.
func ElementsUnsafe[T Element](tensor *Tensor) []T {
	data, count, dtype := tensor.memory("ElementsUnsafe")
	if wanted := dtypeOf[T](); dtype != wanted {
		fail(TypeError, "ElementsUnsafe", "expected a tensor of %v, but got %v", wanted, dtype)
	}
	return unsafe.Slice((*T)(data), count)
}

func (tensor *Tensor) memory(op string) (data unsafe.Pointer, count int64, dtype Dtype) {
	c := begin(op, nil)
	defer c.end()
	info := c.info(tensor)
	if !info.is_contiguous || info.is_conj || info.is_neg || info.device._type != C.RUSH_CPU {
		fail(RuntimeError, op, "needs a plain, contiguous tensor on the CPU; copy its elements instead")
	}
	check(C.rush_tensor_fix_storage(tensor.Pointer))
	return firstElement(tensor.Pointer), int64(info.numel), Dtype(info.dtype)
}

func firstElement(handle *C.rush_tensor) unsafe.Pointer { return C.first_element(handle) }
