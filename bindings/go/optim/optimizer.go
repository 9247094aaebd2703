// Package optim has the optimisers. Their state dicts are PyTorch's.
package optim

import (
	"reflect"
	"slices"

	torch "rushlight"
	"rushlight/internal/check"
)

// Optimizer is any of the optimisers.
type Optimizer interface {
	Step()
	ZeroGrad()
	SetLearningRate(rate float64)
	StateDict() *torch.IValue
	LoadStateDict(saved *torch.IValue) error
}

// A rule is the settings of one kind of optimiser.
type rule interface {
	check()
	update(state *state, parameter, grad *torch.Tensor)
}

// Grouped is an [Optimizer] whose groups of parameters each have settings of their own.
type Grouped[Settings rule] struct {
	Groups   []*Group[Settings] `nn:"-"`
	defaults Settings
}

// Group holds parameters that share their settings, which may be changed between steps.
type Group[Settings rule] struct {
	Settings   Settings
	parameters []*torch.Tensor
	states     []state
}

// A state is what the optimiser remembers of one parameter.
type state struct {
	steps   int64
	tensors []torch.NamedTensor
}

func (state *state) find(name string) int {
	return slices.IndexFunc(state.tensors, func(each torch.NamedTensor) bool { return each.Name == name })
}

func (state *state) has(name string) bool { return state.find(name) >= 0 }

// tensor starts as zeros, and outlives the scope of the step.
func (state *state) tensor(name string, parameter *torch.Tensor) *torch.Tensor {
	if !state.has(name) {
		var collector *torch.Scope
		state.tensors = append(state.tensors, torch.NamedTensor{Name: name, Tensor: collector.Use(parameter.ZerosLike())})
	}
	return state.tensors[state.find(name)].Tensor
}

func newGrouped[Settings rule](parameters []*torch.Tensor, defaults Settings) *Grouped[Settings] {
	defaults.check()
	optimizer := &Grouped[Settings]{defaults: defaults}
	optimizer.AddGroup(parameters)
	return optimizer
}

// AddGroup adds parameters, with the settings that the optimiser was made with.
func (optimizer *Grouped[Settings]) AddGroup(parameters []*torch.Tensor) *Group[Settings] {
	check.That(len(parameters) > 0, "optim", "the list of parameters is empty")
	taken := map[any]bool{}
	for _, group := range optimizer.Groups {
		for _, parameter := range group.parameters {
			taken[parameter.Pointer] = true
		}
	}
	for _, parameter := range parameters {
		check.That(parameter.IsLeaf(), "optim", "cannot optimize a tensor that is not a leaf")
		check.That(!taken[parameter.Pointer], "optim", "a parameter appears twice")
		taken[parameter.Pointer] = true
	}
	group := &Group[Settings]{optimizer.defaults, slices.Clone(parameters), make([]state, len(parameters))}
	optimizer.Groups = append(optimizer.Groups, group)
	return group
}

// Step updates each parameter that has a gradient.
func (optimizer *Grouped[Settings]) Step() {
	scope := torch.NewNoGradScope()
	defer scope.Close()
	for _, group := range optimizer.Groups {
		for i, parameter := range group.parameters {
			parameter = scope.Use(parameter)
			if grad := parameter.Grad(); grad != nil {
				group.Settings.update(&group.states[i], parameter, grad)
			}
		}
	}
}

// ZeroGrad clears the gradients.
func (optimizer *Grouped[Settings]) ZeroGrad() {
	for _, group := range optimizer.Groups {
		for _, parameter := range group.parameters {
			parameter.SetGrad(nil)
		}
	}
}

// SetLearningRate sets that of every group.
func (optimizer *Grouped[Settings]) SetLearningRate(rate float64) {
	check.That(rate >= 0, "SetLearningRate", "the rate must not be negative, but is %v", rate)
	for _, group := range optimizer.Groups {
		reflect.ValueOf(&group.Settings).Elem().FieldByName("Lr").SetFloat(rate)
	}
}
