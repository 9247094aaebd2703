package torch

// A file that exports functions to C cannot also define any in C, so these stand apart.

import "C"

import "runtime/cgo"

//export rushlightUnpin
func rushlightUnpin(pin uintptr) { unpin(cgo.Handle(pin)) }
