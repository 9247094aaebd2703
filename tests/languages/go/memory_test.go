package program

import (
	"runtime"
	"sync"
	"testing"
	"time"

	torch "rushlight"
)

var fourMegabytes = []int64{1 << 20}

func settledBytes() int64 {
	for range 3 {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
	return torch.MemoryAllocated()
}

func TestAScopeFreesAllButWhatItKeeps(t *testing.T) {
	x, before := matrix(), settledBytes()
	scope := torch.NewScope()
	inherited := x.Mul(scope.Use(x)).Neg()
	kept := scope.Keep(scope.Ones(fourMegabytes, nil).Sum())
	same(t, torch.MemoryAllocated() >= before+4<<20, true)
	scope.Close()
	scope.Close()
	same(t, torch.MemoryAllocated() <= before, true)
	holds(t, kept.Neg(), []float32{-(1 << 20)})
	same(t, x.Numel(), int64(6))
	fails(t, torch.RuntimeError, "exp: the tensor was freed", func() { inherited.Exp() })
	fails(t, torch.RuntimeError, "zeros: the scope is closed", func() { scope.Zeros(nil, nil) })
}

func TestTheYoungestScopeOwnsAResult(t *testing.T) {
	outer, inner := torch.NewScope(), torch.NewNoGradScope()
	defer outer.Close()
	x := outer.Use(leaf(1))
	mixed := x.Mul(inner.Use(x))
	moved, kept := outer.Use(mixed), inner.Keep(mixed.Neg())
	same(t, mixed.RequiresGrad(), false)
	inner.Close()
	fails(t, torch.RuntimeError, "freed", func() { mixed.Dim() })
	holds(t, moved, []float32{1}, 1)
	same(t, kept.Mul(x).RequiresGrad(), true)
}

func TestAScopeThatNobodyClosesIsCollected(t *testing.T) {
	before := settledBytes()
	torch.NewScope().Empty(fourMegabytes, nil)
	for deadline := time.Now().Add(10 * time.Second); settledBytes() > before; {
		if time.Now().After(deadline) {
			t.Fatal("its tensor is still alive")
		}
	}
}

func TestDataCanStartInAScope(t *testing.T) {
	scope := torch.NewScope()
	made := []*torch.Tensor{torch.FromSliceIn(scope, []int{1}), scope.NewTensor([][]int{{1}})}
	scope.Close()
	for _, tensor := range made {
		fails(t, torch.RuntimeError, "freed", func() { tensor.Item() })
	}
}

func TestACopyOfTheStructKeepsTheTensorAlive(t *testing.T) {
	before := settledBytes()
	copied := *torch.Ones(fourMegabytes, nil)
	same(t, settledBytes() >= before+4<<20, true)
	holds(t, copied.Sum(), []float32{1 << 20})
}

func TestClosingAScopeUnderOtherGoroutinesIsAPanicThere(t *testing.T) {
	before := settledBytes()
	for range 50 {
		scope := torch.NewScope()
		x := scope.Ones([]int64{1 << 16}, nil)
		var started, finished sync.WaitGroup
		for range 4 {
			started.Add(1)
			finished.Go(func() {
				started.Done()
				fails(t, torch.RuntimeError, "freed", func() {
					for {
						same(t, x.Neg().Sum().Item(), float32(-(1 << 16)))
						runtime.Gosched()
					}
				})
			})
		}
		started.Wait()
		scope.Close()
		finished.Wait()
	}
	same(t, torch.MemoryAllocated() <= before, true)
}

func TestGoroutinesAddToTheGradientOfOneLeaf(t *testing.T) {
	weights := torch.Ones([]int64{64, 64}, torch.NewTensorOptions().RequiresGrad(true))
	var group sync.WaitGroup
	for range 64 {
		group.Go(func() {
			for range 10 {
				torch.Ones([]int64{2, 64}, nil).MM(weights).Sum().Backward()
			}
		})
	}
	group.Wait()
	same(t, weights.Grad().EqScalar(64*10*2).All().Item(), true)
}

func TestGoroutinesShareTensorsAndKeepTheirOwnGradMode(t *testing.T) {
	shared := leaf(1, 2, 3)
	var group sync.WaitGroup
	for worker := range 64 {
		group.Go(func() {
			for range 20 {
				scope, quiet := torch.NewScope(), torch.NewNoGradScope()
				own := leaf(float32(worker))
				same(t, quiet.Use(shared).Mul(own).RequiresGrad(), false)
				scope.Use(own).Square().Mul(shared.Detach()).Sum().Backward()
				holds(t, own.Grad(), []float32{12 * float32(worker)}, 1)
				scope.Close()
				quiet.Close()
			}
		})
	}
	group.Wait()
}
