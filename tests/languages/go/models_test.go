package program

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	torch "rushlight"
	"rushlight/jit"
	"rushlight/nn"
	"rushlight/optim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// expected reads what test_go.py had PyTorch compute.
func expected(file, name string) *torch.Tensor {
	return must(torch.LoadValue(file)).ToGenericDict()[name].ToTensor()
}

func near(t *testing.T, got, want *torch.Tensor) {
	t.Helper()
	same(t, got.Shape(), want.Shape())
	same(t, got.Dtype(), want.Dtype())
	if !torch.AllClose(got, want, 1e-4, 1e-5) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func scores(model *jit.JitModule, x *torch.Tensor) *torch.Tensor {
	shift := expected("expected.pt", "shift").CastTo(x.Dtype())
	named := map[string]*torch.IValue{"shift": torch.NewIValue(shift)}
	return model.ForwardWith([]*torch.IValue{torch.NewIValue(x)}, named).ToGenericDict()["scores"].ToTensor()
}

func TestManyGoroutinesRunOneModel(t *testing.T) {
	model := must(jit.Load("tied.pt2", torch.NewDevice("cpu"))).Eval()
	x, want := expected("expected.pt", "x"), expected("expected.pt", "scores")
	var group sync.WaitGroup
	for i := range int64(16) {
		group.Go(func() {
			for round := range 20 {
				scope := []func() *torch.Scope{torch.NewScope, torch.NewNoGradScope}[round%2]()
				got := scores(model, scope.Use(x).Narrow(0, 0, 2+i%4))
				near(t, got, want.Narrow(0, 0, 2+i%4))
				same(t, got.RequiresGrad(), round%2 == 0)
				scope.Close()
				fails(t, torch.RuntimeError, "freed", func() { got.Dim() })
				model.CastTo(torch.Float) // Drops the packed weights under the other goroutines.
			}
		})
	}
	group.Wait()
}

func TestAModelIsTunedAndSavedAgain(t *testing.T) {
	model := must(jit.Decode(must(os.ReadFile("tied.pt2")), nil))
	same(t, model.IsTraining(), true)
	holder := &struct{ Body *jit.JitModule }{model}
	nn.Eval(holder)
	same(t, model.IsTraining(), false)
	same(t, len(model.NamedParameters())-1, len(nn.Parameters(model)))
	same(t, nn.NamedParameters(holder)[0].Name, "body.first.weight")
	x, optimizer := expected("expected.pt", "x"), optim.NewAdam(nn.Parameters(model), optim.AdamOptions{Lr: torch.Some(0.1)})
	near(t, scores(model, x.NoGrad()), expected("expected.pt", "scores"))
	for range 3 {
		optimizer.ZeroGrad()
		scores(model, x).Square().Sum().Backward()
		optimizer.Step()
	}
	same(t, model.Save("tuned.pt2"), nil)
	for _, each := range []*jit.JitModule{model, must(jit.Decode(must(model.Encode()), nil))} {
		near(t, scores(each, x.NoGrad()), expected("expected.pt", "tuned"))
	}
}

func TestAModelChangesItsModeAndDtype(t *testing.T) {
	model, x := must(jit.Load("tied.pt2", nil)), expected("expected.pt", "x")
	cpu, want := torch.NewDevice("cpu"), expected("expected.pt", "scores").CastTo(torch.Double)
	near(t, scores(model.Eval().To(cpu, torch.Double).CopyTo(cpu), x.CastTo(torch.Double)), want)
	same(t, scores(model.Train(true).CastTo(torch.Float), x).Equal(scores(model, x)), false)
	same(t, model.NamedBuffers()[2].Tensor.Item(), int64(2))
	same(t, strings.Contains(model.String(), "shift"), true)
	fails(t, torch.TypeError, "floating-point", func() { model.CastTo(torch.Long) })
}

func TestATracedModelRunsAndItsTensorsOutliveIt(t *testing.T) {
	model := must(jit.Load("traced.pt2", nil))
	input := []*torch.IValue{torch.NewIValue(expected("expected.pt", "x"))}
	near(t, model.Forward(input).ToTensor(), expected("expected.pt", "traced"))
	weight := model.NamedParameters()[0].Tensor
	before := weight.Clone()
	runtime.KeepAlive(model)
	settledBytes()
	near(t, weight, before)
}

func TestLoadCopiesWeightsAndLoadMappedRuns(t *testing.T) {
	contents, path := must(os.ReadFile("traced.pt2")), t.TempDir()+"/model.pt2"
	same(t, os.WriteFile(path, contents, 0o600), nil)
	copied := must(jit.Load(path, nil))
	same(t, os.WriteFile(path, make([]byte, len(contents)), 0o600), nil)
	input := []*torch.IValue{torch.NewIValue(expected("expected.pt", "x"))}
	for _, model := range []*jit.JitModule{copied, must(jit.LoadMapped("traced.pt2", nil))} {
		near(t, model.Forward(input).ToTensor(), expected("expected.pt", "traced"))
	}
}

func TestAModelRefusesBadInput(t *testing.T) {
	_, err := jit.Load("none.pt2", nil)
	same(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = jit.Decode(must(os.ReadFile("tied.pt2"))[:999], nil)
	is(t, err, torch.CheckpointError, "")
	model := must(jit.Load("tied.pt2", nil))
	same(t, errors.Is(model.Save("no/folder.pt2"), fs.ErrNotExist), true)
	same(t, strings.Contains(torch.Try(func() { scores(model, matrix()) }).Error(), "[2, 3]"), true)
	same(t, strings.Contains(torch.Try(func() { model.Forward(nil) }).Error(), "x"), true)
	fails(t, torch.TypeError, "got nil", func() { model.Forward([]*torch.IValue{nil}) })
	fails(t, torch.TypeError, "loaded", func() { new(jit.JitModule).Eval() })
}
