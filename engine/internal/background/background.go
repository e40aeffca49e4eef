// Package background runs work on other cores, and brings its panics back to the caller, where a
// server's recovery can reach them.
package background

import "runtime"

// A Task is work on another goroutine.
type Task[T any] struct {
	done    chan struct{}
	result  T
	failure any
}

// Start begins the work.
func Start[T any](work func() T) *Task[T] {
	t := &Task[T]{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		defer func() { t.failure = recover() }()
		t.result = work()
	}()
	return t
}

// Wait returns the result, or the zero value for a nil Task. If the work panicked, so does the first Wait.
func (t *Task[T]) Wait() (result T) {
	if t == nil {
		return result
	}
	<-t.done
	if failure := t.failure; failure != nil {
		t.failure = nil
		panic(failure)
	}
	return t.result
}

// Split works through the items in one part for each core, but none smaller than least.
func Split[T any](items []T, least int, work func(part []T)) {
	for parts := min(runtime.GOMAXPROCS(0), len(items)/least); parts > 1; parts-- {
		size := len(items) / parts
		part := items[:size]
		items = items[size:]
		defer Start(func() bool { work(part); return true }).Wait()
	}
	work(items)
}
