package torch

// #include "rushlight.h"
import "C"

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"unsafe"
)

// IValue is a value with a tag: nothing, a number, a string, a tensor, a device, or a list, tuple
// or dict of values. It never changes. One that holds tensors takes their scope and grad mode, as
// the result of an op does.
type IValue struct {
	// Pointer is the C interface's handle, lent for as long as the value lives.
	Pointer *C.rush_value

	scope    *Scope            // Nil if the garbage collector frees it.
	owner    *IValue           // See Tensor.owner.
	flags    gradFlags         // The union of its tensors'.
	children []*IValue         // The items that NewIValue was given, each with its own flags.
	itemKind C.rush_value_kind // What a typed slice holds, for a list that has no items to show it.
}

// Tuple marks the values that [NewIValue] should make a tuple of, and not a list.
type Tuple []any

// NamedTensor is an entry of a state dict. [NewIValue] makes a dict of a slice of them, in order.
type NamedTensor struct {
	Name   string
	Tensor *Tensor
}

// Stops a slice or map that holds itself.
const maxValueDepth = 1000

// NewIValue converts nil, a bool, number or string, a *Tensor, *Device, *Generator, Dtype or
// *IValue, or a slice, array, [Tuple] or map of these. A map's entries go in the order of its keys.
func NewIValue(data any) *IValue { return newValue(data, 0) }

func newValue(data any, depth int) *IValue {
	if depth > maxValueDepth {
		fail(ValueError, "NewIValue", "nested more than %d deep", maxValueDepth)
	}
	c := begin("NewIValue", nil)
	defer c.end()
	var info C.rush_value_info
	var itemKind C.rush_value_kind
	var children []*IValue
	var pinner runtime.Pinner
	defer pinner.Unpin()
	setItems := func(kind C.rush_value_kind, items []reflect.Value) {
		handles := make([]*C.rush_value, len(items))
		children = make([]*IValue, len(items))
		for i, item := range items {
			children[i] = newValue(item.Interface(), depth+1)
			handles[i] = c.value(children[i])
		}
		info.kind, info.items, info.size = kind, unsafe.SliceData(handles), C.int64_t(len(items))
		pinner.Pin(info.items)
	}
	switch typed := data.(type) {
	case nil:
	case *IValue:
		c.value(typed)
		return typed
	case Device:
		info.kind, info.device = C.RUSH_VALUE_DEVICE, typed.place
	case *Tensor:
		info.kind, info.tensor = C.RUSH_VALUE_TENSOR, c.tensor(typed)
		if c.flags&isActivation != 0 && (c.flags&noGradMode != 0 || !hasGraph(info.tensor)) {
			c.flags &^= isActivation
		}
	case *Device:
		info.kind, info.device = C.RUSH_VALUE_DEVICE, c.device(typed)
	case *Generator:
		info.kind, info.generator = C.RUSH_VALUE_GENERATOR, c.generator(typed)
	case Dtype:
		info.kind, info.dtype = C.RUSH_VALUE_DTYPE, c.dtype(typed)
	case []NamedTensor:
		var items []reflect.Value
		for _, entry := range typed {
			items = append(items, reflect.ValueOf(entry.Name), reflect.ValueOf(entry.Tensor))
		}
		setItems(C.RUSH_VALUE_DICT, items)
	case Tuple:
		setItems(C.RUSH_VALUE_TUPLE, itemsOf(reflect.ValueOf(typed)))
	default:
		switch value := reflect.ValueOf(data); value.Kind() {
		case reflect.String:
			text := append([]byte(value.String()), 0)
			info.kind, info.size = C.RUSH_VALUE_STRING, C.int64_t(value.Len())
			info.bytes = (*C.char)(unsafe.Pointer(&text[0]))
			pinner.Pin(info.bytes)
		case reflect.Slice, reflect.Array:
			setItems(C.RUSH_VALUE_LIST, itemsOf(value))
			itemKind = kindOfType(value.Type().Elem())
		case reflect.Map:
			setItems(C.RUSH_VALUE_DICT, entriesOf(value))
		default:
			// A number's kind has the same code as a scalar and as a value.
			info.scalar = c.scalar(data)
			info.kind = info.scalar.kind
		}
	}
	var handle *C.rush_value
	check(C.rush_value_new(&info, &handle))
	made := c.ownValue(handle)
	made.itemKind = itemKind
	if made.flags != 0 {
		made.children = children
	}
	return made
}

