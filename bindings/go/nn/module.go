// Package nn has layers and losses, with PyTorch's starting values and names for their state.
//
// A module is any struct, slice or map that holds layers and tensors, and needs no registration.
// The functions here find what it holds by reflection, as encoding/json does, in unexported fields
// too. A tensor is a parameter. A field's name in a state dict is its own in snake case, or its tag's:
//
//	Head  *nn.Linear    `nn:"lm_head"`
//	Mask  *torch.Tensor `nn:",buffer"` // Saved, but not trained.
//	Cache *torch.Tensor `nn:"-"`       // Left out.
package nn

import (
	"reflect"

	torch "rushlight"
	"rushlight/internal/check"
)

// Layer is what takes one tensor and gives one.
type Layer interface {
	Forward(*torch.Tensor) *torch.Tensor
}

// Sequential applies its layers in turn.
type Sequential []Layer

// Forward applies the layers. It frees what passes between those of this package, which keep no
// tensor that they are given.
func (layers Sequential) Forward(input *torch.Tensor) *torch.Tensor {
	for len(layers) > 0 {
		count := 0
		for count < len(layers) && isBuiltIn(layers[count]) {
			count++
		}
		if count > 1 {
			input, layers = torch.Within(input, layers[:count].apply), layers[count:]
		} else {
			input, layers = layers[0].Forward(input), layers[1:]
		}
	}
	return input
}

func isBuiltIn(layer Layer) bool {
	kind := reflect.TypeOf(layer)
	return kind != nil && kind.Kind() == reflect.Pointer && kind.Elem().Kind() == reflect.Struct && kind.Elem().PkgPath() == ownPath
}

var ownPath = reflect.TypeFor[Mode]().PkgPath()

func (layers Sequential) apply(input *torch.Tensor) *torch.Tensor {
	for _, layer := range layers {
		input = layer.Forward(input)
	}
	return input
}

// Func makes a layer of a function.
type Func func(*torch.Tensor) *torch.Tensor

// Forward calls the function.
func (function Func) Forward(input *torch.Tensor) *torch.Tensor { return function(input) }

// Mode is embedded by a module that acts otherwise while it trains. [Train] and [Eval] set it.
type Mode struct{ isEvaluating bool }

// IsTraining reports the mode, which starts as training.
func (mode *Mode) IsTraining() bool { return !mode.isEvaluating }

// Parameter makes the tensor collect a gradient, and returns it.
func Parameter(tensor *torch.Tensor) *torch.Tensor {
	tensor.SetRequiresGrad(true)
	return tensor
}

// Train puts everything in the module in training mode.
func Train(module any) { setMode("Train", module, true) }

// Eval takes everything in the module out of training mode. Gradients are still recorded.
func Eval(module any) { setMode("Eval", module, false) }

func setMode(op string, module any, isTraining bool) {
	found := search(op, module)
	for _, model := range found.models {
		model.Train(isTraining)
	}
	for _, mode := range found.modes {
		mode.isEvaluating = !isTraining
	}
}

// NamedParameters returns each parameter once, in PyTorch's order: a module's own come before
// those of the modules in it.
func NamedParameters(module any) (parameters []torch.NamedTensor) {
	seen := map[any]bool{}
	for _, entry := range search("Parameters", module).entries {
		if !entry.isBuffer && !seen[entry.Tensor.Pointer] {
			seen[entry.Tensor.Pointer] = true
			parameters = append(parameters, entry.NamedTensor)
		}
	}
	return parameters
}

// Parameters is [NamedParameters] without the names, for an optimiser.
func Parameters(module any) []*torch.Tensor { return Weights(NamedParameters(module)).tensors() }

// To converts the module in place. The dtype applies to its floating-point tensors.
func To(module any, device *torch.Device, dtype torch.Dtype) {
	found, scope := search("To", module), torch.NewNoGradScope()
	defer scope.Close()
	isFloating := scope.Empty(nil, torch.NewTensorOptions().Dtype(dtype)).IsFloatingPoint()
	check.That(isFloating, "To", "a module converts only to a floating-point dtype, not to %v", dtype)
	for _, model := range found.models {
		model.To(device, dtype)
	}
	for _, entry := range found.entries {
		tensor, wanted := scope.Use(entry.Tensor), dtype
		if !tensor.IsFloatingPoint() {
			wanted = tensor.Dtype()
		}
		grad := tensor.Grad()
		tensor.SetGrad(nil)
		tensor.SetData(tensor.To(device, wanted))
		if grad != nil {
			tensor.SetGrad(grad.To(device, wanted))
		}
	}
}

// ClipGradNorm scales the gradients so that their Euclidean norm, as one vector, is at most maxNorm.
// It returns the norm that they had.
func ClipGradNorm(parameters []*torch.Tensor, maxNorm float64) float64 {
	scope := torch.NewNoGradScope()
	defer scope.Close()
	var grads, norms []*torch.Tensor
	for _, parameter := range parameters {
		if grad := scope.Use(parameter).Grad(); grad != nil {
			grads, norms = append(grads, grad), append(norms, grad.LinalgVectorNorm())
		}
	}
	if len(grads) == 0 {
		return 0
	}
	total := torch.Stack(norms, 0).LinalgVectorNorm()
	if factor := total.AddScalar(1e-6).Reciprocal().MulScalar(maxNorm); !(torch.ItemAs[float64](factor) >= 1) {
		for _, grad := range grads {
			grad.Mul_(factor)
		}
	}
	return torch.ItemAs[float64](total)
}
