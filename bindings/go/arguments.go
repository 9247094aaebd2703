package torch

// #include "rushlight.h"
import "C"

import (
	"math"
	"reflect"
	"strings"
	"unsafe"
)

//go:noinline
func (c *call) tensor(tensor *Tensor) *C.rush_tensor {
	if tensor == nil {
		fail(TypeError, c.op, "expected a tensor, but got nil")
	}
	if tensor.Pointer == nil {
		fail(TypeError, c.op, "expected a tensor, but got the zero Tensor")
	}
	if tensor.scope != nil && !c.enter(tensor.scope) {
		fail(RuntimeError, c.op, "the tensor was freed when its scope closed; let it out with Keep")
	}
	c.operands = append(c.operands, tensor)
	if flags := tensor.loadFlags(); flags != 0 {
		c.addFlags(flags)
	}
	return tensor.Pointer
}

// output is tensor for an operand that the op writes to.
//
//go:noinline
func (c *call) output(tensor *Tensor) *C.rush_tensor {
	handle := c.tensor(tensor)
	c.outputs = append(c.outputs, tensor)
	if c.flags&noGradMode != 0 {
		c.checkOutputs()
	}
	return handle
}

func (c *call) optionalOutput(tensor *Tensor) *C.rush_tensor {
	if tensor == nil {
		return nil
	}
	return c.output(tensor)
}

func (c *call) optionalTensor(tensor *Tensor) *C.rush_tensor {
	if tensor == nil {
		return nil
	}
	return c.tensor(tensor)
}

func (c *call) tensors(tensors []*Tensor) C.rush_tensors {
	return c.tensorList(tensors, (*call).tensor)
}

func (c *call) optionalTensors(tensors []*Tensor) C.rush_tensors {
	return c.tensorList(tensors, (*call).optionalTensor)
}

func (c *call) tensorList(tensors []*Tensor, convert func(*call, *Tensor) *C.rush_tensor) C.rush_tensors {
	handles := c.results(len(tensors))
	for i, tensor := range tensors {
		handles[i] = convert(c, tensor)
	}
	return C.rush_tensors{data: unsafe.SliceData(handles), size: C.int64_t(len(handles))}
}

// ints copies the list, so that the caller's can stay on its stack.
//
//go:noinline
func (c *call) ints(values []int64) C.rush_ints {
	start := len(c.integers)
	c.integers = append(c.integers, values...)
	data := (*C.int64_t)(unsafe.SliceData(c.integers[start:]))
	return C.rush_ints{data: data, size: C.int64_t(len(values))}
}

func (c *call) optionalInts(values []int64) C.rush_ints {
	if values == nil {
		return C.rush_ints{size: C.RUSH_ABSENT}
	}
	return c.ints(values)
}

func (c *call) scalar(number Scalar) C.rush_scalar {
	switch value := number.(type) {
	case int:
		return C.rush_scalar{kind: C.RUSH_SCALAR_INT, integer: C.int64_t(value)}
	case float64:
		return C.rush_scalar{kind: C.RUSH_SCALAR_FLOAT, real: C.double(value)}
	}
	switch value := reflect.ValueOf(number); {
	case value.CanFloat():
		return C.rush_scalar{kind: C.RUSH_SCALAR_FLOAT, real: C.double(value.Float())}
	case value.CanInt():
		return C.rush_scalar{kind: C.RUSH_SCALAR_INT, integer: C.int64_t(value.Int())}
	case value.CanUint():
		if value.Uint() > math.MaxInt64 {
			fail(OverflowError, c.op, "%d does not fit in an int64", value.Uint())
		}
		return C.rush_scalar{kind: C.RUSH_SCALAR_INT, integer: C.int64_t(value.Uint())}
	case value.CanComplex():
		z := value.Complex()
		return C.rush_scalar{kind: C.RUSH_SCALAR_COMPLEX, real: C.double(real(z)), imag: C.double(imag(z))}
	case value.Kind() == reflect.Bool:
		return C.rush_scalar{kind: C.RUSH_SCALAR_BOOL, integer: C.int64_t(zeroOrOne(value.Bool()))}
	}
	fail(TypeError, c.op, "expected a number, but got %v", reflect.TypeOf(number))
	return C.rush_scalar{}
}

