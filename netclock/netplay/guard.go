package netplay

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// errHostPanicked is all that the clients are told, since a panic's value and stack may hold the host's secrets.
var errHostPanicked = errors.New("the host's game has panicked")

// guard returns a call's error, or an ErrPanic with the cause and the stack.
func guard(call func() error) (err error) {
	defer func() {
		cause := recover()
		if wrapped, isError := cause.(error); isError {
			err = fmt.Errorf("%w: %w\n\n%s", ErrPanic, wrapped, debug.Stack())
		} else if cause != nil {
			err = fmt.Errorf("%w: %v\n\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return call()
}
