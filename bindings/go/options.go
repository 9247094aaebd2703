package torch

// #include "rushlight.h"
import "C"

// Scalar is a bool, or a number of any of Go's types. Its kind takes part in type promotion as in
// PyTorch: 2 leaves a tensor of integers whole, and 2.0 does not. An op returns a Scalar as a bool,
// int64, float64 or complex128.
type Scalar = any

// Optional is an argument that may be left out, as its zero value is.
type Optional[T any] struct {
	value   T
	present bool
}

// Some gives an optional argument.
func Some[T any](value T) Optional[T] { return Optional[T]{value, true} }

// SomeInt is [Some] for an untyped constant that should be an int64.
func SomeInt(value int64) Optional[int64] { return Some(value) }

// IsSome reports whether there is a value.
func (optional Optional[T]) IsSome() bool { return optional.present }

// Or returns the value, or fallback if there is none.
func (optional Optional[T]) Or(fallback T) T {
	if optional.present {
		return optional.value
	}
	return fallback
}

// ValueIndexPair is the result of an op that picks elements.
type ValueIndexPair struct {
	Values, Indices *Tensor
}

// Layout says how a tensor's elements are stored.
type Layout int8

// Strided is the only layout.
const Strided Layout = C.RUSH_STRIDED

// MemoryFormat is an order of dimensions in memory.
type MemoryFormat int8

// The memory formats.
const (
	ContiguousFormat MemoryFormat = C.RUSH_CONTIGUOUS_FORMAT
	PreserveFormat   MemoryFormat = C.RUSH_PRESERVE_FORMAT
	ChannelsLast     MemoryFormat = C.RUSH_CHANNELS_LAST
	ChannelsLast3d   MemoryFormat = C.RUSH_CHANNELS_LAST_3D
)

// TensorOptions says what kind of tensor a factory makes. A nil pointer gives the defaults. Each
// method returns a changed copy.
type TensorOptions struct {
	dtype        Optional[Dtype]
	layout       Optional[Layout]
	device       *Device
	pin          Optional[bool]
	requiresGrad bool
}

// NewTensorOptions returns the defaults.
func NewTensorOptions() *TensorOptions { return new(TensorOptions) }

// Device chooses where the tensor lives.
func (options *TensorOptions) Device(device Device) *TensorOptions {
	changed := options.values()
	changed.device = &device
	return &changed
}

// Dtype chooses the type of the elements.
func (options *TensorOptions) Dtype(value Dtype) *TensorOptions {
	changed := options.values()
	changed.dtype = Some(value)
	return &changed
}

// PinnedMemory asks for page-locked memory.
func (options *TensorOptions) PinnedMemory(pinnedMemory bool) *TensorOptions {
	changed := options.values()
	changed.pin = Some(pinnedMemory)
	return &changed
}

// RequiresGrad makes the tensor a leaf that collects a gradient.
func (options *TensorOptions) RequiresGrad(requiresGrad bool) *TensorOptions {
	changed := options.values()
	changed.requiresGrad = requiresGrad
	return &changed
}

func (options *TensorOptions) values() TensorOptions {
	if options == nil {
		return TensorOptions{}
	}
	return *options
}

func (options *TensorOptions) finish(tensor *Tensor) *Tensor {
	if options.values().requiresGrad {
		tensor.SetRequiresGrad(true)
	}
	return tensor
}
