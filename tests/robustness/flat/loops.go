package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	torch "rushlight"
)

func main() {
	x := torch.Rand([]int64{4, 4}, nil)
	weight := torch.Rand([]int64{4, 4}, torch.NewTensorOptions().RequiresGrad(true))
	step := map[string]func(){
		"ops": func() { x.Mul(x) },
		"training": func() {
			x.Matmul(weight).Tanh().Sum().Backward()
			weight.NoGrad().Sub_(weight.Grad(), 0.01)
			weight.SetGrad(nil)
		},
	}[os.Args[1]]
	steps, _ := strconv.Atoi(os.Args[2])
	rounds, _ := strconv.Atoi(os.Args[3])
	for range rounds {
		for range steps {
			step()
		}
		statm, _ := os.ReadFile("/proc/self/statm")
		fmt.Println(strings.Fields(string(statm))[1])
	}
}