//go:noinline
func (c *call) optionalScalar(number Scalar) C.rush_scalar {
	if number == nil {
		return C.rush_scalar{}
	}
	return c.scalar(number)
}

func (c *call) int(value int64) C.int64_t    { return C.int64_t(value) }
func (c *call) float(value float64) C.double { return C.double(value) }
func (c *call) bool(value bool) C.bool       { return C.bool(value) }

func (c *call) optionalInt(value Optional[int64]) C.rush_optional_int {
	return C.rush_optional_int{present: C.bool(value.present), value: C.int64_t(value.value)}
}

func (c *call) optionalFloat(value Optional[float64]) C.rush_optional_float {
	return C.rush_optional_float{present: C.bool(value.present), value: C.double(value.value)}
}

func (c *call) optionalBool(value Optional[bool]) C.rush_optional_bool {
	return C.rush_optional_bool{present: C.bool(value.present), value: C.bool(value.value)}
}

func (c *call) string(value string) *C.char {
	if strings.IndexByte(value, 0) >= 0 {
		fail(ValueError, c.op, "a string cannot hold a NUL character")
	}
	start := len(c.text)
	c.text = append(append(c.text, value...), 0)
	return (*C.char)(unsafe.Pointer(&c.text[start]))
}

func (c *call) optionalString(value Optional[string]) *C.char {
	if !value.present {
		return nil
	}
	return c.string(value.value)
}

func (c *call) dtype(dtype Dtype) C.rush_dtype {
	if !dtype.isSupported() {
		fail(TypeError, c.op, "a tensor cannot have the dtype %v", dtype)
	}
	return C.rush_dtype(dtype)
}

//go:noinline
func (c *call) optionalDtype(dtype Optional[Dtype]) C.rush_dtype {
	if !dtype.present {
		return C.RUSH_DTYPE_NONE
	}
	return c.dtype(dtype.value)
}

func (c *call) layout(layout Layout) C.rush_layout { return C.rush_layout(layout) }

func (c *call) optionalLayout(layout Optional[Layout]) C.rush_layout {
	return c.layout(layout.Or(C.RUSH_LAYOUT_NONE))
}

func (c *call) memoryFormat(format MemoryFormat) C.rush_memory_format {
	return C.rush_memory_format(format)
}

func (c *call) optionalMemoryFormat(format Optional[MemoryFormat]) C.rush_memory_format {
	return c.memoryFormat(format.Or(C.RUSH_MEMORY_FORMAT_NONE))
}

func (c *call) device(device *Device) C.rush_device {
	if device == nil {
		fail(TypeError, c.op, "expected a device, but got nil")
	}
	return device.place
}

//go:noinline
func (c *call) optionalDevice(device *Device) C.rush_device {
	if device == nil {
		return C.rush_device{_type: C.RUSH_DEVICE_NONE, index: -1}
	}
	return device.place
}

func (c *call) generator(generator *Generator) *C.rush_generator {
	if generator == nil {
		fail(TypeError, c.op, "expected a generator, but got nil")
	}
	c.held = append(c.held, generator)
	return generator.handle
}

func (c *call) optionalGenerator(generator *Generator) *C.rush_generator {
	if generator == nil {
		return nil
	}
	return c.generator(generator)
}

// only gives the struct of optional arguments, which a call may leave out.
func only[Options any](c *call, optional []Options) (given Options) {
	if len(optional) > 1 {
		fail(TypeError, c.op, "expected at most one struct of options, but got %d", len(optional))
	}
	if len(optional) == 1 {
		given = optional[0]
	}
	return given
}

func scalarOr(given, fallback Scalar) Scalar {
	if given == nil {
		return fallback
	}
	return given
}

func intsOr(given, fallback []int64) []int64 {
	if given == nil {
		return fallback
	}
	return given
}

func zeroOrOne(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// factor lets a float32 parameter scale a tensor of integers, as long as it is whole.
func factor(value float32) Scalar {
	if whole := int32(value); float32(whole) == value {
		return int(whole)
	}
	return float64(value)
}
