package torch

// #include "rushlight.h"
import "C"

import (
	"slices"
	"unsafe"
)

var kindNames = [...]string{
	C.RUSH_VALUE_NONE:      "None",
	C.RUSH_VALUE_BOOL:      "a bool",
	C.RUSH_VALUE_INT:       "an integer",
	C.RUSH_VALUE_FLOAT:     "a floating-point number",
	C.RUSH_VALUE_COMPLEX:   "a complex number",
	C.RUSH_VALUE_TENSOR:    "a tensor",
	C.RUSH_VALUE_STRING:    "a string",
	C.RUSH_VALUE_BYTES:     "bytes",
	C.RUSH_VALUE_DTYPE:     "a dtype",
	C.RUSH_VALUE_DEVICE:    "a device",
	C.RUSH_VALUE_GENERATOR: "a generator",
	C.RUSH_VALUE_LIST:      "a list",
	C.RUSH_VALUE_TUPLE:     "a tuple",
	C.RUSH_VALUE_DICT:      "a dict",
}

func (ivalue *IValue) kind() C.rush_value_kind {
	c := begin("IValue", nil)
	defer c.end()
	return c.contents(ivalue).kind
}

func (ivalue *IValue) class() (class C.rush_value_class) {
	c := begin("IValue", nil)
	defer c.end()
	var attributes *C.rush_value
	check(C.rush_value_get_class(c.value(ivalue), &class, &attributes))
	return class
}

func (ivalue *IValue) isListOf(kind C.rush_value_kind) bool {
	c := begin("IValue", nil)
	defer c.end()
	list := c.contents(ivalue)
	if list.kind != C.RUSH_VALUE_LIST || list.size == 0 {
		return ivalue.itemKind == kind
	}
	var item C.rush_value_info
	return !slices.ContainsFunc(unsafe.Slice(list.items, list.size), func(handle *C.rush_value) bool {
		check(C.rush_value_get_info(handle, &item))
		return item.kind != kind
	})
}

// IsNil reports whether the value is None.
func (ivalue *IValue) IsNil() bool { return ivalue.kind() == C.RUSH_VALUE_NONE }

// IsBool reports whether the value is a bool.
func (ivalue *IValue) IsBool() bool { return ivalue.kind() == C.RUSH_VALUE_BOOL }

// IsInt reports whether the value is an integer.
func (ivalue *IValue) IsInt() bool { return ivalue.kind() == C.RUSH_VALUE_INT }

// IsDouble reports whether the value is a floating-point number.
func (ivalue *IValue) IsDouble() bool { return ivalue.kind() == C.RUSH_VALUE_FLOAT }

// IsComplexDouble reports whether the value is a complex number.
func (ivalue *IValue) IsComplexDouble() bool { return ivalue.kind() == C.RUSH_VALUE_COMPLEX }

// IsString reports whether the value is a string.
func (ivalue *IValue) IsString() bool { return ivalue.kind() == C.RUSH_VALUE_STRING }

// IsTensor reports whether the value is a tensor.
func (ivalue *IValue) IsTensor() bool { return ivalue.kind() == C.RUSH_VALUE_TENSOR }

// IsDevice reports whether the value is a device.
func (ivalue *IValue) IsDevice() bool { return ivalue.kind() == C.RUSH_VALUE_DEVICE }

// IsDtype reports whether the value is a dtype.
func (ivalue *IValue) IsDtype() bool { return ivalue.kind() == C.RUSH_VALUE_DTYPE }

// IsBytes reports whether the value is Python's bytes.
func (ivalue *IValue) IsBytes() bool { return ivalue.kind() == C.RUSH_VALUE_BYTES }

// IsGenerator reports whether the value is a random generator.
func (ivalue *IValue) IsGenerator() bool { return ivalue.kind() == C.RUSH_VALUE_GENERATOR }

// IsList reports whether the value is a list.
func (ivalue *IValue) IsList() bool { return ivalue.kind() == C.RUSH_VALUE_LIST }

// IsTuple reports whether the value is a tuple.
func (ivalue *IValue) IsTuple() bool { return ivalue.kind() == C.RUSH_VALUE_TUPLE }

// IsGenericDict reports whether the value is a dict.
func (ivalue *IValue) IsGenericDict() bool { return ivalue.kind() == C.RUSH_VALUE_DICT }

// IsBoolList reports whether the value is a list of bools.
func (ivalue *IValue) IsBoolList() bool { return ivalue.isListOf(C.RUSH_VALUE_BOOL) }

// IsIntList reports whether the value is a list of integers.
func (ivalue *IValue) IsIntList() bool { return ivalue.isListOf(C.RUSH_VALUE_INT) }

// IsDoubleList reports whether the value is a list of floating-point numbers.
func (ivalue *IValue) IsDoubleList() bool { return ivalue.isListOf(C.RUSH_VALUE_FLOAT) }

// IsComplexDoubleList reports whether the value is a list of complex numbers.
func (ivalue *IValue) IsComplexDoubleList() bool { return ivalue.isListOf(C.RUSH_VALUE_COMPLEX) }

// IsTensorList reports whether the value is a list of tensors.
func (ivalue *IValue) IsTensorList() bool { return ivalue.isListOf(C.RUSH_VALUE_TENSOR) }

// IsScalar reports whether the value is a bool or a number.
func (ivalue *IValue) IsScalar() bool {
	return ivalue.IsBool() || ivalue.IsInt() || ivalue.IsDouble() || ivalue.IsComplexDouble()
}

// IsPtrType reports whether the value is one that libtorch holds by reference.
func (ivalue *IValue) IsPtrType() bool {
	return !ivalue.IsNil() && !ivalue.IsBool() && !ivalue.IsInt() && !ivalue.IsDouble() &&
		!ivalue.IsDevice() && !ivalue.IsDtype()
}

// IsModule reports whether the value is a module that libtorch saved. It is a dict of its members.
func (ivalue *IValue) IsModule() bool { return ivalue.class() == C.RUSH_CLASS_MODULE }

// IsObject reports whether the value is an instance of a TorchScript class. Only a module is.
func (ivalue *IValue) IsObject() bool { return ivalue.IsModule() }

// IsStorage reports whether the value is a storage from a checkpoint. It is a tensor too.
func (ivalue *IValue) IsStorage() bool { return ivalue.class() == C.RUSH_CLASS_STORAGE }

// IsCapsule is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsCapsule() bool { return false }

// IsCustomClass is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsCustomClass() bool { return false }

// IsEnum is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsEnum() bool { return false }

// IsFuture is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsFuture() bool { return false }

// IsPyObject is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsPyObject() bool { return false }

// IsQuantizer is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsQuantizer() bool { return false }

// IsRRef is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsRRef() bool { return false }

// IsStream is false: no value has this tag of libtorch's.
func (ivalue *IValue) IsStream() bool { return false }
