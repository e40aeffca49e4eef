package admission

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

func newController() *Controller {
	return New(Limits{Solves: 1, Queue: 8, Wait: time.Minute, Memory: 1024 * mib})
}

func started(t *testing.T, c *Controller, call Call) *Ticket {
	t.Helper()
	ticket, err := c.Admit(t.Context(), call)
	if err == nil {
		err = ticket.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return ticket
}

func wantRefusal(t *testing.T, err error, cause Cause) {
	t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || refusal.Cause != cause || (refusal.RetryAfter == 0) != (cause == TooLarge) {
		t.Errorf("got %#v, want a refusal for %s", err, cause)
	}
}

func TestARequestWaitsForMemoryUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController()
		first := started(t, c, Call{Bytes: 100 * mib})
		began := time.Now()
		_, err := c.Admit(t.Context(), Call{Bytes: 100 * mib, Deadline: began.Add(time.Second)})
		wantRefusal(t, err, QueueTimeout)
		if waited := time.Since(began); waited != time.Second {
			t.Errorf("it waited %v", waited)
		}

		time.AfterFunc(time.Second, first.Release)
		// More than the lane's whole share still runs, alone.
		started(t, c, Call{Bytes: 256 * mib}).Release()
	})
}

func TestAReservationGrowsOnlyIntoFreeMemory(t *testing.T) {
	c := newController()
	started(t, c, Call{Bytes: 100 * mib})
	ticket, err := c.Admit(t.Context(), Call{Bytes: 3 * mib})
	if err != nil {
		t.Fatal(err)
	}
	if err := ticket.Need(t.Context(), 50*mib); err != nil {
		t.Error(err)
	}
	wantRefusal(t, ticket.Need(t.Context(), 200*mib), Memory)
	wantRefusal(t, ticket.Need(t.Context(), 700*mib), TooLarge)
}

func TestFewBytesForManyPodsLeaveTheSmallLane(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController()
		large := started(t, c, Call{Bytes: 10 * mib})
		ticket := started(t, c, Call{Bytes: 200})
		moved := make(chan error, 1)
		go func() { moved <- ticket.Weigh(t.Context(), 100_000) }()

		synctest.Wait()
		if len(moved) != 0 {
			t.Fatal("it runs beside the large lane's only solve")
		}
		started(t, c, Call{Bytes: 200}).Release()
		large.Release()
		if err := <-moved; err != nil || ticket.Lane() != "large" {
			t.Errorf("it is in the %s lane; error: %v", ticket.Lane(), err)
		}
	})
}

func TestEveryPathGivesEverythingBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Limits{Solves: 2, Queue: 16, Wait: time.Hour, Memory: 256 * mib})
		var callers sync.WaitGroup
		for seed := range uint64(64) {
			callers.Go(func() {
				r := rand.New(rand.NewPCG(seed, 0))
				for range 50 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1<<r.IntN(14))*time.Second)
					err := randomCall(ctx, c, r)
					cancel()
					if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Cause == QueueTimeout {
						t.Error("calls blocked each other for an hour")
					}
					time.Sleep(time.Second)
				}
			})
		}
		callers.Wait()
		for _, l := range []*lane{c.small, c.large, c.integration} {
			if l.present != 0 || len(l.byCaller) != 0 || l.eager.Load() != 0 || l.running != 0 || !l.memory.tryAcquire(l.capacity) || !l.slots.tryAcquire(2) {
				t.Errorf("the %s lane is not empty", l.name)
			}
		}
		if c.count() != 0 || !c.moving.TryAcquire(c.small.capacity/2) {
			t.Error("a ticket is left")
		}
	})
}

func randomCall(ctx context.Context, c *Controller, r *rand.Rand) error {
	ticket, err := c.Admit(ctx, Call{Bytes: 1 << r.IntN(28), Integration: r.IntN(8) == 0, Caller: strconv.Itoa(r.IntN(5))})
	if err != nil {
		return err
	}
	defer ticket.Release()
	if err := ticket.Need(ctx, 1<<r.IntN(29)); err != nil {
		return err
	}
	if err := ticket.Start(ctx); err != nil {
		return err
	}
	if err := ticket.Weigh(ctx, 1<<r.IntN(16)); err != nil {
		return err
	}
	time.Sleep(time.Second)
	return nil
}

