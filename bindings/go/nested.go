package torch

// #include "rushlight.h"
import "C"

import "reflect"

// NewTensor copies a number, or slices or arrays of numbers nested to any depth, into a tensor of
// the dtype that [GetDtypeOfKind] gives. [FromSlice] is its typed form.
func NewTensor(data any) *Tensor { return noScope.NewTensor(data) }

// NewTensor is [NewTensor] for a tensor that belongs to the scope.
func (scope *Scope) NewTensor(data any) *Tensor {
	switch flat := data.(type) {
	case nil:
		fail(TypeError, "NewTensor", "expected numbers, but got nil")
	case []float32:
		return FromSliceIn(scope, flat)
	case []float64:
		return FromSliceIn(scope, flat)
	case []int64:
		return FromSliceIn(scope, flat)
	case []uint8:
		return FromSliceIn(scope, flat)
	}
	root := reflect.ValueOf(data)
	sizes, element := shapeOf(root)
	dtype := GetDtypeOfKind(element.Kind())
	if dtype == Invalid {
		fail(TypeError, "NewTensor", "a tensor cannot hold elements of type %v", element)
	}
	c := begin("NewTensor", scope) // Keeps the scope's memory in place while Go writes to it.
	defer c.end()
	tensor := scope.Empty(sizes, &TensorOptions{dtype: Some(dtype)})
	flat := reflect.SliceAt(element, firstElement(c.tensor(tensor)), int(c.info(tensor).numel))
	copyRows(flat, 0, root, sizes)
	return tensor
}

// shapeOf goes by the first row at each depth.
func shapeOf(first reflect.Value) (sizes []int64, element reflect.Type) {
	for element = first.Type(); len(sizes) <= C.RUSH_MAX_RANK; element = element.Elem() {
		if element.Kind() != reflect.Slice && element.Kind() != reflect.Array {
			break
		}
		sizes = append(sizes, int64(first.Len()))
		if first.Len() > 0 {
			first = first.Index(0)
		} else {
			first = reflect.Zero(element.Elem())
		}
	}
	return sizes, element
}

// copyRows writes to flat from start on, a whole row at a time, and returns where it stopped.
func copyRows(flat reflect.Value, start int, nested reflect.Value, sizes []int64) int {
	if len(sizes) == 0 {
		flat.Index(start).Set(nested)
		return start + 1
	}
	if int64(nested.Len()) != sizes[0] {
		fail(ValueError, "NewTensor", "expected a row of length %d, but got %d", sizes[0], nested.Len())
	}
	if len(sizes) == 1 {
		return start + reflect.Copy(flat.Slice(start, flat.Len()), nested)
	}
	for i := range nested.Len() {
		start = copyRows(flat, start, nested.Index(i), sizes[1:])
	}
	return start
}
