package program

import (
	"path/filepath"
	"testing"

	torch "rushlight"
	"rushlight/nn"
	"rushlight/optim"
)

type block struct {
	nn.Mode
	parent *network
	FC1    *nn.Linear
}

type network struct {
	blocks    []*block
	Heads     map[string]nn.Layer
	Mask      *torch.Tensor `nn:",buffer"`
	QKVWeight *torch.Tensor
	Tied      *torch.Tensor `nn:"alias"`
	Cache     *torch.Tensor `nn:"-"`
	Absent    *nn.Linear
	Optimizer optim.Optimizer
	Scope     *torch.Scope
	Text      []byte
}

func newNetwork() *network {
	m := &network{Mask: torch.FromSlice([]bool{true}), QKVWeight: leaf(1, 2), Cache: matrix(), Scope: torch.NewScope()}
	m.Tied, m.blocks = m.QKVWeight, []*block{{parent: m, FC1: nn.NewLinear(2, 3)}}
	m.Heads = map[string]nn.Layer{"b": nn.NewLayerNorm([]int64{3}, nn.LayerNormOptions{Bias: torch.Some(false)}), "a": nn.Func(torch.Tanh)}
	m.Optimizer = optim.NewSGD(nn.Parameters(m))
	return m
}

func names(tensors []torch.NamedTensor) (all []string) {
	for _, each := range tensors {
		all = append(all, each.Name)
	}
	return all
}

func TestAnyStructIsAModule(t *testing.T) {
	m := newNetwork()
	within := []string{"blocks.0.fc1.weight", "blocks.0.fc1.bias", "heads.b.weight"}
	same(t, names(nn.StateDict(m)), append([]string{"qkv_weight", "alias", "mask"}, within...))
	same(t, names(nn.NamedParameters(m)), append([]string{"qkv_weight"}, within...))
	nn.Eval(m)
	same(t, m.blocks[0].IsTraining(), false)
	nn.Train(m)
	same(t, m.blocks[0].IsTraining(), true)
	m.QKVWeight.Sum().Backward()
	nn.To(m, torch.NewDevice("cpu"), torch.Double)
	same(t, []torch.Dtype{m.QKVWeight.Grad().Dtype(), m.Mask.Dtype(), m.Cache.Dtype()}, []torch.Dtype{torch.Double, torch.Bool, torch.Float})
	fails(t, torch.TypeError, "expected a pointer", func() { nn.Eval(*m) })
	fails(t, torch.ValueError, "by value", func() { nn.Eval([]any{block{}}) })
	fails(t, torch.ValueError, "floating-point", func() { nn.To(m, torch.NewDevice("cpu"), torch.Long) })
}

func TestLayersFreeOnlyTheirOwnIntermediates(t *testing.T) {
	var seen []*torch.Tensor
	spy := nn.Func(func(x *torch.Tensor) *torch.Tensor {
		seen = append(seen, x, x.Neg())
		return seen[1]
	})
	near(t, nn.Sequential{nn.NewTanh(), nn.NewTanh(), spy, nn.NewTanh(), nn.NewTanh()}.Forward(matrix()), seen[1].Tanh().Tanh())
	near(t, seen[0], matrix().Tanh().Tanh())

	model := nn.Sequential{nn.NewTanh(), nn.NewTanh(), nn.NewTransformerEncoderLayer(64, 2)}
	scope := torch.NewNoGradScope()
	x := scope.Ones([]int64{16, 16, 64}, nil)
	before := settledBytes()
	outputs := []*torch.Tensor{model.Forward(x), model[2].Forward(x)}
	same(t, torch.MemoryAllocated()-before < 3*4*x.Numel(), true)
	same(t, outputs[0].Mul(leaf(1)).RequiresGrad(), false)
	scope.Close()
	fails(t, torch.RuntimeError, "freed", func() { outputs[1].Dim() })
}

func TestStateIsLoadedWholeOrNotAtAll(t *testing.T) {
	for _, name := range []string{"state.pt", "state.safetensors"} {
		saved, loaded, path := nn.NewLSTM(2, 3), nn.NewLSTM(2, 3), filepath.Join(t.TempDir(), name)
		same(t, []error{nn.Save(saved, path), nn.Load(loaded, path)}, []error{nil, nil})
		near(t, loaded.Weights[3].Tensor, saved.Weights[3].Tensor)
		is(t, nn.Load(nn.NewGRU(2, 3), path), torch.RuntimeError, `"bias_hh_l0" must have shape [9], not [12]`)
	}
	layer := nn.NewLinear(2, 1)
	same(t, nn.Load(layer, "from_card.pt"), nil)
	holds(t, layer.Weight, []float32{1, 1}, 1, 2)
	layer = nn.NewLinear(3, 2)
	err := nn.LoadStateDict(layer, []torch.NamedTensor{{Name: "weight", Tensor: matrix()}, {Name: "gain", Tensor: matrix()}})
	is(t, err, torch.RuntimeError, `"bias" is missing; "gain" is unexpected`)
	same(t, layer.Weight.Equal(matrix()), false)
}

func TestLayersAndOptimizersRefuseBadSettings(t *testing.T) {
	fails(t, torch.ValueError, "Conv2d: kernel_size must have 1 or 2", func() { nn.NewConv2d(1, 1, []int64{1, 2, 3}) })
	fails(t, torch.ValueError, "Conv2d: kernel_size must have 1 or 2", func() { nn.NewConv2d(1, 1, nil) })
	fails(t, torch.ValueError, "Dropout: the probability", func() { nn.NewDropout(nn.DropoutOptions{P: torch.Some(2.0)}) })
	fails(t, torch.ValueError, "BatchNorm2d: cannot take 2", func() { nn.NewBatchNorm2d(3).Forward(matrix()) })
	fails(t, torch.ValueError, "reduction must be", func() {
		nn.NewMSELoss(nn.MSELossOptions{Reduction: torch.Some("most")}).Forward(matrix(), matrix())
	})
	x := leaf(1)
	one := []*torch.Tensor{x}
	fails(t, torch.ValueError, "Adam: lr must not be negative", func() { optim.NewAdam(one, optim.AdamOptions{Lr: torch.Some(-1.0)}) })
	fails(t, torch.ValueError, "appears twice", func() { optim.NewSGD(one).AddGroup(one) })
	fails(t, torch.ValueError, "not a leaf", func() { optim.NewSGD([]*torch.Tensor{x.Neg()}) })
	fails(t, torch.ValueError, "empty", func() { optim.NewSGD(nil) })
	adam := optim.NewAdam(one)
	is(t, adam.LoadStateDict(optim.NewSGD(one, optim.SGDOptions{Lr: torch.Some(5.0)}).StateDict()), torch.ValueError, `"betas" is missing`)
	same(t, adam.Groups[0].Settings.Lr, 1e-3)
}

func TestGroupsHaveTheirOwnSettings(t *testing.T) {
	a, b, unused := leaf(1), leaf(1), leaf(1)
	sgd := optim.NewSGD([]*torch.Tensor{a, unused})
	second := sgd.AddGroup([]*torch.Tensor{b})
	sgd.SetLearningRate(0.5)
	second.Settings.Maximize = true
	a.Add(b, 1).Sum().Backward()
	sgd.Step()
	holds(t, torch.Cat([]*torch.Tensor{a, b, unused}, 0), []float32{0.5, 1.5, 1}, 3)
}
