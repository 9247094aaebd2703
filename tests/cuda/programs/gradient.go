package main

import (
	"fmt"
	"sync"

	torch "rushlight"
	"rushlight/cuda"
)

func main() {
	card := torch.NewDevice("cuda")
	grads := make([]any, 8)
	var group sync.WaitGroup
	for i := range grads {
		group.Go(func() {
			x := torch.NewTensor([]float32{1, float32(i)}).CopyTo(card)
			x.SetRequiresGrad(true)
			x.Mul(x).Sum().Backward()
			grads[i] = x.Grad().ToSlice()
		})
	}
	group.Wait()
	x := torch.NewTensor([]float32{1, 2}).CopyTo(card)
	card.Synchronize()
	fmt.Println(cuda.IsAvailable(), x.Device(), grads[3], card.Memory().Allocated > 0)
	fmt.Println(torch.Try(func() { x.ToBytesUnsafe() }))
	cuda.EmptyCache()
}
