// Package admission decides which calls the server takes on, and when.
//
// A call reserves memory by its announced size before its request is read, and takes a slot before
// the request is decoded. One that holds memory never waits for more of the same lane's, so calls
// cannot block each other for good. Small solves, large solves and integrations each have a lane,
// so that none starves another. Within a lane, turns go by cost and caller.
package admission

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A call is small while it is under all of these.
const (
	smallRequest = 2 << 20
	smallMemory  = 32 << 20
	smallPods    = 2000
)

// A call's cost is counted in pods. Until they are known, its bytes stand in.
const (
	leastCost    = 10
	bytesPerCost = 256
)

// Limits bound the work taken on.
type Limits struct {
	Solves int           // running at once in a lane
	Queue  int           // waiting in a lane
	Wait   time.Duration // the longest that a call waits in all
	Memory int64         // of the whole process
}

// A Controller hands out tickets.
type Controller struct {
	limits                    Limits
	small, large, integration *lane
	// moving is the small lane's memory that may be held by calls on their way to the large one.
	moving *semaphore.Weighted

	mu       sync.Mutex
	tickets  map[*Ticket]struct{}
	admitted int
}

// New returns a Controller. The lanes reserve five eighths of the memory; the rest is for the
// engine's working state and the garbage collector.
func New(limits Limits) *Controller {
	eighth := limits.Memory / 8
	c := &Controller{
		limits:      limits,
		small:       newLane("small", eighth, limits),
		large:       newLane("large", 3*eighth, limits),
		integration: newLane("integration", eighth, limits),
		moving:      semaphore.NewWeighted(eighth / 2),
		tickets:     map[*Ticket]struct{}{},
	}
	c.large.slots.yields = c.small.eager.Load // so large calls leave the cores to small ones, but for one
	return c
}

// A Call describes what asks to be admitted.
type Call struct {
	// Caller is equal for calls that share their turns.
	Caller string
	// Bytes is the size of its request.
	Bytes int64
	// Integration marks a call of the expander or the extender. It needs memory but no slot.
	Integration bool
	// Deadline, if set, is when its turn would come too late.
	Deadline time.Time
	// Abort ends it when memory runs out.
	Abort context.CancelCauseFunc
}

// A Ticket is an admitted call's hold on the server. Its methods are for that call's goroutine.
type Ticket struct {
	controller *Controller
	abort      context.CancelCauseFunc
	caller     string
	cost       int64
	giveUp     time.Time
	lane       *lane
	held       int64
	startedAt  time.Time // zero while it has no slot
	// weight estimates its use of memory, for the guard.
	weight atomic.Int64
}

// Admit waits until there is memory for a call's request. The error is a *Refusal, or ctx's cause.
func (c *Controller) Admit(ctx context.Context, call Call) (*Ticket, error) {
	// At the least, the request is there twice while it is decoded.
	if err := c.checkFits(2 * call.Bytes); err != nil {
		return nil, err
	}
	t := &Ticket{controller: c, abort: call.Abort, caller: call.Caller, cost: leastCost + call.Bytes/bytesPerCost, giveUp: time.Now().Add(c.limits.Wait)}
	if !call.Deadline.IsZero() && call.Deadline.Before(t.giveUp) {
		t.giveUp = call.Deadline
	}
	// Small requests are reserved generously, because they may be in the form that grows most.
	lane, growth := c.small, int64(10)
	switch {
	case call.Integration:
		lane, growth = c.integration, 3
	case call.Bytes > smallRequest:
		lane, growth = c.large, 3
	}
	const base = 256 << 10
	if err := t.join(ctx, lane, base+growth*call.Bytes); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tickets[t] = struct{}{}
	c.admitted++
	return t, nil
}

func (c *Controller) checkFits(need int64) error {
	if most := c.limits.Memory / 8 * 5; need > most {
		return &Refusal{Cause: TooLarge, Message: fmt.Sprintf(
			"decoding the request takes %s, and the server can spare %s of its %s; "+
				"send pods as protobuf with copies, or give the server more memory",
			mebibytes(need), mebibytes(most), mebibytes(c.limits.Memory))}
	}
	return nil
}

