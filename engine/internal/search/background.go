package search

// A background is work on another core. Its result must not depend on when it runs.
type background[T any] struct {
	done    chan struct{}
	result  T
	failure any
}

func start[T any](work func() T) *background[T] {
	b := &background[T]{done: make(chan struct{})}
	go func() {
		defer close(b.done)
		defer func() { b.failure = recover() }()
		b.result = work()
	}()
	return b
}

// wait returns the result, or the zero value if there is no work. A panic is raised again here,
// where the caller's recovery can reach it.
func (b *background[T]) wait() (result T) {
	if b == nil {
		return result
	}
	<-b.done
	if failure := b.failure; failure != nil {
		b.failure = nil
		panic(failure)
	}
	return b.result
}
