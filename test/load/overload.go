package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stowage-project/stowage/clients"
)

// overload has many callers send the mix to one server. The cap is held against the kernel's record
// of the server's peak, which needs none of the privileges that a cgroup would.
func overload(ctx context.Context, s settings) error {
	requests, err := newMix(ctx, s)
	if err != nil {
		return err
	}
	p, err := startServer(ctx, s.binary, "--memory-limit", fmt.Sprint(s.memoryMiB, "Mi"))
	if err != nil {
		return err
	}
	defer p.kill()
	before, err := p.footprint(ctx)
	if err != nil {
		return err
	}

	idle, err := idleTime(ctx, p, requests[0].problem)
	if err != nil {
		return err
	}

	results := tally{answered: map[*kind][]time.Duration{}, busy: map[*kind]int{}}
	began := time.Now()
	end := began.Add(s.duration)
	group, calling := errgroup.WithContext(ctx)
	for seed := range uint64(s.callers) {
		group.Go(func() error { return keepCalling(calling, p, requests, seed, end, &results) })
	}
	var probes []time.Duration
	group.Go(func() (err error) {
		probes, err = keepProbing(calling, p, end, float64(s.memoryMiB))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	results.print(requests, time.Since(began))
	slowdown := float64(percentile(results.answered[requests[0]], 50)) / float64(idle)
	fmt.Printf("a small call takes %.1f times as long as on the idle server, where its p50 is %v\n", slowdown, idle)
	fmt.Printf("/healthz: p50 %v, p99 %v\n", percentile(probes, 50), percentile(probes, 99))

	peak, err := p.memoryMiB("VmHWM")
	if err != nil {
		return err
	}
	after, idleErr := p.awaitIdle(ctx, before)
	fmt.Printf("memory: %.0f MiB before, %.0f at the peak, %.0f after; goroutines: %.0f before, %.0f after\n",
		before.memoryMiB, peak, after.memoryMiB, before.goroutines, after.goroutines)
	if peak > float64(s.memoryMiB) {
		return fmt.Errorf("the server went over its %d MiB", s.memoryMiB)
	}
	if s.judgeSpeed && slowdown > 5 {
		return fmt.Errorf("small calls take %.1f times as long, more than 5", slowdown)
	}
	return errors.Join(idleErr, results.checkProgress(requests), p.terminate())
}

func idleTime(ctx context.Context, p *process, small *problem) (time.Duration, error) {
	client, err := clients.New(p.GRPC, clients.Options{})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	var times []time.Duration
	for range 15 {
		began := time.Now()
		plan, err := client.Solve(ctx, small.request)
		times = append(times, time.Since(began))
		if err := small.check(plan, err); err != nil {
			return 0, err
		}
	}
	return percentile(times, 50), nil
}

func keepCalling(ctx context.Context, p *process, requests mix, seed uint64, end time.Time, results *tally) error {
	client, err := clients.New(p.GRPC, clients.Options{MaxAttempts: 1, DialOptions: []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(requests)),
	}})
	if err != nil {
		return err
	}
	defer client.Close()
	for r := rand.New(rand.NewPCG(seed, 0)); time.Now().Before(end); {
		k, began := requests.draw(r), time.Now()
		plan, err := client.Solve(ctx, k.token)
		took, hint := time.Since(began), retryHint(err)
		switch {
		case hint > 0:
			results.add(k, 0, true)
			time.Sleep(min(hint, time.Until(end)))
			continue
		case k.problem != nil:
			err = k.problem.check(plan, err)
		case status.Code(err) == k.code:
			err = nil
		default:
			err = fmt.Errorf("got %v (%s), want %v", status.Code(err), status.Convert(err).Message(), k.code)
		}
		if err != nil {
			return fmt.Errorf("%s request: %w", k.name, err)
		}
		results.add(k, took, false)
	}
	return nil
}

func retryHint(err error) time.Duration {
	s := status.Convert(err)
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok && s.Code() == codes.ResourceExhausted {
			return info.GetRetryDelay().AsDuration()
		}
	}
	return 0
}

// keepProbing plays the kubelet: it checks liveness, and gives up on a server that is over its cap.
func keepProbing(ctx context.Context, p *process, end time.Time, capMiB float64) ([]time.Duration, error) {
	var times []time.Duration
	for ; time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		began := time.Now()
		if _, err := p.get(ctx, "/healthz"); err != nil {
			return nil, err
		}
		times = append(times, time.Since(began))
		if used, _ := p.memoryMiB("VmRSS"); used > capMiB {
			return nil, fmt.Errorf("the server uses %.0f MiB, over its cap", used)
		}
	}
	return times, nil
}

type footprint struct{ memoryMiB, goroutines float64 }

func (p *process) footprint(ctx context.Context) (footprint, error) {
	memory, memoryErr := p.memoryMiB("VmRSS")
	goroutines, err := p.metric(ctx, "go_goroutines")
	return footprint{memory, goroutines}, errors.Join(memoryErr, err)
}

func (p *process) awaitIdle(ctx context.Context, before footprint) (footprint, error) {
	// The runtime keeps its bookkeeping, and the pages of the program that have been run.
	const keptMiB, scrapeGoroutines = 64, 2
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(500 * time.Millisecond) {
		now, err := p.footprint(ctx)
		if err != nil || (now.memoryMiB <= before.memoryMiB+keptMiB && now.goroutines <= before.goroutines+scrapeGoroutines) {
			return now, err
		}
		if time.Now().After(deadline) {
			return now, errors.New("memory or goroutines do not return to idle")
		}
	}
}

type tally struct {
	mu       sync.Mutex
	answered map[*kind][]time.Duration
	busy     map[*kind]int
}

func (t *tally) add(k *kind, took time.Duration, busy bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if busy {
		t.busy[k]++
	} else {
		t.answered[k] = append(t.answered[k], took)
	}
}

// checkProgress fails a server that stays up by refusing all work of one kind.
func (t *tally) checkProgress(requests mix) error {
	for _, k := range requests {
		if k.problem != nil && t.busy[k] > 0 && len(t.answered[k]) == 0 {
			return fmt.Errorf("no %s request was ever served", k.name)
		}
	}
	return nil
}

func (t *tally) print(requests mix, elapsed time.Duration) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "request\tanswer\tcalls\ta second\tp50\tp99\ttold to retry")
	total := 0
	for _, k := range requests {
		times := t.answered[k]
		total += len(times)
		fmt.Fprintf(w, "%s\t%v\t%d\t%.1f\t%v\t%v\t%d\n",
			k.name, k.code, len(times), float64(len(times))/elapsed.Seconds(), percentile(times, 50), percentile(times, 99), t.busy[k])
	}
	w.Flush()
	fmt.Printf("%d answers in %v, %.1f a second\n", total, elapsed.Round(time.Second), float64(total)/elapsed.Seconds())
}