// kindOfType knows the kinds that have a typed list.
func kindOfType(item reflect.Type) C.rush_value_kind {
	switch zero := reflect.Zero(item); {
	case item == reflect.TypeFor[*Tensor]():
		return C.RUSH_VALUE_TENSOR
	case item.Kind() == reflect.Bool:
		return C.RUSH_VALUE_BOOL
	case zero.CanInt() || zero.CanUint():
		return C.RUSH_VALUE_INT
	case zero.CanFloat():
		return C.RUSH_VALUE_FLOAT
	case zero.CanComplex():
		return C.RUSH_VALUE_COMPLEX
	}
	return C.RUSH_VALUE_NONE
}

func itemsOf(sequence reflect.Value) []reflect.Value {
	items := make([]reflect.Value, sequence.Len())
	for i := range items {
		items[i] = sequence.Index(i)
	}
	return items
}

func entriesOf(dict reflect.Value) []reflect.Value {
	var pairs [][]reflect.Value
	for entry := dict.MapRange(); entry.Next(); {
		pairs = append(pairs, []reflect.Value{entry.Key(), entry.Value()})
	}
	slices.SortFunc(pairs, func(a, b []reflect.Value) int {
		if a[0].CanInt() {
			return cmp.Compare(a[0].Int(), b[0].Int())
		}
		return cmp.Compare(fmt.Sprint(a[0]), fmt.Sprint(b[0]))
	})
	return slices.Concat(pairs...)
}

func (c *call) ownValue(handle *C.rush_value) *IValue {
	value := &IValue{Pointer: handle, scope: c.scope, flags: c.flags}
	if c.scope == nil {
		value.owner = value
		collectLater(value, releaseValue, handle)
	} else {
		c.scope.addValue(handle)
	}
	return value
}

func releaseValue(handle *C.rush_value) {
	C.rush_value_release(handle)
	forgetHandle()
}

func (c *call) value(value *IValue) *C.rush_value {
	if value == nil {
		fail(TypeError, c.op, "expected an IValue, but got nil")
	}
	if value.scope == nil {
		c.held = append(c.held, value)
	} else if !c.enter(value.scope) {
		fail(RuntimeError, c.op, "the value was freed when the scope of its tensors closed")
	}
	c.addFlags(value.flags)
	return value.Pointer
}

// contents is valid until the call ends.
func (c *call) contents(value *IValue) (info C.rush_value_info) {
	check(C.rush_value_get_info(c.value(value), &info))
	return info
}

// read gives what convert makes of the contents, which must be of the given kind.
func read[T any](value *IValue, op string, kind C.rush_value_kind, convert func(*call, C.rush_value_info) T) T {
	c := begin(op, nil)
	defer c.end()
	info := c.contents(value)
	if info.kind != kind {
		fail(TypeError, op, "expected %s, but got %s", kindNames[kind], kindNames[info.kind])
	}
	return convert(c, info)
}

func (ivalue *IValue) number(op string, kind C.rush_value_kind) Scalar {
	return read(ivalue, op, kind, func(c *call, info C.rush_value_info) Scalar { return c.number(info.scalar) })
}

func (ivalue *IValue) size(op string, kind C.rush_value_kind) int64 {
	return read(ivalue, op, kind, func(_ *call, info C.rush_value_info) int64 { return int64(info.size) })
}

func (ivalue *IValue) items(op string, kind C.rush_value_kind) []*IValue {
	return read(ivalue, op, kind, func(c *call, info C.rush_value_info) []*IValue {
		items := make([]*IValue, info.size)
		for i, handle := range unsafe.Slice(info.items, info.size) {
			C.rush_value_retain(handle)
			items[i] = c.ownValue(handle)
			if ivalue.children != nil {
				items[i].flags, items[i].children = ivalue.children[i].flags, ivalue.children[i].children
			}
		}
		return items
	})
}

// ToBool returns the bool. Like each of these methods, it panics if the value is of another kind.
func (ivalue *IValue) ToBool() bool { return ivalue.number("ToBool", C.RUSH_VALUE_BOOL).(bool) }

// ToInt returns the integer.
func (ivalue *IValue) ToInt() int { return int(ivalue.number("ToInt", C.RUSH_VALUE_INT).(int64)) }

// ToDouble returns the floating-point number.
func (ivalue *IValue) ToDouble() float64 {
	return ivalue.number("ToDouble", C.RUSH_VALUE_FLOAT).(float64)
}

// ToComplexDouble returns the complex number.
func (ivalue *IValue) ToComplexDouble() complex128 {
	return ivalue.number("ToComplexDouble", C.RUSH_VALUE_COMPLEX).(complex128)
}

