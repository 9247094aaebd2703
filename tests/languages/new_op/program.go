package main

import (
	"fmt"
	"log"
	"reflect"

	torch "rushlight"
)

func same(got, want any) {
	if !reflect.DeepEqual(got, want) {
		log.Panicf("got %#v, want %#v", got, want)
	}
}

func main() {
	x := torch.NewTensor([]float64{-1, 0.5, 2})
	x.SetRequiresGrad(true)
	ramp := x.SoftRamp()
	ramp.Sum().Backward()
	fmt.Println(ramp.ToSlice(), x.Grad().ToSlice())

	y := torch.NewTensor([]float32{0, -2})
	same(y.CountGiven(), int64(73))
	same(y.CountGiven(torch.CountGivenOptions{
		Word: torch.Some(""), OtherWord: torch.Some(""), Number: 0, Ratio: torch.Some(0.0),
		Flag: torch.Some(false), Whole: torch.SomeInt(0), Pair: []int64{1, 2},
	}), int64(1111102))
	_, minus := torch.BothSignsOut(y.Clone(), y.Clone(), y.Neg())
	same(minus.ToSlice(), []float32{0, -2})
	same([]any{torch.ScopeOp(y), y.Scope(), y.Dispose(y, 1, 2, 3)}, []any{torch.Float, torch.Float, 6.0})
	same(y.ExpOptions(torch.ExpOptionsOptions{Type: torch.SomeInt(2)}).ToSlice(), []float32{0, -4})
	same([]any{y.MulScalar(), y.MulScalarOp(2).Numel()}, []any{true, int64(2)})
	y.ExpOut_()
	same(torch.Elements[float32](y)[0], float32(1))
}
