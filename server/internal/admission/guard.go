package admission

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	guardPeriod = 25 * time.Millisecond
	// An idle process does not collect, and would keep the memory of its last burst. This is longer
	// than the 10 s between an autoscaler's calls, which are quicker on a warm heap.
	idleRelease = 15 * time.Second
)

// Guard watches the heap until ctx ends. Reservations are estimates, and what a search needs cannot
// be told from its request, so when live memory nears the limit it drops the cache, and then aborts
// the heaviest call: one refusal is better than a killed process.
func (c *Controller) Guard(ctx context.Context, dropCache func() bool) {
	g := guard{controller: c, dropCache: dropCache, liveBytes: liveHeap}
	ticker := time.NewTicker(guardPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			g.shed()
			g.releaseIfIdle(now)
		}
	}
}

type guard struct {
	controller *Controller
	liveBytes  func() int64
	dropCache  func() (held bool)
	victim     *Ticket

	lastAdmitted int
	busyAt       time.Time // zero once memory has been released
}

// liveHeap is as of the last collection.
func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (g *guard) shed() {
	c := g.controller
	threshold := c.limits.Memory / 4 * 3
	if g.liveBytes() < threshold || g.choose() == nil {
		return
	}
	// The figure may still count calls that have ended.
	runtime.GC()
	if g.liveBytes() >= threshold && g.dropCache() {
		runtime.GC()
	}
	victim := g.choose()
	if g.liveBytes() < threshold || victim == nil {
		return
	}
	g.victim = victim
	if c.count() > 1 {
		victim.abort(c.large.refuse(Memory, "the server ran short of memory and stopped its heaviest call"))
		return
	}
	victim.abort(&Refusal{Cause: TooLarge, Message: fmt.Sprintf(
		"the call needs more memory than the server's %s; give the server more", mebibytes(c.limits.Memory))})
}

// choose returns the heaviest call, or nil if there is none or the last victim has yet to end.
func (g *guard) choose() *Ticket {
	c := g.controller
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ending := c.tickets[g.victim]; ending {
		return nil
	}
	var heaviest *Ticket
	for t := range c.tickets {
		if heaviest == nil || t.weight.Load() > heaviest.weight.Load() {
			heaviest = t
		}
	}
	return heaviest
}

func (c *Controller) count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.tickets)
}

func (g *guard) releaseIfIdle(now time.Time) {
	c := g.controller
	c.mu.Lock()
	busy := len(c.tickets) > 0 || c.admitted != g.lastAdmitted
	g.lastAdmitted = c.admitted
	c.mu.Unlock()

	switch {
	case busy:
		g.busyAt = now
	case !g.busyAt.IsZero() && now.Sub(g.busyAt) > idleRelease:
		g.busyAt = time.Time{}
		runtime.GC() // the first collection only marks what pools hold as spare
		debug.FreeOSMemory()
	}
}