// join moves the ticket into a lane. What needs more than all of a lane's memory has it to itself.
func (t *Ticket) join(ctx context.Context, l *lane, need int64) error {
	if err := l.enter(t.caller); err != nil {
		return err
	}
	share := min(need, l.capacity)
	if err := l.await(ctx, &l.memory, share, t); err != nil {
		l.leave(t.caller)
		return err
	}
	t.leaveLane()
	t.lane, t.held = l, share
	t.weight.Store(max(need, t.weight.Load()))
	return nil
}

func (t *Ticket) leaveLane() {
	if t.lane != nil {
		t.lane.memory.release(t.held)
		t.lane.leave(t.caller)
	}
}

func (t *Ticket) moveToLargeLane(ctx context.Context, need int64) error {
	c, held := t.controller, min(t.held, t.lane.capacity/2)
	if !c.moving.TryAcquire(held) {
		return c.large.refuse(Memory, "the server is busy: its memory is taken by other calls")
	}
	defer c.moving.Release(held)
	return t.join(ctx, c.large, max(need, t.held))
}

// Need raises the reservation, once the request has shown what decoding it takes.
func (t *Ticket) Need(ctx context.Context, bytes int64) error {
	if err := t.controller.checkFits(bytes); err != nil {
		return err
	}
	if t.lane == t.controller.small && bytes > smallMemory {
		return t.moveToLargeLane(ctx, bytes)
	}
	t.weight.Store(max(bytes, t.weight.Load()))
	more := min(bytes, t.lane.capacity) - t.held
	if more <= 0 {
		return nil
	}
	if !t.lane.memory.tryAcquire(more) {
		return t.lane.refuse(Memory, "the server is busy: its memory is taken by other calls")
	}
	t.held += more
	return nil
}

// Start waits for a slot.
func (t *Ticket) Start(ctx context.Context) error {
	if t.lane != t.controller.integration {
		t.lane.eager.Add(1)
		if err := t.lane.await(ctx, &t.lane.slots, 1, t); err != nil {
			t.giveSlot(0)
			return err
		}
	}
	t.startedAt = time.Now()
	t.lane.started()
	return nil
}

// Weigh sends a started call to wait in the large lane if its few bytes turn out to be many pods.
func (t *Ticket) Weigh(ctx context.Context, pods int) error {
	t.cost = max(t.cost, int64(pods))
	if t.lane == t.controller.small && pods > smallPods {
		t.Stop()
		if err := t.moveToLargeLane(ctx, 0); err != nil {
			return err
		}
		if err := t.Start(ctx); err != nil {
			return err
		}
	}
	const bytesPerPod = 1 << 10
	t.weight.Add(int64(pods) * bytesPerPod)
	return nil
}

// Stop gives up the slot, if the ticket has one, and keeps the memory.
func (t *Ticket) Stop() {
	if t.startedAt.IsZero() {
		return
	}
	t.lane.stopped(time.Since(t.startedAt))
	t.startedAt = time.Time{}
	if t.lane != t.controller.integration {
		t.giveSlot(1)
	}
}

func (t *Ticket) giveSlot(slots int64) {
	t.lane.eager.Add(-1)
	t.lane.slots.release(slots)
	t.controller.large.slots.release(0)
}

// Release gives up everything. It must be called once.
func (t *Ticket) Release() {
	t.Stop()
	t.leaveLane()
	t.controller.mu.Lock()
	defer t.controller.mu.Unlock()
	delete(t.controller.tickets, t)
}

// Lane names the ticket's lane.
func (t *Ticket) Lane() string { return t.lane.name }

// A LaneLoad counts the calls in one lane.
type LaneLoad struct {
	Lane             string
	Running, Waiting int
}

// Load reports on each lane. Calls whose request or reply is on the wire count as waiting.
func (c *Controller) Load() []LaneLoad {
	var loads []LaneLoad
	for _, l := range []*lane{c.small, c.large, c.integration} {
		l.mu.Lock()
		loads = append(loads, LaneLoad{Lane: l.name, Running: l.running, Waiting: l.present - l.running})
		l.mu.Unlock()
	}
	return loads
}
