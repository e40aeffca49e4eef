package admission

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A lane is a share of the server with a queue of its own.
type lane struct {
	name          string
	slots, memory queue
	eager         atomic.Int64 // calls that have a slot or wait for one
	capacity      int64        // of memory
	limits        Limits

	mu               sync.Mutex
	present, running int
	byCaller         map[string]int
	typicalRun       time.Duration
}

func newLane(name string, memory int64, limits Limits) *lane {
	return &lane{
		name:     name,
		slots:    queue{capacity: int64(limits.Solves)},
		memory:   queue{capacity: memory},
		byCaller: map[string]int{},
		capacity: memory,
		limits:   limits,
	}
}

// enter lets a caller who has little of a full queue in all the same, up to twice its size, so that one cannot shut out the others.
func (l *lane) enter(caller string) error {
	l.mu.Lock()
	over := l.present - l.limits.Solves - l.limits.Queue
	full := over >= l.limits.Queue || over >= 0 && l.byCaller[caller] > l.limits.Queue/8
	if !full {
		l.present++
		l.byCaller[caller]++
	}
	l.mu.Unlock()
	if full {
		return l.refuse(QueueFull, fmt.Sprintf("the server is busy: its %s lane holds %d calls", l.name, l.limits.Solves+l.limits.Queue))
	}
	return nil
}

func (l *lane) leave(caller string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.present--
	if l.byCaller[caller]--; l.byCaller[caller] == 0 {
		delete(l.byCaller, caller)
	}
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
func (l *lane) await(ctx context.Context, resource *queue, n int64, t *Ticket) error {
	if resource.tryAcquire(n) {
		return nil
	}
	patience, cancel := context.WithDeadline(ctx, t.giveUp)
	defer cancel()
	if resource.acquire(patience, t.caller, t.cost, n) {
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
