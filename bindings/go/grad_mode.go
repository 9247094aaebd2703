package torch

// No-grad mode travels on handles, since a goroutine has no local state. So the mode has no end, as
// a `with no_grad()` block has: a frozen encoder that feeds a trained head makes the same calls as
// inference with both. This file tracks the gradients that the mode drops, so that a backward pass
// that would miss one panics.

// #include "rushlight.h"
import "C"

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"
)

var gradDisabled atomic.Bool

// SetGradEnabled turns the recording of gradients on or off for the whole process. For one
// computation, use [NewNoGradScope] or [Tensor.NoGrad].
func SetGradEnabled(value bool) { gradDisabled.Store(!value) }

// IsGradEnabled returns what [SetGradEnabled] last set.
func IsGradEnabled() bool { return !gradDisabled.Load() }

// NoGrad returns another handle on the same tensor. Ops on it, and on their results, record nothing
// for backward. An in-place op on it can therefore update a parameter.
func (tensor *Tensor) NoGrad() *Tensor {
	c := begin("NoGrad", nil)
	defer c.end()
	c.addFlags(noGradMode)
	return c.wrap(c.tensor(tensor))
}

// EnableGrad returns another handle on the same tensor, out of the mode that [Tensor.NoGrad] or
// [NewNoGradScope] put it in. Call it on a frozen model's output, to train with that as a constant.
func (tensor *Tensor) EnableGrad() *Tensor {
	c := begin("EnableGrad", nil)
	defer c.end()
	handle := c.tensor(tensor)
	c.flags &^= noGradMode
	return c.wrap(handle)
}

type gradFlags uint32

const (
	// Ops on the handle record nothing.
	noGradMode gradFlags = 1 << iota
	// Computed in grad mode from several tensors. A transposed weight, a slice of one and a position
	// embedding have a graph too, but even a frozen model computes those in grad mode.
	isActivation
	// No-grad mode dropped the gradient of a tensor that is not an activation. That is its purpose,
	// unless the result is a loss.
	droppedParameterGrad
	// No-grad mode dropped the gradient of an activation, which was in grad mode to be trained.
	droppedActivationGrad
	// A linear function of a scalar, or of a loss op's result, whose gradient was dropped. Adding a
	// constant to a loss changes no gradient, so that term was meant to have one.
	hasDroppedLossTerm

	droppedGrad = droppedParameterGrad | droppedActivationGrad
)

// The flags are atomic because goroutines may write to disjoint slices of one tensor.
func (tensor *Tensor) loadFlags() gradFlags { return gradFlags(atomic.LoadUint32(&tensor.flags)) }

func (tensor *Tensor) storeFlags(flags gradFlags) {
	if tensor.loadFlags() != flags {
		atomic.StoreUint32(&tensor.flags, uint32(flags))
	}
}

func (c *call) addFlags(flags gradFlags) {
	c.flags |= flags
	if flags&noGradMode != 0 {
		c.context.no_grad = true
		c.checkOutputs()
	}
}

// checkOutputs rejects an unrecorded write to a recorded tensor, whose graph would then be stale.
func (c *call) checkOutputs() {
	for _, output := range c.outputs {
		if output.loadFlags()&noGradMode != 0 || gradDisabled.Load() || !hasGraph(output.Pointer) {
			continue
		}
		if output.base == nil || !isParameter(output.base) {
			fail(RuntimeError, c.op, "the output has an autograd graph, but an operand is in no-grad mode, "+
				"so the write would not be recorded; call EnableGrad() on the operand to record it, or NoGrad() on the output")
		}
	}
}

func hasGraph(handle *C.rush_tensor) bool {
	info := getInfo(handle)
	return bool(info.requires_grad && !info.is_leaf)
}

// isParameter reports whether the tensor is alive, and is a leaf that requires grad.
func isParameter(tensor *Tensor) bool {
	if scope := tensor.scope; scope != nil {
		if !scope.enter() {
			return false
		}
		defer scope.leave()
	}
	info := getInfo(tensor.Pointer)
	return bool(info.requires_grad && info.is_leaf)
}

// computeResultFlags returns the flags of a result of the call. mode is noGradMode or 0.
func (c *call) computeResultFlags(result *C.rush_tensor, mode gradFlags) gradFlags {
	flags := c.flags
	if flags&^isActivation != 0 {
		return c.traceDroppedGrads(result, mode)
	}
	if len(c.operands) > 1 && !bool(c.context.no_grad) && c.op != "embedding" {
		flags |= isActivation
	}
	return flags
}

