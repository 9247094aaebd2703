package program

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	torch "rushlight"
)

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func holds(t *testing.T, tensor *torch.Tensor, elements any, shape ...int64) {
	t.Helper()
	same(t, tensor.ToSlice(), elements)
	same(t, tensor.Shape(), append([]int64{}, shape...))
}

func fails(t *testing.T, kind torch.ErrorKind, message string, work func()) {
	t.Helper()
	is(t, torch.Try(work), kind, message)
}

func is(t *testing.T, err error, kind torch.ErrorKind, message string) {
	t.Helper()
	var failure *torch.Error
	if !errors.As(err, &failure) {
		t.Errorf("got %v, want a failure with %q", err, message)
	} else if failure.Kind != kind || !strings.Contains(failure.Message, message) {
		t.Errorf("got %#v, want kind %v with %q", failure, kind, message)
	}
}

func matrix() *torch.Tensor { return torch.NewTensor([][]float32{{1, 5, 3}, {4, 2, 6}}) }

func leaf(values ...float32) *torch.Tensor {
	tensor := torch.FromSlice(values)
	tensor.SetRequiresGrad(true)
	return tensor
}

func TestCallShapesThatDependOnTheirArguments(t *testing.T) {
	x := matrix().Reshape(1, 6, 1)
	same(t, x.Squeeze().Shape(), []int64{6})
	same(t, x.Squeeze(0).Shape(), []int64{6, 1})
	whole := torch.NewTensor([]int64{1, 2})
	holds(t, whole.Add(whole, 1), []int64{2, 4}, 2)
	fails(t, torch.RuntimeError, "alpha", func() { whole.Add(whole, 0.5) })
}

func TestOptionalArguments(t *testing.T) {
	x := matrix()
	holds(t, x.SumDimIntList(nil, torch.SumDimIntListOptions{Keepdim: true}), []float32{21}, 1, 1)
	holds(t, x.ArgmaxWith(torch.ArgmaxWithOptions{Dim: torch.SomeInt(0)}), []int64{1, 0, 1}, 3)
	same(t, x.Cumsum(0, torch.CumsumOptions{Dtype: torch.Some(torch.Double)}).Dtype(), torch.Double)
	fails(t, torch.TypeError, "at most one", func() { x.Cumsum(0, torch.CumsumOptions{}, torch.CumsumOptions{}) })
}

func TestScalarsKeepTheirKind(t *testing.T) {
	whole := torch.NewTensor([]int64{1})
	holds(t, whole.AddScalar(1<<60), []int64{1<<60 + 1}, 1)
	holds(t, whole.MulScalar(2.0), []float32{2}, 1)
	holds(t, whole.MulScalar(2i), []complex64{2i}, 1)
	same(t, whole.ItemOp(), int64(1))
	fails(t, torch.OverflowError, "add", func() { whole.AddScalar(uint64(math.MaxUint64)) })
	fails(t, torch.TypeError, "add: expected a number, but got string", func() { whole.AddScalar("1") })
}

func TestInPlaceAndOutForms(t *testing.T) {
	x, values := matrix(), torch.Empty([]int64{0}, nil)
	indices := values.CastTo(torch.Long)
	same(t, x.Neg_() == x, true)
	same(t, x.Clone().Normal_().Dtype(), torch.Float)
	same(t, torch.MaxDimOut(values, indices, x, 0).Values == values, true)
	holds(t, values, []float32{-1, -2, -3}, 3)
	holds(t, indices, []int64{0, 1, 0}, 3)
	holds(t, x.Unbind()[1], []float32{-4, -2, -6}, 3)
}

