package torch

/*
#include "rushlight.h"

static void release_all(rush_tensor** tensors, size_t count, rush_value** values, size_t more) {
  for (size_t i = 0; i < count; ++i) rush_tensor_release(tensors[i]);
  for (size_t i = 0; i < more; ++i) rush_value_release(values[i]);
}
*/
import "C"

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Scope frees its tensors when it closes, without waiting for the garbage collector. A tensor
// belongs to a scope if it comes from [Scope.Use], from a factory method such as [Scope.Zeros], or
// from an op with an operand in that scope. With operands in several, the youngest scope wins.
//
// Goroutines may share a scope. A nil scope leaves its tensors to the garbage collector.
type Scope struct {
	serial uint64
	noGrad bool
	state  atomic.Int64 // scopeClosed, plus scopeUser for each call in progress.

	mutex sync.Mutex
	lease *lease // Nil while the scope owns nothing.
}

const (
	scopeClosed = 1
	scopeUser   = 2
)

// A lease holds a scope's handles. Its cleanup releases them if nobody closes the scope. Leases are
// pooled, since attaching a cleanup costs more than an op.
type lease struct{ handles *handleList }

type handleList struct {
	tensors []*C.rush_tensor
	values  []*C.rush_value
}

var leases = sync.Pool{New: func() any {
	fresh := &lease{new(handleList)}
	runtime.AddCleanup(fresh, (*handleList).release, fresh.handles)
	return fresh
}}

func (handles *handleList) release() {
	tensors, values := handles.tensors, handles.values
	C.release_all(unsafe.SliceData(tensors), C.size_t(len(tensors)), unsafe.SliceData(values), C.size_t(len(values)))
	handles.tensors, handles.values = tensors[:0], values[:0]
}

var (
	scopeCount atomic.Uint64
	noScope    *Scope
)

// NewScope returns an empty scope. Close it when the work is done.
func NewScope() *Scope {
	paceCollector() // For the scopes that nobody closes.
	return &Scope{serial: scopeCount.Add(1)}
}

// NewNoGradScope returns a scope whose tensors record nothing for backward.
func NewNoGradScope() *Scope {
	scope := NewScope()
	scope.noGrad = true
	return scope
}

// Use returns a handle on the same tensor that belongs to the scope. The one given is unchanged.
func (scope *Scope) Use(tensor *Tensor) *Tensor {
	c := begin("Use", scope)
	defer c.end()
	handle := c.tensor(tensor)
	c.scope = scope
	return c.wrap(handle)
}

// Keep takes a tensor out of the scope and out of no-grad mode, leaves it to the garbage collector,
// and returns it. A tensor from elsewhere is returned as it is.
func (scope *Scope) Keep(tensor *Tensor) *Tensor {
	c := begin("Keep", scope)
	defer c.end()
	handle := c.tensor(tensor)
	if scope != nil && tensor.scope == scope {
		tensor.scope = nil
		tensor.storeFlags(tensor.loadFlags() &^ noGradMode)
		C.rush_tensor_retain(handle)
		tensor.leaveToCollector()
	}
	return tensor
}

// Within runs work on the input in a scope of its own, and so frees all that work makes from it. The
// result alone passes on, to the scope that the input is in.
func Within(input *Tensor, work func(*Tensor) *Tensor) *Tensor {
	inner := &Scope{serial: scopeCount.Add(1)}
	defer inner.Close()
	result := work(inner.Use(input))
	return input.scope.Use(result)
}

// Close frees the scope's tensors, and using one afterwards panics. If other goroutines are running
// ops on them, the last op to end frees them. A second Close does nothing.
func (scope *Scope) Close() {
	if scope != nil && scope.state.Or(scopeClosed) == 0 {
		scope.free()
	}
}

func (scope *Scope) enter() bool {
	if scope.state.Add(scopeUser)&scopeClosed != 0 {
		scope.leave()
		return false
	}
	return true
}

func (scope *Scope) leave() {
	if scope.state.Add(-scopeUser) == scopeClosed {
		scope.free()
	}
}

// lockHandles needs the scope to have been entered.
func (scope *Scope) lockHandles() *handleList {
	scope.mutex.Lock()
	if scope.lease == nil {
		scope.lease = leases.Get().(*lease)
	}
	return scope.lease.handles
}

func (scope *Scope) add(handle *C.rush_tensor) {
	handles := scope.lockHandles()
	handles.tensors = append(handles.tensors, handle)
	scope.mutex.Unlock()
}

func (scope *Scope) addValue(handle *C.rush_value) {
	handles := scope.lockHandles()
	handles.values = append(handles.values, handle)
	scope.mutex.Unlock()
}

func (scope *Scope) free() {
	scope.mutex.Lock()
	defer scope.mutex.Unlock()
	if scope.lease != nil {
		scope.lease.handles.release()
		leases.Put(scope.lease)
		scope.lease = nil
	}
}