// traceDroppedGrads is computeResultFlags when an operand is in no-grad mode, or has come out of it.
func (c *call) traceDroppedGrads(result *C.rush_tensor, mode gradFlags) gradFlags {
	if c.op == "detach" || gradDisabled.Load() {
		return mode
	}
	flags := c.flags & droppedGrad
	if c.flags&noGradMode != 0 {
		for _, operand := range c.operands {
			flags |= findDroppedGrad(operand, flags)
		}
	}
	isLoss := flags != 0 && isLossOp(c.op)
	if mode == noGradMode && !isLoss && (flags|c.flags)&(droppedActivationGrad|hasDroppedLossTerm) == 0 {
		return mode | flags // Inference makes no further calls into C.
	}
	info := getInfo(result)
	if !isDifferentiable(info) {
		return mode
	}
	if info.requires_grad && c.flags&noGradMode == 0 {
		flags = flags&^droppedParameterGrad | isActivation
	}
	if isLoss && !bool(info.requires_grad) || c.preservesLossTerm() {
		flags |= hasDroppedLossTerm
	}
	return mode | flags
}

// findDroppedGrad returns the flag, if any beyond those known, that an unrecorded op on operand sets.
func findDroppedGrad(operand *Tensor, known gradFlags) gradFlags {
	flags, dropped := operand.loadFlags(), droppedParameterGrad
	if flags&isActivation != 0 {
		dropped = droppedActivationGrad
	}
	if flags&noGradMode != 0 || known&dropped != 0 || !getInfo(operand.Pointer).requires_grad {
		return 0
	}
	return dropped
}

func isDifferentiable(info C.rush_tensor_info) bool {
	return Dtype(info.dtype).isFloatingPoint() || Dtype(info.dtype).isComplex()
}

func isLossOp(op string) bool {
	return strings.HasSuffix(op, "_loss") || strings.HasPrefix(op, "binary_cross_entropy") || op == "kl_div"
}

// preservesLossTerm reports whether the op is linear in an operand that has a dropped loss term, or is one.
func (c *call) preservesLossTerm() bool {
	isProduct := false
	switch strings.TrimSuffix(c.op, "_") {
	case "mul", "div", "true_divide", "dot":
		isProduct = true
	case "add", "sub", "rsub", "neg", "lerp", "sum", "mean", "stack", "cat", "copy",
		"clone", "contiguous", "to", "type_as", "view", "reshape", "flatten", "squeeze", "unsqueeze":
	default:
		return false
	}
	for index, operand := range c.operands {
		flags, info := operand.loadFlags(), getInfo(operand.Pointer)
		if flags&hasDroppedLossTerm == 0 && (flags&droppedGrad == 0 || info.numel != 1 || !isDifferentiable(info)) {
			continue
		}
		// As the coefficient of a tensor that requires grad, a constant does change the gradients.
		isCoefficient := isProduct && slices.ContainsFunc(slices.Concat(c.operands[:index], c.operands[index+1:]),
			func(other *Tensor) bool { return bool(getInfo(other.Pointer).requires_grad) })
		if !isCoefficient {
			return true
		}
	}
	return false
}

// updateOutputFlags sets the flags of the operands that the call wrote to. Each keeps its mode.
func (c *call) updateOutputFlags() {
	for _, output := range c.outputs {
		before := output.loadFlags()
		flags := c.computeResultFlags(output.Pointer, before&noGradMode)
		if flags == before || isParameter(output) {
			continue
		}
		output.storeFlags(flags)
		if output.base != nil && !isParameter(output.base) {
			atomic.OrUint32(&output.base.flags, uint32(flags&^noGradMode))
		}
	}
}

// findBase returns the handle that a write to the call's result also changes, if it is in grad mode.
func (c *call) findBase() *Tensor {
	if c.flags&noGradMode != 0 {
		return nil
	}
	switch c.op {
	case "Use", "select", "slice", "narrow", "unbind", "split", "split_with_sizes", "chunk", "view":
		return cmp.Or(c.operands[0].base, c.operands[0])
	}
	return nil
}

// computeModelFlags returns the flags of a model's result, whose other operands are its parameters.
func (c *call) computeModelFlags() gradFlags {
	switch {
	case gradDisabled.Load():
		return c.flags & noGradMode
	case c.flags&noGradMode == 0:
		return c.flags&droppedActivationGrad | isActivation
	case c.flags&isActivation != 0:
		return noGradMode | droppedGrad
	}
	return noGradMode | droppedParameterGrad | c.flags&droppedActivationGrad
}

// checkBackwardOutput panics if a backward pass from output would miss gradients that no-grad mode dropped.
func (c *call) checkBackwardOutput(output *Tensor) {
	const fix = "; results inherit that mode from NoGrad() and NewNoGradScope(), so call EnableGrad() or the scope's Keep() " +
		"on the frozen model's output, before a trained layer or a loss uses it"
	const alternative = ". If the value is meant to be a constant, call Detach() on it"
	flags := output.loadFlags()
	switch {
	case flags&(noGradMode|droppedGrad) != 0 && !bool(getInfo(output.Pointer).requires_grad):
		fail(RuntimeError, c.op, "the output does not require grad, since it was computed in no-grad mode"+fix)
	case flags&hasDroppedLossTerm != 0:
		fail(RuntimeError, c.op, "a term of the output has no gradient, since it was computed in no-grad mode"+fix+alternative)
	case flags&droppedActivationGrad != 0:
		fail(RuntimeError, c.op, "the output depends on an op that dropped the gradient of one operand, "+
			"since another was in no-grad mode"+fix+alternative)
	}
}
