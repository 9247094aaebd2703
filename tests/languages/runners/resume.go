// `resume` of test_resuming.py, in Go: STEPS OPTIMISER...
package main

import (
	"os"
	"strconv"

	torch "rushlight"
	"rushlight/nn"
	"rushlight/optim"
)

type model struct {
	features nn.Sequential
	Scale    *torch.Tensor
	Last     *nn.Linear `nn:"head"`
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func grouped[Optimizer interface {
	optim.Optimizer
	AddGroup([]*torch.Tensor) Group
}, Group any](optimizer Optimizer, second []*torch.Tensor) optim.Optimizer {
	optimizer.AddGroup(second)
	return optimizer
}

func resume(kind string, steps int) {
	m := &model{
		nn.Sequential{nn.NewConv2d(1, 4, []int64{3}), nn.NewTanh(), nn.NewBatchNorm2d(4), nn.NewFlatten(), nn.NewDropout()},
		nn.Parameter(torch.Ones([]int64{3}, nil)),
		nn.NewLinear(36, 3),
	}
	first, second := nn.Parameters(m)[:3], nn.Parameters(m)[3:]
	optimizer := map[string]optim.Optimizer{
		"SGD":     grouped(optim.NewSGD(first), second),
		"Adam":    grouped(optim.NewAdam(first), second),
		"AdamW":   grouped(optim.NewAdamW(first), second),
		"RMSprop": grouped(optim.NewRMSprop(first), second),
		"Adagrad": grouped(optim.NewAdagrad(first), second),
	}[kind]
	file, err := torch.LoadValue(kind + ".pt")
	must(err)
	saved := file.ToGenericDict()
	must(nn.LoadStateDict(m, saved["model"].ToNamedTensors()))
	must(optimizer.LoadStateDict(saved["optimizer"]))
	torch.SetRNGState(saved["rng"].ToTensor())
	for range steps {
		scope := torch.NewScope()
		scores := m.Last.Forward(m.features.Forward(scope.RandN([]int64{8, 1, 5, 5}, nil))).Mul(m.Scale)
		optimizer.ZeroGrad()
		nn.NewCrossEntropyLoss().Forward(scores, scope.RandInt([]int64{8}, 0, 3, nil)).Backward()
		nn.ClipGradNorm(nn.Parameters(m), 2)
		optimizer.Step()
		scope.Close()
	}
	must(torch.NewIValue(map[string]any{
		"model": nn.StateDict(m), "optimizer": optimizer.StateDict(), "rng": torch.RNGState(),
	}).Save(kind + ".pt"))
}

func main() {
	steps, err := strconv.Atoi(os.Args[1])
	must(err)
	for _, kind := range os.Args[2:] {
		resume(kind, steps)
	}
}