func TestTheGuardAbortsTheHeaviestCallOneAtATime(t *testing.T) {
	c := newController()
	aborted := map[string]error{}
	admit := func(name string, bytes int64) *Ticket {
		return started(t, c, Call{Bytes: bytes, Abort: func(cause error) { aborted[name] = cause }})
	}
	admit("light", 100)
	heavy := admit("heavy", 10*mib)
	live, cached := int64(700*mib), int64(100*mib)
	g := guard{controller: c, liveBytes: func() int64 { return live + cached }, dropCache: func() bool {
		defer func() { cached = 0 }()
		return cached > 0
	}}

	g.shed()
	if len(aborted) != 0 || cached != 0 {
		t.Fatalf("with room enough but for the cache, it aborted %v and left %d bytes cached", aborted, cached)
	}
	live = 800 * mib
	g.shed()
	g.shed()
	if len(aborted) != 1 {
		t.Fatalf("it aborted %v", aborted)
	}
	wantRefusal(t, aborted["heavy"], Memory)

	// A call that is too much on its own will be so the next time too.
	heavy.Release()
	g.shed()
	wantRefusal(t, aborted["light"], TooLarge)
}

// served returns the callers of some calls that all wait for one slot, in the order in which they get it.
func served(t *testing.T, calls []Call) (order []string) {
	c := New(Limits{Solves: 1, Queue: len(calls), Wait: time.Hour, Memory: 64 << 30})
	first := started(t, c, Call{})
	var callers sync.WaitGroup
	for _, call := range calls {
		callers.Go(func() {
			defer started(t, c, call).Release()
			order = append(order, call.Caller)
		})
		synctest.Wait()
	}
	first.Release()
	callers.Wait()
	return order
}

func TestTurnsGoByCallerAndCost(t *testing.T) {
	many := func(caller string, bytes int64, n int) []Call {
		return slices.Repeat([]Call{{Caller: caller, Bytes: bytes}}, n)
	}
	for want, calls := range map[string][]Call{
		"ababaa":     slices.Concat(many("a", 100, 4), many("b", 100, 2)),
		"bbbaa":      slices.Concat(many("a", mib, 2), many("b", 100, 3)),
		"bbbbabbbbb": slices.Concat(many("a", 35*bytesPerCost, 1), many("b", 0, 9)),
	} {
		synctest.Test(t, func(t *testing.T) {
			if got := strings.Join(served(t, calls), ""); got != want {
				t.Errorf("they were served as %s, want %s", got, want)
			}
		})
	}
}

func TestOneCallerCannotFillTheQueueForAll(t *testing.T) {
	c := newController()
	for range 9 {
		if _, err := c.Admit(t.Context(), Call{Caller: "greedy"}); err != nil {
			t.Fatal(err)
		}
	}
	_, err := c.Admit(t.Context(), Call{Caller: "greedy"})
	wantRefusal(t, err, QueueFull)
	for i := range 8 {
		if _, err := c.Admit(t.Context(), Call{Caller: strconv.Itoa(i)}); err != nil {
			t.Fatal(err)
		}
	}
	_, err = c.Admit(t.Context(), Call{Caller: "last"})
	wantRefusal(t, err, QueueFull)
}

func TestLargeCallsLeaveTheCoresToSmallOnesButForOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New(Limits{Solves: 2, Queue: 8, Wait: time.Hour, Memory: 1024 * mib})
		smalls := []*Ticket{started(t, c, Call{}), started(t, c, Call{})}
		started(t, c, Call{Bytes: 10 * mib})
		second := make(chan *Ticket, 1)
		go func() { second <- started(t, c, Call{Bytes: 10 * mib}) }()
		for _, small := range smalls {
			if synctest.Wait(); len(second) > 0 {
				t.Fatal("a second large call runs beside a small one")
			}
			small.Release()
		}
		<-second
	})
}

func TestALargeSearchRestsWhileSmallCallsFillTheCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newController()
		ctx := started(t, c, Call{Bytes: 10 * mib}).Pace(t.Context())
		work := func() time.Duration {
			began := time.Now()
			for i := 0; i < 1000 && ctx.Err() == nil; i++ {
				time.Sleep(time.Millisecond)
			}
			return time.Since(began).Round(time.Second)
		}
		small := started(t, c, Call{})
		if took := work(); took != 4*time.Second {
			t.Errorf("beside a small call, a second's work takes %v", took)
		}
		if small.Release(); work() != time.Second {
			t.Error("it rests when it is alone")
		}
	})
}
