package program

import (
	"sync"
	"testing"

	torch "rushlight"
	"rushlight/jit"
	"rushlight/nn"
	F "rushlight/nn/functional"
)

// transferTask has a frozen teacher, a student distilled from it, and a head trained on its output.
// test_go.py computes the same loss with PyTorch.
type transferTask struct {
	Teacher, Student, Head *nn.Linear
	x, y                   *torch.Tensor `nn:"-"`
}

func loadTransferTask() *transferTask {
	task := &transferTask{Teacher: nn.NewLinear(3, 2), Student: nn.NewLinear(3, 2), Head: nn.NewLinear(2, 2)}
	if err := nn.Load(task, "transfer_state.pt"); err != nil {
		panic(err)
	}
	task.x, task.y = expected("transfer.pt", "x"), expected("transfer.pt", "y")
	return task
}

func (task *transferTask) computeTerms(features *torch.Tensor) (supervised, distillation, head *torch.Tensor) {
	prediction := task.Student.Forward(task.x)
	return F.MseLoss(prediction, task.y), prediction.Sub(features, 1).Square().Mean(), F.MseLoss(task.Head.Forward(features), task.y)
}

// forEachNoGradRoute passes run an input in no-grad mode, and the call that takes a result out of it.
func forEachNoGradRoute(t *testing.T, run func(t *testing.T, task *transferTask, x *torch.Tensor, leave nn.Func)) {
	for _, route := range []string{"NoGrad", "scope and Keep", "scope and EnableGrad", "IValue"} {
		t.Run(route, func(t *testing.T) {
			task, scope := loadTransferTask(), torch.NewNoGradScope()
			defer scope.Close()
			x, leave := scope.Use(task.x), (*torch.Tensor).EnableGrad
			switch route {
			case "NoGrad":
				x = task.x.NoGrad()
			case "scope and Keep":
				leave = scope.Keep
			case "IValue":
				leave = func(result *torch.Tensor) *torch.Tensor {
					return torch.NewIValue([]*torch.Tensor{result}).ToTensorList()[0].EnableGrad()
				}
			}
			run(t, task, x, leave)
		})
	}
}

func TestFrozenOutputOutOfNoGradModeGivesTorchGradients(t *testing.T) {
	forEachNoGradRoute(t, func(t *testing.T, task *transferTask, x *torch.Tensor, leave nn.Func) {
		supervised, distillation, head := task.computeTerms(leave(task.Teacher.Forward(x)))
		supervised.Add(distillation, 1).Add_(head, 1).Backward()
		near(t, task.Student.Weight.Grad(), expected("transfer.pt", "student_grad"))
		near(t, task.Head.Weight.Grad(), expected("transfer.pt", "head_grad"))
		same(t, task.Teacher.Weight.Grad() == nil, true)
	})
}

