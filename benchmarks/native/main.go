// Times the Go package. benchmarks/c_and_go.py describes the requests.
package main

import (
	"flag"
	"fmt"
	"runtime"
	"time"

	torch "rushlight"
)

// A scope holds this many small results, as one around a short training step would, or one large.
const (
	smallResultsPerScope = 32
	largestSmallSize     = 64
)

var a, b, leaf *torch.Tensor

var works = map[string]func(a *torch.Tensor){
	"add":       func(a *torch.Tensor) { a.Add(b, 1) },
	"tanh":      func(a *torch.Tensor) { a.Tanh() },
	"sum":       func(a *torch.Tensor) { a.Sum() },
	"transpose": func(a *torch.Tensor) { a.Transpose(0, 1) },
	"mm":        func(a *torch.Tensor) { a.MM(b) },
	"backward":  func(a *torch.Tensor) { leaf.Mul(a).Sum().Backward() },
}

func inScopes(work func(*torch.Tensor), size int64, calls int) {
	perScope := 1
	if size <= largestSmallSize {
		perScope = smallResultsPerScope
	}
	for ; calls > 0; calls -= perScope {
		scope := torch.NewScope()
		scoped := scope.Use(a)
		for range min(calls, perScope) {
			work(scoped)
		}
		scope.Close()
	}
}

func main() {
	useScopes := flag.Bool("scopes", false, "free results with scopes, not the garbage collector")
	flag.Parse()
	for {
		var name string
		var size int64
		var calls int
		if _, err := fmt.Scan(&name, &size, &calls); err != nil {
			return
		}
		if shape := []int64{size, size}; a == nil || a.Shape()[0] != size {
			a, b, leaf = torch.Rand(shape, nil), torch.Rand(shape, nil), torch.Rand(shape, nil)
			leaf.SetRequiresGrad(true)
		}
		work, start := works[name], time.Now()
		if *useScopes {
			inScopes(work, size, calls)
		} else {
			for range calls {
				work(a)
			}
			runtime.GC() // So that the time includes freeing the last results.
		}
		fmt.Println(time.Since(start).Seconds())
	}
}
