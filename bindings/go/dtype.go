package torch

import (
	"fmt"
	"reflect"
)

// Dtype is the type of a tensor's elements. The codes are PyTorch's.
type Dtype int8

// The dtypes. ComplexHalf and the three quantized ones have a name and a size, but no tensors.
const (
	Byte Dtype = iota
	Char
	Short
	Int
	Long
	Half
	Float
	Double
	ComplexHalf
	ComplexFloat
	ComplexDouble
	Bool
	QInt8
	QUInt8
	QInt32
	BFloat16
	Invalid Dtype = -1
)

var dtypes = [...]struct {
	name  string
	bytes int64
}{
	Byte:          {"Byte", 1},
	Char:          {"Char", 1},
	Short:         {"Short", 2},
	Int:           {"Int", 4},
	Long:          {"Long", 8},
	Half:          {"Half", 2},
	Float:         {"Float", 4},
	Double:        {"Double", 8},
	ComplexHalf:   {"ComplexHalf", 4},
	ComplexFloat:  {"ComplexFloat", 8},
	ComplexDouble: {"ComplexDouble", 16},
	Bool:          {"Bool", 1},
	QInt8:         {"QInt8", 1},
	QUInt8:        {"QUInt8", 1},
	QInt32:        {"QInt32", 4},
	BFloat16:      {"BFloat16", 2},
}

// GetDtypeOfKind returns the dtype that holds a Go kind as it is, or Invalid. As in GoTorch, a uint16
// stands for the bits of a Half.
func GetDtypeOfKind(kind reflect.Kind) Dtype {
	switch kind {
	case reflect.Bool:
		return Bool
	case reflect.Uint8:
		return Byte
	case reflect.Int8:
		return Char
	case reflect.Int16:
		return Short
	case reflect.Int32:
		return Int
	case reflect.Int64, reflect.Int:
		return Long
	case reflect.Uint16:
		return Half
	case reflect.Float32:
		return Float
	case reflect.Float64:
		return Double
	case reflect.Complex64:
		return ComplexFloat
	case reflect.Complex128:
		return ComplexDouble
	}
	return Invalid
}

// NumBytes returns the size of one element.
func (dtype Dtype) NumBytes() int64 {
	if !dtype.isKnown() {
		fail(TypeError, "NumBytes", "%v has no size", dtype)
	}
	return dtypes[dtype].bytes
}

func (dtype Dtype) String() string {
	if !dtype.isKnown() {
		return fmt.Sprintf("Dtype(%d)", int8(dtype))
	}
	return dtypes[dtype].name
}

func (dtype Dtype) isKnown() bool { return dtype >= 0 && int(dtype) < len(dtypes) }

func (dtype Dtype) isComplex() bool { return dtype == ComplexFloat || dtype == ComplexDouble }

func (dtype Dtype) isFloatingPoint() bool {
	return dtype == Half || dtype == BFloat16 || dtype == Float || dtype == Double
}

func (dtype Dtype) isSupported() bool {
	return dtype.isKnown() && dtype != ComplexHalf && (dtype < QInt8 || dtype > QInt32)
}