func TestLossTermComputedInNoGradModePanics(t *testing.T) {
	type combiner = func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor
	combiners := map[string]combiner{
		"alone":         func(_, term *torch.Tensor, _ nn.Func) *torch.Tensor { return term },
		"alone outside": func(_, term *torch.Tensor, leave nn.Func) *torch.Tensor { return leave(term) },
		"sum":           func(loss, term *torch.Tensor, _ nn.Func) *torch.Tensor { return loss.Add(term, 1) },
		"sum outside":   func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor { return loss.Add(leave(term), 1) },
		"weighted sum": func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor {
			return loss.Sub(leave(term).Sqrt().MulScalar(0.5), 1).DivScalar(4)
		},
		"stack": func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor {
			return torch.Stack([]*torch.Tensor{loss, leave(term)}, 0).Mean()
		},
		"in place":         func(loss, term *torch.Tensor, _ nn.Func) *torch.Tensor { return loss.Add_(term, 1) },
		"in place outside": func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor { return loss.Add_(leave(term), 1) },
		"in place on term": func(loss, term *torch.Tensor, leave nn.Func) *torch.Tensor { return leave(term).Add_(loss, 1) },
		"accumulator": func(loss, term *torch.Tensor, _ nn.Func) *torch.Tensor {
			return torch.Zeros(nil, nil).Add_(term, 1).Add_(loss, 1)
		},
		"out": func(loss, term *torch.Tensor, _ nn.Func) *torch.Tensor {
			return loss.Add(torch.NegOut(torch.Zeros(nil, nil), term), 1)
		},
		"slices": func(loss, term *torch.Tensor, _ nn.Func) *torch.Tensor {
			terms := torch.Zeros([]int64{2}, nil)
			terms.Select(0, 0).Copy_(term)
			terms.Select(0, 1).Copy_(loss)
			return terms.Sum()
		},
	}
	for name, combine := range combiners {
		t.Run(name, func(t *testing.T) {
			forEachNoGradRoute(t, func(t *testing.T, task *transferTask, x *torch.Tensor, leave nn.Func) {
				for index := range 2 {
					supervised, distillation, head := task.computeTerms(task.Teacher.Forward(x))
					term := []*torch.Tensor{distillation, head}[index]
					fails(t, torch.RuntimeError, "EnableGrad()", func() { combine(supervised, term, leave).Backward() })
					same(t, task.Student.Weight.Grad() == nil, true)
				}
			})
		})
	}
}

func TestDroppedGradientOfNonScalarPanics(t *testing.T) {
	forEachNoGradRoute(t, func(t *testing.T, task *transferTask, x *torch.Tensor, leave nn.Func) {
		features, prediction := task.Teacher.Forward(x), task.Student.Forward(task.x)
		fused := task.Head.Forward(leave(prediction.Mul(features))).Sum()
		fails(t, torch.RuntimeError, "dropped the gradient", fused.Backward)
		fails(t, torch.RuntimeError, "dropped the gradient", func() { torch.Gradients(fused, nn.Parameters(task.Head)) })

		unreduced := task.Head.Forward(features).MseLoss(task.y, torch.MseLossOptions{Reduction: torch.SomeInt(0)})
		fails(t, torch.RuntimeError, "a term", prediction.Add(leave(unreduced.MulScalar(2)), 1).Mean().Backward)

		before := prediction.Clone()
		fails(t, torch.RuntimeError, "mul_: the output has an autograd graph", func() { prediction.Flatten(0, 1).Mul_(features.Flatten(0, 1)) })
		near(t, prediction, before)
	})
}

func TestDeliberateConstantsKeepTheirGradients(t *testing.T) {
	forEachNoGradRoute(t, func(t *testing.T, task *transferTask, x *torch.Tensor, leave nn.Func) {
		positions := nn.NewEmbedding(4, 2).Forward(torch.FromSlice([]int64{0, 1, 2, 3}))
		features := x.MM(task.Teacher.Weight.Transpose(0, 1)).Add(positions, 1)
		probabilities, scalar := leave(features.Softmax(1)), leave(features.Mean())
		mixed := task.Student.Forward(task.x).Mul(features)
		labels, detached := leave(mixed.ArgmaxByDim(1, false)), leave(mixed.Detach())
		cache := torch.Zeros([]int64{4, 2}, nil)
		cache.Narrow(0, 0, 4).Copy_(features)
		for name, computeLoss := range map[string]func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor{
			"KL divergence": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor {
				return wrap(probabilities).Mul(wrap(probabilities).Log().Sub(prediction.LogSoftmax(1), 1)).Sum()
			},
			"scalar target": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor {
				difference := prediction.Mean().Sub(wrap(scalar), 1)
				return difference.Mul(difference).Add(F.MseLoss(prediction.Mean(), wrap(scalar)), 1)
			},
			"scalar weight": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor {
				return prediction.Sum().Mul(wrap(scalar).AddScalar(1))
			},
			"pseudo-labels": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor {
				return F.CrossEntropy(prediction, wrap(labels))
			},
			"detached": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor {
				return F.MseLoss(prediction, wrap(detached))
			},
			"cache": func(prediction *torch.Tensor, wrap nn.Func) *torch.Tensor { return F.MseLoss(prediction, wrap(cache)) },
		} {
			t.Run(name, func(t *testing.T) {
				computeGradient := func(wrap nn.Func) *torch.Tensor {
					return torch.Gradients(computeLoss(task.Student.Forward(task.x), wrap), nn.Parameters(task.Student))[0]
				}
				near(t, computeGradient(func(constant *torch.Tensor) *torch.Tensor { return constant }), computeGradient((*torch.Tensor).Detach))
			})
		}
	})
}