func TestBadInputPanicsWithATypedError(t *testing.T) {
	x := matrix()
	fails(t, torch.IndexError, "unsqueeze: ", func() { x.Unsqueeze(7) })
	fails(t, torch.RuntimeError, "mm: ", func() { x.MM(x) })
	fails(t, torch.TypeError, "mul: expected a tensor, but got nil", func() { x.Mul(nil) })
	fails(t, torch.TypeError, "zero Tensor", func() { new(torch.Tensor).Exp() })
	fails(t, torch.TypeError, "cat: ", func() { torch.Cat([]*torch.Tensor{x, nil}, 0) })
	for _, dtype := range []torch.Dtype{torch.ComplexHalf, torch.QInt8, torch.QInt32, torch.Invalid, 99} {
		fails(t, torch.TypeError, dtype.String(), func() { x.CastTo(dtype) })
	}
	same(t, torch.Try(func() { x.Exp() }), nil)
	defer func() { same(t, recover(), "another panic") }()
	t.Error("Try returned", torch.Try(func() { panic("another panic") }))
}

func TestSeeds(t *testing.T) {
	torch.ManualSeed(7)
	first := torch.Rand([]int64{4}, nil)
	same(t, torch.RandGenerator([]int64{4}, torch.NewGenerator(7), nil).Equal(first), true)
	same(t, torch.Rand([]int64{4}, nil).Equal(first), false)
}

func TestSettings(t *testing.T) {
	defer torch.SetNumThreads(torch.NumThreads())
	torch.SetNumThreads(3)
	same(t, torch.NumThreads(), int32(3))
	same(t, torch.Try(func() { torch.SetNumThreads(0) }) == nil, false)
	same(t, torch.TorchVersion(), "2.16.0")
	same(t, strings.Count(torch.Version(), "."), 2)
}

func TestOptionsAreCopiedOnEachChange(t *testing.T) {
	plain := torch.NewTensorOptions()
	changed := plain.Dtype(torch.Double).Device(*torch.NewDevice("cpu")).PinnedMemory(false)
	holds(t, torch.Ones(nil, changed), []float64{1})
	holds(t, torch.Ones(nil, plain), []float32{1})
	same(t, torch.Try(func() { torch.Ones(nil, plain.Device(*torch.NewDevice("cuda:99"))) }) == nil, false)
}

func TestCopyWritesElementsAndSetDataSharesThem(t *testing.T) {
	source, copied, sharing := torch.FromSlice([]float32{1, 2}), torch.Zeros([]int64{2, 2}, nil), leaf(0)
	copied.Copy_(source)
	sharing.SetData(source)
	source.Neg_()
	holds(t, copied, []float32{1, 2, 1, 2}, 2, 2)
	holds(t, sharing, []float32{-1, -2}, 2)
	same(t, sharing.RequiresGrad(), true)
}

func TestDevices(t *testing.T) {
	same(t, []bool{torch.IsDevice("cuda:1"), torch.IsDevice("abacus"), torch.IsDevice("cpu\x00")}, []bool{true, false, false})
	same(t, torch.NewDevice("cuda:1").String(), "cuda:1")
	same(t, matrix().To(torch.NewDevice("cpu"), torch.Half).Device().String(), "cpu")
}

func TestAutograd(t *testing.T) {
	x := leaf(1, 2)
	same(t, x.Grad() == nil, true)
	x.Square().BackwardWith(torch.BackwardOptions{Gradient: torch.FromSlice([]float32{1, 10})})
	holds(t, x.Grad(), []float32{2, 40}, 2)
	inputs := []*torch.Tensor{x}
	slope := torch.Gradients(x.Pow(3).Sum(), inputs, torch.BackwardOptions{CreateGraph: true})[0]
	holds(t, torch.Gradients(slope.Sum(), inputs)[0], []float32{6, 12}, 2)

	fails(t, torch.RuntimeError, "leaf", func() { x.Sub_(x.Grad(), 1) })
	x.NoGrad().Sub_(x.Grad(), 0.5)
	holds(t, x, []float32{0, -18}, 2)
	same(t, x.NoGrad().Exp().Mul(x).RequiresGrad(), false)
	same(t, x.NoGrad().Exp().EnableGrad().Mul(x).RequiresGrad(), true)
	same(t, torch.Zeros([]int64{1}, torch.NewTensorOptions().RequiresGrad(true)).RequiresGrad(), true)

	torch.SetGradEnabled(false)
	defer torch.SetGradEnabled(true)
	same(t, []bool{torch.IsGradEnabled(), x.Exp().RequiresGrad()}, []bool{false, false})
}
