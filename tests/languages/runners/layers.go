// Runs each of `cases`, which test_layers.py writes, and saves what it gave.
package main

import (
	"slices"

	torch "rushlight"
	"rushlight/nn"
)

type tensors = []*torch.Tensor

func present(all tensors) tensors {
	return slices.DeleteFunc(all, func(each *torch.Tensor) bool { return each == nil })
}

func main() {
	given, err := torch.LoadValue("given.pt")
	if err != nil {
		panic(err)
	}
	var results []any
	for i, inputs := range given.ToList() {
		torch.ManualSeed(0)
		layer, forward := cases[i](inputs.ToTensorList())
		trained, grads := present(forward()), tensors{}
		if trained[0].RequiresGrad() {
			trained[0].Sin().Sum().Backward()
		}
		for _, parameter := range nn.Parameters(layer) {
			grads = append(grads, parameter.Grad())
		}
		nn.Eval(layer)
		results = append(results, []any{nn.StateDict(layer), trained, grads, present(forward())})
	}
	if err := torch.NewIValue(results).Save("found.pt"); err != nil {
		panic(err)
	}
}
