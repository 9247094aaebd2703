package torch

/*
#include "rushlight.h"

typedef struct {
  rush_error* error;
  rush_tensor_info info;
} description;

// Leaves out the address of the elements, which may be Go's own memory.
static description describe(rush_tensor* tensor) {
  description found = {0};
  found.error = rush_tensor_get_info(tensor, &found.info);
  found.info.data = NULL;
  return found;
}
*/
import "C"

import (
	"unsafe"
)

// Tensor is a handle on an array of numbers. Any number of goroutines may read one at once; a write
// needs it to itself. The handle also carries a scope and a grad mode, which results inherit.
type Tensor struct {
	// Pointer is the C interface's handle, lent for as long as the tensor lives.
	Pointer *C.rush_tensor

	scope *Scope  // Nil if the garbage collector frees it.
	owner *Tensor // What the collector watches, so that a copy of this struct keeps it alive.
	base  *Tensor // The handle that this one is a slice or an alias of, or nil.
	flags uint32  // A gradFlags.
}

// info describes the tensor. Its pointers are valid until the call ends.
func (c *call) info(tensor *Tensor) C.rush_tensor_info { return getInfo(c.tensor(tensor)) }

func getInfo(handle *C.rush_tensor) C.rush_tensor_info {
	found := C.describe(handle)
	check(found.error)
	return found.info
}

func (tensor *Tensor) info(op string) C.rush_tensor_info {
	c := begin(op, nil)
	defer c.end()
	return c.info(tensor)
}

func copyInts(data *C.int64_t, count C.int64_t) []int64 {
	return append([]int64{}, unsafe.Slice((*int64)(data), count)...)
}

// Shape returns the size of each dimension.
func (tensor *Tensor) Shape() []int64 {
	c := begin("Shape", nil)
	defer c.end()
	info := c.info(tensor)
	return copyInts(info.sizes, info.rank)
}

// Strides returns the step, in elements, along each dimension.
func (tensor *Tensor) Strides() []int64 {
	c := begin("Strides", nil)
	defer c.end()
	info := c.info(tensor)
	return copyInts(info.strides, info.rank)
}

// Dim returns the number of dimensions.
func (tensor *Tensor) Dim() int64 { return int64(tensor.info("Dim").rank) }

// Numel returns the number of elements.
func (tensor *Tensor) Numel() int64 { return int64(tensor.info("Numel").numel) }

// Dtype returns the type of the elements.
func (tensor *Tensor) Dtype() Dtype { return Dtype(tensor.info("Dtype").dtype) }

// Device returns where the tensor lives.
func (tensor *Tensor) Device() *Device { return &Device{tensor.info("Device").device} }

// IsContiguous reports whether the elements lie in row-major order, with no gaps.
func (tensor *Tensor) IsContiguous() bool { return bool(tensor.info("IsContiguous").is_contiguous) }

// IsConj reports whether the tensor is a conjugated view.
func (tensor *Tensor) IsConj() bool { return bool(tensor.info("IsConj").is_conj) }

// IsComplex reports whether the elements are complex numbers.
func (tensor *Tensor) IsComplex() bool { return tensor.Dtype().isComplex() }

// IsFloatingPoint reports whether the elements are real floating-point numbers.
func (tensor *Tensor) IsFloatingPoint() bool { return tensor.Dtype().isFloatingPoint() }

// String returns the text that PyTorch prints for the tensor.
func (tensor *Tensor) String() string {
	c := begin("String", nil)
	defer c.end()
	var text *C.char
	check(C.rush_tensor_format(c.tensor(tensor), &text))
	defer C.rush_free(unsafe.Pointer(text))
	return C.GoString(text)
}

// Numel is [Tensor.Numel].
func Numel(tensor *Tensor) int64 { return tensor.Numel() }

// IsConj is [Tensor.IsConj].
func IsConj(tensor *Tensor) bool { return tensor.IsConj() }

// IsComplex is [Tensor.IsComplex].
func IsComplex(tensor *Tensor) bool { return tensor.IsComplex() }

// IsFloatingPoint is [Tensor.IsFloatingPoint].
func IsFloatingPoint(tensor *Tensor) bool { return tensor.IsFloatingPoint() }
