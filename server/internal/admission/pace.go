package admission

import (
	"context"
	"time"
)

// While small calls could use every core, a large one rests for so much of each period.
const (
	pacePeriod = 200 * time.Millisecond
	paceRest   = 150 * time.Millisecond
	paceStep   = 5 * time.Millisecond
)

// Pace returns the context for a started call's search. Goroutines have no priorities, but a search often asks whether its
// context has ended, and that is where a large one rests.
func (t *Ticket) Pace(ctx context.Context) context.Context {
	if t.lane != t.controller.large {
		return ctx
	}
	return paced{ctx, t.controller.small, t.startedAt}
}

type paced struct {
	context.Context
	small *lane
	since time.Time
}

func (p paced) Err() error {
	for p.small.eager.Load() >= p.small.slots.capacity && time.Since(p.since)%pacePeriod >= pacePeriod-paceRest && p.Context.Err() == nil {
		time.Sleep(paceStep)
	}
	return p.Context.Err()
}
