// Trains a two-layer network to tell whether a point's coordinates have the same sign.
// After `make build`, run it here with `go run .`.
package main

import (
	"fmt"

	torch "rushlight"
)

const (
	pointCount = 512
	hiddenSize = 32
	steps      = 300
	rate       = 0.2
)

type model struct{ w1, b1, w2, b2 *torch.Tensor }

func parameter(sizes ...int64) *torch.Tensor {
	return torch.RandN(sizes, torch.NewTensorOptions().RequiresGrad(true))
}

func (m model) scores(points *torch.Tensor) *torch.Tensor {
	hidden := points.Linear(m.w1, torch.LinearOptions{Bias: m.b1}).Tanh()
	return hidden.Linear(m.w2, torch.LinearOptions{Bias: m.b2})
}

// learn takes one step and returns the loss before it. The scope frees what the step made.
func (m model) learn(points, labels *torch.Tensor) float32 {
	scope := torch.NewScope()
	defer scope.Close()
	loss := m.scores(scope.Use(points)).CrossEntropyLoss(labels)
	loss.Backward()
	for _, each := range []*torch.Tensor{m.w1, m.b1, m.w2, m.b2} {
		weights := scope.Use(each).NoGrad()
		weights.Sub_(weights.Grad(), rate)
		weights.SetGrad(nil)
	}
	return torch.ItemAs[float32](loss)
}

func main() {
	torch.ManualSeed(0)
	points := torch.RandN([]int64{pointCount, 2}, nil)
	labels := points.ProdByDim(1, false).GtScalar(0).CastTo(torch.Long)
	m := model{parameter(hiddenSize, 2), parameter(1, hiddenSize), parameter(2, hiddenSize), parameter(1, 2)}
	for step := 0; step <= steps; step++ {
		if loss := m.learn(points, labels); step%100 == 0 {
			fmt.Printf("step %d: loss %.5f\n", step, loss)
		}
	}
}
