// Package torch is PyTorch's tensor API, with autograd, on the Rushlight runtime.
//
// Each op is a function, and a method of its first tensor. A name that ends in an underscore works
// in place, and one that ends in Out writes to its first arguments. Optional arguments go in a
// struct at the end of the call. GoTorch's calls keep their shapes.
//
// An op panics with an [*Error] on bad input; [Try] returns it instead. The garbage collector frees
// tensors, and a [Scope] frees them sooner.
package torch
