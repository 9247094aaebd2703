// Drops tensors of 4 MB in the way that its argument names, and prints the process's peak memory.
package main

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	torch "rushlight"
)

func main() {
	shape := []int64{1 << 20}
	plain := torch.Ones(shape, nil)
	weights := torch.Ones(shape, torch.NewTensorOptions().RequiresGrad(true))
	loop := map[string]struct {
		count int
		step  func()
	}{
		"plain": {20_000, func() { plain.Neg() }},
		// Only the graph of a small result holds each large tensor.
		"graph":          {20_000, func() { weights.Relu().Select(0, 0).Square() }},
		"backward":       {2_000, func() { weights.Relu().Sum().Backward() }},
		"unclosed scope": {2_000, func() { torch.NewScope().Use(plain).Neg() }},
		"value":          {2_000, func() { torch.NewIValue(plain.Neg()) }},
		"blob": {2_000, func() {
			torch.TensorFromBlob(unsafe.Pointer(new([1 << 20]float32)), torch.Float, shape).Neg_()
		}},
		"small": {3_000_000, func() { torch.Empty([]int64{64}, nil) }},
	}[os.Args[1]]
	for range loop.count {
		loop.step()
	}
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Println(loop.count, strings.Fields(peak)[0])
}
