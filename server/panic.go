package server

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// A panicError is a recovered panic, in a form that is safe to log.
type panicError struct {
	summary, stack string
}

// newPanicError must be called by the function that recovered, while the stack still shows the cause.
func newPanicError(value any) *panicError {
	switch value := value.(type) {
	case *panicError:
		return value
	case runtime.Error:
		return &panicError{value.Error(), string(debug.Stack())}
	default:
		// Any other value might quote the input.
		return &panicError{fmt.Sprintf("a value of type %T", value), string(debug.Stack())}
	}
}

func (e *panicError) Error() string { return "panic: " + e.summary + "\n" + e.stack }
