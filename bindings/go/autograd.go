package torch

// #include "rushlight.h"
import "C"

// RequiresGrad reports whether backward passes reach the tensor.
func (tensor *Tensor) RequiresGrad() bool { return bool(tensor.info("RequiresGrad").requires_grad) }

// IsLeaf reports whether the tensor has no recorded history.
func (tensor *Tensor) IsLeaf() bool { return bool(tensor.info("IsLeaf").is_leaf) }

// SetRequiresGrad sets whether a leaf collects a gradient.
func (tensor *Tensor) SetRequiresGrad(requiresGrad bool) {
	c := begin("SetRequiresGrad", nil)
	defer c.end()
	check(C.rush_tensor_set_requires_grad(c.tensor(tensor), c.bool(requiresGrad)))
	if requiresGrad && tensor.IsLeaf() {
		tensor.storeFlags(c.flags & noGradMode) // A leaf's gradient does not depend on its origin.
	}
}

// Grad returns the gradient that the tensor has collected, or nil.
func (tensor *Tensor) Grad() *Tensor {
	c := begin("Grad", nil)
	defer c.end()
	results := c.results(1)
	check(C.rush_tensor_get_grad(c.tensor(tensor), &results[0]))
	return c.ownWithFlags(results[0], c.flags&noGradMode, nil)
}

// SetGrad replaces the gradient. Nil clears it.
func (tensor *Tensor) SetGrad(grad *Tensor) {
	c := begin("SetGrad", nil)
	defer c.end()
	check(C.rush_tensor_set_grad(c.tensor(tensor), c.optionalTensor(grad)))
}

// RetainGrad makes a tensor that is not a leaf keep its gradient.
func (tensor *Tensor) RetainGrad() {
	c := begin("RetainGrad", nil)
	defer c.end()
	check(C.rush_tensor_retain_grad(c.tensor(tensor)))
}

// SetData makes the tensor share the elements of other, and keep its node in the autograd graph.
func (tensor *Tensor) SetData(other *Tensor) {
	c := begin("SetData", nil)
	defer c.end()
	check(C.rush_tensor_set_data(c.tensor(tensor), c.tensor(other)))
}

// BackwardOptions holds the optional arguments of a backward pass.
type BackwardOptions struct {
	Gradient    *Tensor // Of the output. Needed unless that has one element.
	RetainGraph bool    // Allow another pass over the same graph.
	CreateGraph bool    // Record this pass, for higher derivatives. Implies RetainGraph.
}

func (options BackwardOptions) flags() C.rush_backward_options {
	return C.rush_backward_options{
		retain_graph: C.bool(options.RetainGraph || options.CreateGraph),
		create_graph: C.bool(options.CreateGraph),
	}
}

// Backward adds this one-element tensor's gradient to each leaf that it depends on.
func (tensor *Tensor) Backward() { tensor.BackwardWith(BackwardOptions{}) }

// BackwardWith is [Tensor.Backward] with options.
func (tensor *Tensor) BackwardWith(options BackwardOptions) {
	c := begin("backward", nil)
	defer c.end()
	outputs, seeds := c.tensors([]*Tensor{tensor}), c.optionalTensors([]*Tensor{options.Gradient})
	c.checkBackwardOutput(tensor)
	check(C.rush_backward(&c.context, outputs, seeds, C.rush_tensors{}, options.flags()))
}

// Gradients returns the gradient of output for each input, and changes no tensor's Grad.
func Gradients(output *Tensor, inputs []*Tensor, optional ...BackwardOptions) []*Tensor {
	c := begin("grad", nil)
	defer c.end()
	options := only(c, optional)
	outputs, seeds := c.tensors([]*Tensor{output}), c.optionalTensors([]*Tensor{options.Gradient})
	c.checkBackwardOutput(output)
	// One spare slot gives C an address even when there are no inputs.
	results := c.results(len(inputs) + 1)
	check(C.rush_grad(&c.context, outputs, seeds, c.tensors(inputs), options.flags(), &results[0]))
	gradients := make([]*Tensor, len(inputs))
	for i := range gradients {
		gradients[i] = c.ownWithFlags(results[i], c.flags&noGradMode|isActivation, nil)
	}
	return gradients
}
