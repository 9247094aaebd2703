package torch

/*
#include <unistd.h>

#include "rushlight.h"

// With void*, cgo would refuse elements that lie inside a Go struct that also holds pointers.
static rush_error* from_bytes(uint8_t* data, int64_t count, rush_dtype dtype, rush_ints sizes,
                              rush_tensor** result) {
  return rush_tensor_from_data(data, count, dtype, sizes, result);
}
static rush_error* to_bytes(rush_tensor* tensor, rush_dtype dtype, uint8_t* data, int64_t count) {
  return rush_tensor_copy_to(tensor, dtype, data, count);
}
*/
import "C"

import (
	"os"
	"unsafe"
)

// Element is a Go type that a tensor can hold as it is.
type Element interface {
	bool | uint8 | int8 | int16 | int32 | int64 | int | float32 | float64 | complex64 | complex128
}

func dtypeOf[T Element]() Dtype {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *uint8:
		return Byte
	case *int8:
		return Char
	case *int16:
		return Short
	case *int32:
		return Int
	case *float32:
		return Float
	case *float64:
		return Double
	case *complex64:
		return ComplexFloat
	case *complex128:
		return ComplexDouble
	}
	return Long
}

func bytesOf[T Element](data []T) (unsafe.Pointer, int64) {
	first := unsafe.SliceData(data)
	return unsafe.Pointer(first), int64(len(data)) * int64(unsafe.Sizeof(*first))
}

// FromSlice copies row-major elements into a tensor. With no sizes, it has one dimension.
func FromSlice[T Element](data []T, sizes ...int64) *Tensor {
	return FromSliceIn(noScope, data, sizes...)
}

// FromSliceIn is [FromSlice] for a tensor that belongs to the scope.
func FromSliceIn[T Element](scope *Scope, data []T, sizes ...int64) *Tensor {
	if len(sizes) == 0 {
		sizes = []int64{int64(len(data))}
	}
	first, count := bytesOf(data)
	return scope.fromBytes("FromSlice", first, count, dtypeOf[T](), sizes)
}

// Elements copies the elements out in row-major order, converted to T.
func Elements[T Element](tensor *Tensor) []T {
	data := makeSlice[T]("Elements", tensor.Numel(), 1)
	ElementsInto(data, tensor)
	return data
}

// ElementsInto is [Elements] into a slice of the right length, with no allocation.
func ElementsInto[T Element](data []T, tensor *Tensor) {
	first, count := bytesOf(data)
	tensor.copyTo(first, count, dtypeOf[T]())
}

// ItemAs returns the only element, converted to T.
func ItemAs[T Element](tensor *Tensor) T {
	if count := tensor.Numel(); count != 1 {
		fail(RuntimeError, "item", "expected a tensor with 1 element, but it has %d", count)
	}
	var item [1]T
	ElementsInto(item[:], tensor)
	return item[0]
}

// readers give a tensor's elements as the Go type of its dtype.
var readers = [...]reader{
	Bool:          readerOf[bool](),
	Byte:          readerOf[uint8](),
	Char:          readerOf[int8](),
	Short:         readerOf[int16](),
	Int:           readerOf[int32](),
	Long:          readerOf[int64](),
	Half:          readerOf[float32](),
	BFloat16:      readerOf[float32](),
	Float:         readerOf[float32](),
	Double:        readerOf[float64](),
	ComplexFloat:  readerOf[complex64](),
	ComplexDouble: readerOf[complex128](),
}

type reader struct{ slice, item func(*Tensor) any }

func readerOf[T Element]() reader {
	return reader{
		slice: func(tensor *Tensor) any { return Elements[T](tensor) },
		item:  func(tensor *Tensor) any { return ItemAs[T](tensor) },
	}
}

// ToSlice copies the elements into a flat slice of their Go type: float32 for Half and BFloat16.
func (tensor *Tensor) ToSlice() any { return readers[tensor.Dtype()].slice(tensor) }

// ToSlice is [Tensor.ToSlice].
func ToSlice(tensor *Tensor) any { return tensor.ToSlice() }

// Item returns the only element, as the type that [Tensor.ToSlice] would give it.
func (tensor *Tensor) Item() any { return readers[tensor.Dtype()].item(tensor) }

// ToBytes copies the elements out in row-major order.
func (tensor *Tensor) ToBytes() []byte {
	dtype := tensor.Dtype()
	first, count := bytesOf(makeSlice[byte]("ToBytes", tensor.Numel(), dtype.NumBytes()))
	tensor.copyTo(first, count, dtype)
	return unsafe.Slice((*byte)(first), count)
}

var physicalBytes = int64(C.sysconf(C._SC_PHYS_PAGES)) * int64(os.Getpagesize())

// makeSlice refuses what Go would end the process for. An expanded tensor can be of any size.
func makeSlice[T Element](op string, count, width int64) []T {
	if count > physicalBytes/width/int64(unsafe.Sizeof(*new(T))) {
		fail(OutOfMemoryError, op, "%d elements do not fit in this machine's memory", count)
	}
	return make([]T, count*width)
}

func (scope *Scope) fromBytes(op string, data unsafe.Pointer, count int64, dtype Dtype, sizes []int64) *Tensor {
	c := begin(op, scope)
	defer c.end()
	results := c.results(1)
	check(C.from_bytes((*C.uint8_t)(data), C.int64_t(count), c.dtype(dtype), c.ints(sizes), &results[0]))
	return c.own(results[0])
}

func (tensor *Tensor) copyTo(data unsafe.Pointer, count int64, dtype Dtype) {
	c := begin("Elements", nil)
	defer c.end()
	check(C.to_bytes(c.tensor(tensor), c.dtype(dtype), (*C.uint8_t)(data), C.int64_t(count)))
}
