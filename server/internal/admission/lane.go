package admission

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A lane is a share of the server with a queue of its own. Its calls are served in order of arrival.
type lane struct {
	name     string
	slots    *semaphore.Weighted
	memory   *semaphore.Weighted
	capacity int64 // of memory
	limits   Limits

	mu               sync.Mutex
	present, running int
	typicalRun       time.Duration
}

func newLane(name string, memory int64, limits Limits) *lane {
	return &lane{
		name:     name,
		slots:    semaphore.NewWeighted(int64(limits.Solves)),
		memory:   semaphore.NewWeighted(memory),
		capacity: memory,
		limits:   limits,
	}
}

func (l *lane) enter() error {
	l.mu.Lock()
	full := l.present >= l.limits.Solves+l.limits.Queue
	if !full {
		l.present++
	}
	l.mu.Unlock()
	if full {
		return l.refuse(QueueFull, fmt.Sprintf("the server is busy: its %s lane holds %d calls", l.name, l.limits.Solves+l.limits.Queue))
	}
	return nil
}

func (l *lane) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.present--
}

func (l *lane) started() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running++
}

func (l *lane) stopped(ran time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	l.typicalRun += (ran - l.typicalRun) / 8
}

// await takes n of one of the lane's resources, unless ctx ends or the time comes to give up.
func (l *lane) await(ctx context.Context, resource *semaphore.Weighted, n int64, giveUp time.Time) error {
	if resource.TryAcquire(n) {
		return nil
	}
	patience, cancel := context.WithDeadline(ctx, giveUp)
	defer cancel()
	if resource.Acquire(patience, n) == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return l.refuse(QueueTimeout, fmt.Sprintf("the server is busy: the call's turn in the %s lane did not come in time", l.name))
}

// refuse hints at the time in which half of the lane's calls should be done.
func (l *lane) refuse(cause Cause, message string) *Refusal {
	const least, most = 100 * time.Millisecond, 10 * time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	hint := l.typicalRun * time.Duration(l.present) / time.Duration(2*l.limits.Solves)
	return &Refusal{Cause: cause, Message: message, RetryAfter: min(max(hint, least), most).Round(10 * time.Millisecond)}
}
