package admission

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

// A queue hands out a resource by self-clocked fair queueing. Each caller gets an equal share of the cost that is served, so
// a cheap call goes ahead of dear ones. Yet each call that is served brings the turn of all others nearer, so none starves.
type queue struct {
	capacity int64
	// yields, if set, returns how much others have first claim on. An empty queue always serves one.
	yields func() int64

	mu      sync.Mutex
	used    int64
	waiters []*waiter // the next first
	clock   int64     // the turn that was last served
	turns   map[flow]int64
}

// A flow is one caller's calls of about one cost, so that its cheap ones do not wait behind its own dear ones.
type flow struct {
	caller string
	class  int
}

type waiter struct {
	amount, turn int64
	served       chan struct{}
}

func (q *queue) fits(amount int64) bool {
	if q.yields != nil && q.used > 0 {
		amount += q.yields()
	}
	return q.used+amount <= q.capacity
}

// tryAcquire takes an amount only if nobody waits.
func (q *queue) tryAcquire(amount int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	free := len(q.waiters) == 0 && q.fits(amount)
	if free {
		q.used += amount
	}
	return free
}

// acquire reports whether the amount came before ctx ended.
func (q *queue) acquire(ctx context.Context, caller string, cost, amount int64) bool {
	q.mu.Lock()
	if q.turns == nil {
		q.turns = map[flow]int64{}
	}
	f := flow{caller, bits.Len64(uint64(cost)) / 3}
	w := &waiter{amount, max(q.clock, q.turns[f]) + cost, make(chan struct{})}
	at := slices.IndexFunc(append(q.waiters, nil), func(other *waiter) bool { return other == nil || other.turn > w.turn })
	q.turns[f], q.waiters = w.turn, slices.Insert(q.waiters, at, w)
	q.serveAndUnlock()

	select {
	case <-w.served:
		return true
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.serveAndUnlock()
	at = slices.Index(q.waiters, w)
	if at < 0 {
		return true
	}
	if q.waiters = slices.Delete(q.waiters, at, at+1); q.turns[f] == w.turn {
		q.turns[f] -= cost
	}
	return false
}

// release with 0 only looks whether others have given up their claims.
func (q *queue) release(amount int64) {
	q.mu.Lock()
	q.used -= amount
	q.serveAndUnlock()
}

func (q *queue) serveAndUnlock() {
	defer q.mu.Unlock()
	for len(q.waiters) > 0 && q.fits(q.waiters[0].amount) {
		w := q.waiters[0]
		q.used, q.clock, q.waiters = q.used+w.amount, max(q.clock, w.turn), slices.Delete(q.waiters, 0, 1)
		close(w.served)
	}
	if len(q.turns) > 2*len(q.waiters) {
		maps.DeleteFunc(q.turns, func(_ flow, turn int64) bool { return turn <= q.clock || len(q.waiters) == 0 })
	}
}
