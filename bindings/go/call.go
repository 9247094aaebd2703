package torch

/*
#cgo CFLAGS: -O1 -g0
#cgo LDFLAGS: -lrushlight
#include "rushlight.h"
*/
import "C"

import (
	"slices"
	"sync"
	"unsafe"
)

// A call holds what one trip into C needs. Its methods convert the arguments, and in doing so work
// out the scope and grad mode. Calls are pooled, so that an op allocates only its results.
//
// The generated ops use these methods thousands of times. Inlining them would cost more build time
// than it saves run time, hence the noinline marks.
type call struct {
	context  C.rush_context
	op       string
	scope    *Scope    // Where the results go.
	flags    gradFlags // The union of the operands'.
	operands []*Tensor // Keeps the collector from freeing what C is using.
	outputs  []*Tensor // The operands that the op writes to.
	held     []any     // Like operands, for the other types of handle.
	entered  []*Scope  // Keeps Close from doing so.

	integers []int64
	handles  []*C.rush_tensor
	text     []byte
}

var calls = sync.Pool{New: func() any { return new(call) }}

//go:noinline
func begin(op string, scope *Scope) *call {
	c := calls.Get().(*call)
	c.op = op
	c.context.no_grad = C.bool(gradDisabled.Load())
	if scope != nil {
		if !c.enter(scope) {
			fail(RuntimeError, op, "the scope is closed")
		}
		if scope.noGrad {
			c.addFlags(noGradMode)
		}
	}
	return c
}

//go:noinline
func (c *call) end() {
	if len(c.outputs) > 0 {
		c.updateOutputFlags()
		clear(c.outputs)
		c.outputs = c.outputs[:0]
	}
	for ; len(c.operands) > 0; c.operands = c.operands[:len(c.operands)-1] {
		c.operands[len(c.operands)-1] = nil
	}
	for ; len(c.held) > 0; c.held = c.held[:len(c.held)-1] {
		c.held[len(c.held)-1] = nil
	}
	for ; len(c.entered) > 0; c.entered = c.entered[:len(c.entered)-1] {
		last := &c.entered[len(c.entered)-1]
		(*last).leave()
		*last = nil
	}
	c.scope, c.flags = nil, 0
	c.integers, c.handles, c.text = c.integers[:0], c.handles[:0], c.text[:0]
	calls.Put(c)
}

// enter reports whether the scope is open. The youngest scope entered gets the results.
func (c *call) enter(scope *Scope) bool {
	if slices.Contains(c.entered, scope) {
		return true
	}
	if !scope.enter() {
		return false
	}
	c.entered = append(c.entered, scope)
	if c.scope == nil || scope.serial > c.scope.serial {
		c.scope = scope
	}
	return true
}

// results makes room for count handles.
//
//go:noinline
func (c *call) results(count int) []*C.rush_tensor {
	start := len(c.handles)
	for range count {
		c.handles = append(c.handles, nil)
	}
	return c.handles[start:]
}

// own wraps a handle that C gave up. A null handle gives nil.
//
//go:noinline
func (c *call) own(handle *C.rush_tensor) *Tensor {
	if handle == nil {
		return nil
	}
	return c.ownWithFlags(handle, c.computeResultFlags(handle, c.flags&noGradMode), c.findBase())
}

func (c *call) ownWithFlags(handle *C.rush_tensor, flags gradFlags, base *Tensor) *Tensor {
	if handle == nil {
		return nil
	}
	tensor := &Tensor{Pointer: handle, scope: c.scope, base: base, flags: uint32(flags)}
	if c.scope == nil {
		tensor.leaveToCollector()
	} else {
		c.scope.add(handle)
	}
	return tensor
}

// wrap is own for a handle that C has only lent. The tensor is no new result, so it keeps its flags.
func (c *call) wrap(handle *C.rush_tensor) *Tensor {
	C.rush_tensor_retain(handle)
	return c.ownWithFlags(handle, c.flags, c.findBase())
}

func (c *call) ownAll(list C.rush_tensor_list) []*Tensor {
	defer C.rush_free(unsafe.Pointer(list.data))
	tensors := make([]*Tensor, list.size)
	for i, handle := range unsafe.Slice(list.data, list.size) {
		tensors[i] = c.own(handle)
	}
	return tensors
}

// same gives back an operand in place of a second handle on it.
func (c *call) same(operand *Tensor, handle *C.rush_tensor) *Tensor {
	C.rush_tensor_release(handle)
	return operand
}

func (c *call) number(value C.rush_scalar) Scalar {
	switch value.kind {
	case C.RUSH_SCALAR_BOOL:
		return value.integer != 0
	case C.RUSH_SCALAR_INT:
		return int64(value.integer)
	case C.RUSH_SCALAR_FLOAT:
		return float64(value.real)
	case C.RUSH_SCALAR_COMPLEX:
		return complex(float64(value.real), float64(value.imag))
	}
	return nil
}
