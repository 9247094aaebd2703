package torch

// #include "rushlight.h"
import "C"

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
)

// ErrorKind matches the exception that PyTorch raises for the same cause.
type ErrorKind int32

// The kinds of error.
const (
	RuntimeError        ErrorKind = C.RUSH_RUNTIME_ERROR
	ValueError          ErrorKind = C.RUSH_VALUE_ERROR
	TypeError           ErrorKind = C.RUSH_TYPE_ERROR
	IndexError          ErrorKind = C.RUSH_INDEX_ERROR
	NotImplementedError ErrorKind = C.RUSH_NOT_IMPLEMENTED_ERROR
	OutOfMemoryError    ErrorKind = C.RUSH_OUT_OF_MEMORY_ERROR
	LinalgError         ErrorKind = C.RUSH_LINALG_ERROR
	IOError             ErrorKind = C.RUSH_IO_ERROR
	OverflowError       ErrorKind = C.RUSH_OVERFLOW_ERROR
	CheckpointError     ErrorKind = C.RUSH_CHECKPOINT_ERROR
)

var errorKindNames = map[ErrorKind]string{
	RuntimeError:        "RuntimeError",
	ValueError:          "ValueError",
	TypeError:           "TypeError",
	IndexError:          "IndexError",
	NotImplementedError: "NotImplementedError",
	OutOfMemoryError:    "OutOfMemoryError",
	LinalgError:         "LinalgError",
	IOError:             "IOError",
	OverflowError:       "OverflowError",
	CheckpointError:     "CheckpointError",
}

func (kind ErrorKind) String() string { return errorKindNames[kind] }

// Error is what this package panics with. The library keeps working after one.
type Error struct {
	Kind    ErrorKind
	Message string // "op: cause"
}

func (err *Error) Error() string { return err.Message }

// Unwrap returns the system's error behind an IOError, for a test such as
// errors.Is(err, fs.ErrNotExist).
func (err *Error) Unwrap() error {
	const marker = "(errno "
	start := strings.LastIndex(err.Message, marker)
	if err.Kind != IOError || start < 0 {
		return nil
	}
	number, failure := strconv.Atoi(strings.TrimSuffix(err.Message[start+len(marker):], ")"))
	if failure != nil {
		return nil
	}
	return syscall.Errno(number)
}

// Try runs work, and returns the [*Error] that it panics with, or nil. Other panics pass through.
func Try(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

func fail(kind ErrorKind, op, format string, values ...any) {
	panic(&Error{kind, op + ": " + fmt.Sprintf(format, values...)})
}

//go:noinline
func check(status *C.rush_error) {
	if status != nil {
		defer C.rush_error_release(status)
		kind := ErrorKind(C.rush_error_get_kind(status))
		panic(&Error{kind, C.GoString(C.rush_error_message(status))})
	}
}