// ToNone returns "None".
func (ivalue *IValue) ToNone() string {
	return read(ivalue, "ToNone", C.RUSH_VALUE_NONE, func(*call, C.rush_value_info) string { return "None" })
}

// ToString returns the string.
func (ivalue *IValue) ToString() string {
	return read(ivalue, "ToString", C.RUSH_VALUE_STRING, func(_ *call, info C.rush_value_info) string {
		return string(unsafe.Slice((*byte)(unsafe.Pointer(info.bytes)), info.size))
	})
}

// ToBytes returns a copy of Python's bytes, which only a checkpoint can hold.
func (ivalue *IValue) ToBytes() []byte {
	return read(ivalue, "ToBytes", C.RUSH_VALUE_BYTES, func(_ *call, info C.rush_value_info) []byte {
		return slices.Clone(unsafe.Slice((*byte)(unsafe.Pointer(info.bytes)), info.size))
	})
}

// ToDtype returns the dtype.
func (ivalue *IValue) ToDtype() Dtype {
	return read(ivalue, "ToDtype", C.RUSH_VALUE_DTYPE, func(_ *call, info C.rush_value_info) Dtype {
		return Dtype(info.dtype)
	})
}

// ToDevice returns the device.
func (ivalue *IValue) ToDevice() *Device {
	return read(ivalue, "ToDevice", C.RUSH_VALUE_DEVICE, func(_ *call, info C.rush_value_info) *Device {
		return &Device{info.device}
	})
}

// ToTensor returns the tensor.
func (ivalue *IValue) ToTensor() *Tensor {
	return read(ivalue, "ToTensor", C.RUSH_VALUE_TENSOR, func(c *call, info C.rush_value_info) *Tensor {
		return c.wrap(info.tensor)
	})
}

// ToList returns the items of a list.
func (ivalue *IValue) ToList() []*IValue { return ivalue.items("ToList", C.RUSH_VALUE_LIST) }

// ToTuple returns the items of a tuple.
func (ivalue *IValue) ToTuple() []*IValue { return ivalue.items("ToTuple", C.RUSH_VALUE_TUPLE) }

// ToTensorList returns the items of a list of tensors.
func (ivalue *IValue) ToTensorList() []*Tensor {
	tensors := []*Tensor{}
	for _, item := range ivalue.items("ToTensorList", C.RUSH_VALUE_LIST) {
		tensors = append(tensors, item.ToTensor())
	}
	return tensors
}

// ToGenericDict returns the entries of a dict. A key that is a bool, int, float64, complex128,
// string or *Tensor has that type; any other is an *IValue.
func (ivalue *IValue) ToGenericDict() map[any]*IValue {
	items, dict := ivalue.items("ToGenericDict", C.RUSH_VALUE_DICT), map[any]*IValue{}
	for i := 0; i < len(items); i += 2 {
		dict[items[i].asKey()] = items[i+1]
	}
	return dict
}

// ToNamedTensors returns the entries of a dict from strings to tensors, in order.
func (ivalue *IValue) ToNamedTensors() []NamedTensor {
	var entries []NamedTensor
	for pair := range slices.Chunk(ivalue.items("ToNamedTensors", C.RUSH_VALUE_DICT), 2) {
		entries = append(entries, NamedTensor{pair[0].ToString(), pair[1].ToTensor()})
	}
	return entries
}

func (ivalue *IValue) asKey() any {
	switch kind := ivalue.kind(); kind {
	case C.RUSH_VALUE_INT:
		return ivalue.ToInt()
	case C.RUSH_VALUE_BOOL, C.RUSH_VALUE_FLOAT, C.RUSH_VALUE_COMPLEX:
		return ivalue.number("ToGenericDict", kind)
	case C.RUSH_VALUE_STRING:
		return ivalue.ToString()
	case C.RUSH_VALUE_TENSOR:
		return ivalue.ToTensor()
	}
	return ivalue
}

// LengthList returns the number of items in a list.
func (ivalue *IValue) LengthList() int64 { return ivalue.size("LengthList", C.RUSH_VALUE_LIST) }

// LengthTuple returns the number of items in a tuple.
func (ivalue *IValue) LengthTuple() int64 { return ivalue.size("LengthTuple", C.RUSH_VALUE_TUPLE) }

// LengthDict returns the number of entries in a dict.
func (ivalue *IValue) LengthDict() int64 { return ivalue.size("LengthDict", C.RUSH_VALUE_DICT) / 2 }