func TestParameterUpdatesInNoGradModeAllowLaterBackward(t *testing.T) {
	weight := leaf(7, 8)
	for _, update := range []func(step *torch.Tensor){
		func(step *torch.Tensor) { weight.NoGrad().Sub_(step, 1) },
		func(step *torch.Tensor) { weight.Sub_(step.NoGrad().Mul(step), 1) },
		func(step *torch.Tensor) { weight.Narrow(0, 0, 2).Sub_(step.NoGrad().Mul(step), 1) },
		func(step *torch.Tensor) { weight = nn.Parameter(weight.NoGrad().Sub(step, 1).EnableGrad()) },
	} {
		before := weight.Detach().Clone()
		update(weight.Div(weight))
		near(t, weight.Detach(), before.SubScalar(1))
		holds(t, torch.Gradients(weight.Sum(), []*torch.Tensor{weight})[0], []float32{1, 1}, 2)
	}
}

func TestIValueItemsKeepTheirOwnGradMode(t *testing.T) {
	weight := leaf(3)
	nested := torch.NewIValue(torch.Tuple{[]*torch.Tensor{weight, weight.NoGrad()}})
	items := nested.ToTuple()[0].ToTensorList()
	same(t, []bool{items[0].Neg().RequiresGrad(), items[1].Neg().RequiresGrad()}, []bool{true, false})
}

func TestLoadedModelTracksDroppedGradients(t *testing.T) {
	model, x, weight := must(jit.Load("tied.pt2", nil)).Eval(), expected("expected.pt", "x"), leaf(2)
	frozen := scores(model, x.NoGrad())
	same(t, frozen.RequiresGrad(), false)
	fails(t, torch.RuntimeError, "EnableGrad()", frozen.Mul(weight).Sum().Backward)
	fails(t, torch.RuntimeError, "a term", weight.Add(frozen.Sum().EnableGrad(), 1).Backward)

	shift := map[string]*torch.IValue{"shift": torch.NewIValue(expected("expected.pt", "shift").NoGrad())}
	mixed := model.ForwardWith([]*torch.IValue{torch.NewIValue(x.Mul(weight))}, shift).ToGenericDict()["scores"].ToTensor()
	fails(t, torch.RuntimeError, "dropped the gradient", mixed.EnableGrad().Mul(weight).Sum().Backward)

	frozen.EnableGrad().Mul(weight).Sum().Backward()
	near(t, weight.Grad(), frozen.Sum().Reshape(1))
}

func TestConcurrentInferenceWithDerivedWeightsRecordsNothing(t *testing.T) {
	task, results := loadTransferTask(), torch.Zeros([]int64{8, 4, 2}, nil)
	mask := task.Teacher.Weight.OnesLike()
	var group sync.WaitGroup
	for index := range int64(8) {
		group.Go(func() {
			scope := torch.NewNoGradScope()
			defer scope.Close()
			output := scope.Use(task.x).MM(task.Teacher.Weight.Mul(mask).Transpose(0, 1)).Add(task.Teacher.Bias, 1)
			same(t, output.RequiresGrad(), false)
			results.Select(0, index).Copy_(output)
		})
	}
	group.Wait()
	same(t, results.RequiresGrad(), false)
	near(t, results.Select(0, 7), task.Teacher.Forward(task.x.NoGrad()))
}
