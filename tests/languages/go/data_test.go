package program

import (
	"reflect"
	"runtime"
	"testing"
	"time"
	"unsafe"

	torch "rushlight"
)

func TestEveryElementTypeGoesInAndOut(t *testing.T) {
	for _, data := range []any{
		[]bool{true, false}, []uint8{1, 255}, []int8{1, -128}, []int16{1, -2}, []int32{1, -2},
		[]int64{1, 1<<62 + 1}, []float32{1, 0.1}, []float64{1, 0.1}, []complex64{1, 2i}, []complex128{1, 2i},
	} {
		holds(t, torch.NewTensor(data), data, 2)
	}
	holds(t, torch.NewTensor(2.5).CastTo(torch.BFloat16), []float32{2.5})
	holds(t, torch.NewTensor([][2]int{{1, 2}}), []int64{1, 2}, 1, 2)
	holds(t, torch.NewTensor([][3]float32{}), []float32{}, 0, 3)
	same(t, torch.Elements[int](matrix().T()), []int{1, 4, 5, 2, 3, 6})
	same(t, matrix().Sum().Item(), float32(21))
	same(t, torch.ItemAs[float64](matrix().Sum()), 21.0)
	same(t, torch.FromSlice([]int16{1, 2}).ToBytes(), []byte{1, 0, 2, 0})
	same(t, torch.FromSlice([]float32{1, 2}).String(), "tensor([1., 2.])")
}

func TestBadData(t *testing.T) {
	fails(t, torch.ValueError, "length 2, but got 1", func() { torch.NewTensor([][]int{{1, 2}, {3}}) })
	fails(t, torch.TypeError, "string", func() { torch.NewTensor([]string{"1"}) })
	fails(t, torch.TypeError, "nil", func() { torch.NewTensor(nil) })
	fails(t, torch.RuntimeError, "it has 6", func() { matrix().Item() })
	fails(t, torch.RuntimeError, "contiguous", func() { matrix().T().ToBytesUnsafe() })
	same(t, torch.Try(func() { torch.FromSlice([]int{1, 2, 3}, 2, 2) }) == nil, false)
}

func TestBlobsShareOrCopy(t *testing.T) {
	// The elements lie in an object with pointers, which cgo is wary of.
	type record struct {
		next     *record
		elements [2]float32
	}
	freed := make(chan bool)
	view := func() *torch.Tensor {
		owner := &record{new(record), [2]float32{1, 2}}
		runtime.SetFinalizer(owner, func(*record) { close(freed) })
		copied := torch.NewTensorFromBlob(unsafe.Pointer(&owner.elements), torch.Float, []int64{2})
		sliced := torch.FromSlice(owner.elements[:])
		shared := torch.TensorFromBlob(unsafe.Pointer(&owner.elements), torch.Float, []int64{2}).Neg_()
		same(t, owner.elements, [2]float32{-1, -2})
		holds(t, copied.Add(sliced, 1), []float32{2, 4}, 2)
		return shared.Unsqueeze(0)
	}()
	isFreedWithin := func(collections int) bool {
		for range collections {
			runtime.GC()
			select {
			case <-freed:
				return true
			case <-time.After(10 * time.Millisecond):
			}
		}
		return false
	}
	same(t, isFreedWithin(5), false)
	view.ToBytesUnsafe()[3] &= 0x7f
	holds(t, view, []float32{1, -2}, 1, 2)
	same(t, isFreedWithin(500), true)
}

func TestTypedAccessors(t *testing.T) {
	x, into := matrix(), make([]float64, 6)
	torch.ElementsInto(into, x.T())
	same(t, into, []float64{1, 4, 5, 2, 3, 6})
	torch.ElementsUnsafe[float32](x)[1] = -1
	holds(t, x, []float32{1, -1, 3, 4, 2, 6}, 2, 3)
	same(t, len(torch.ElementsUnsafe[float32](x.Slice(0, 2, 2, 1))), 0)
	fails(t, torch.ValueError, "takes 48 bytes, but got 8", func() { torch.ElementsInto(into[:1], x) })
	fails(t, torch.TypeError, "of Double, but got Float", func() { torch.ElementsUnsafe[float64](x) })
}

func TestNestedData(t *testing.T) {
	type celsius float32
	type cycle []cycle
	holds(t, torch.NewTensor([2][][2]celsius{{{1, 2}}, {{3, 4}}}), []float32{1, 2, 3, 4}, 2, 1, 2)
	holds(t, torch.NewTensor([][]bool{{}, {}}), []bool{}, 2, 0)
	holds(t, torch.NewTensor([]uint16{0x3c00, 0xc000}), []float32{1, -2}, 2)
	fails(t, torch.TypeError, "cycle", func() { torch.NewTensor(cycle{}) })
}

func TestSizesThatWouldEndTheProcessAreErrors(t *testing.T) {
	huge := torch.Ones([]int64{1}, nil).Expand(1 << 60)
	fails(t, torch.OutOfMemoryError, "Elements", func() { huge.ToSlice() })
	fails(t, torch.OutOfMemoryError, "ToBytes", func() { huge.ToBytes() })
	fails(t, torch.OutOfMemoryError, "clone", func() { huge.Clone() })
	element := new(float32)
	for _, sizes := range [][]int64{{-1}, {1 << 62, 4}, make([]int64, 65)} {
		same(t, torch.Try(func() { torch.TensorFromBlob(unsafe.Pointer(element), torch.Float, sizes) }) == nil, false)
		same(t, torch.Try(func() { torch.NewTensorFromBlob(unsafe.Pointer(element), torch.Float, sizes) }) == nil, false)
	}
	fails(t, torch.TypeError, "null", func() { torch.TensorFromBlob(nil, torch.Float, []int64{1}) })
}

func TestDtypes(t *testing.T) {
	sizes := []int64{1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2}
	for code, dtype := range []torch.Dtype{
		torch.Byte, torch.Char, torch.Short, torch.Int, torch.Long, torch.Half, torch.Float, torch.Double,
		torch.ComplexHalf, torch.ComplexFloat, torch.ComplexDouble, torch.Bool,
		torch.QInt8, torch.QUInt8, torch.QInt32, torch.BFloat16,
	} {
		same(t, []int64{int64(dtype), dtype.NumBytes()}, []int64{int64(code), sizes[code]})
	}
	same(t, torch.GetDtypeOfKind(reflect.Complex64), torch.ComplexFloat)
	same(t, torch.GetDtypeOfKind(reflect.String), torch.Invalid)
	fails(t, torch.TypeError, "no size", func() { torch.Invalid.NumBytes() })
}
