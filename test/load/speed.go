package main

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/engine"
)

// latency compares a small call to an idle server with the engine's own time, from decoded objects
// to plan. The two take turns, so that a noisy machine slows both.
func latency(ctx context.Context, s settings) error {
	small, err := prepare(ctx, s.small)
	if err != nil {
		return err
	}
	p, client, err := startWithClient(ctx, s)
	if err != nil {
		return err
	}
	defer p.kill()
	defer client.Close()

	var engineTimes, callTimes []time.Duration
	for range 101 {
		began := time.Now()
		if _, err := engine.Solve(ctx, small.Input(engine.InputOptions{}), engine.Options{}); err != nil {
			return err
		}
		engineTimes = append(engineTimes, time.Since(began))

		began = time.Now()
		plan, err := client.Solve(ctx, small.request)
		callTimes = append(callTimes, time.Since(began))
		if err := small.check(plan, err); err != nil {
			return err
		}
	}
	inEngine, call := percentile(engineTimes, 50), percentile(callTimes, 50)
	ratio := float64(call) / float64(inEngine)
	fmt.Printf("%s, %d KB: p50 %v (p99 %v), %.2f times the engine's %v\n",
		s.small, proto.Size(small.request)/1000, call, percentile(callTimes, 99), ratio, inEngine)
	p.printPhases(ctx)
	if err := p.profile(ctx, s.profile, func() error { return small.check(client.Solve(ctx, small.request)) }); err != nil {
		return err
	}
	if s.judgeSpeed && ratio > 2 {
		return fmt.Errorf("a call takes %.2f times the engine's time, more than twice", ratio)
	}
	return p.terminate()
}

// busy times a large cluster from k8s.io/api values in the client to the merged plan.
func busy(ctx context.Context, s settings) error {
	const mostMB = 600
	cluster, err := prepare(ctx, s.busy)
	if err != nil {
		return err
	}
	p, client, err := startWithClient(ctx, s)
	if err != nil {
		return err
	}
	defer p.kill()
	defer client.Close()

	var folding, whole []time.Duration
	for range s.runs {
		began := time.Now()
		request, err := cluster.newRequest()
		if err != nil {
			return err
		}
		folding = append(folding, time.Since(began))
		plan, err := client.Solve(ctx, request)
		whole = append(whole, time.Since(began))
		if err := cluster.check(plan, err); err != nil {
			return err
		}
	}
	peak, err := p.memoryMiB("VmHWM")
	if err != nil {
		return err
	}
	peakMB := peak * (1 << 20) / 1e6
	fmt.Printf("%s, %d objects in %.1f MB: p50 %v (slowest %v), of which building the request %v; the server peaks at %.0f MB\n",
		s.busy, len(cluster.Objects), float64(proto.Size(cluster.request))/1e6,
		percentile(whole, 50), percentile(whole, 100), percentile(folding, 50), peakMB)
	p.printPhases(ctx)
	if err := p.profile(ctx, s.profile, func() error { return cluster.check(client.Solve(ctx, cluster.request)) }); err != nil {
		return err
	}
	if peakMB > mostMB {
		return fmt.Errorf("the server peaks above %d MB", mostMB)
	}
	return p.terminate()
}

func startWithClient(ctx context.Context, s settings) (*process, *clients.Client, error) {
	p, err := startServer(ctx, s.binary)
	if err != nil {
		return nil, nil, err
	}
	client, err := clients.New(p.GRPC, clients.Options{})
	if err != nil {
		p.kill()
		return nil, nil, err
	}
	return p, client, nil
}
