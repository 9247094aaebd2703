// Package check lets the subpackages refuse bad input as the ops do.
package check

import (
	"fmt"

	torch "rushlight"
)

// Errorf returns an error whose message is "op: cause".
func Errorf(kind torch.ErrorKind, op, format string, values ...any) *torch.Error {
	return &torch.Error{Kind: kind, Message: op + ": " + fmt.Sprintf(format, values...)}
}

// That panics with a ValueError unless the condition holds.
func That(condition bool, op, format string, values ...any) {
	if !condition {
		panic(Errorf(torch.ValueError, op, format, values...))
	}
}

// Only gives an argument that may be left out, or else the zero value.
func Only[T any](op string, optional []T) (given T) {
	if len(optional) > 1 {
		panic(Errorf(torch.TypeError, op, "expected at most one %T, but got %d", given, len(optional)))
	}
	if len(optional) == 1 {
		given = optional[0]
	}
	return given
}
