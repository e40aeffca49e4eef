package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/server"
)

// replicas calls two servers without pause while the first is killed between two fragments of a
// reply and started again, and the second is then stopped by SIGTERM. Every call must get its plan.
func replicas(ctx context.Context, s settings) error {
	const callers = 4
	long, err := longReply(ctx)
	if err != nil {
		return err
	}
	first, err := startServer(ctx, s.binary)
	if err != nil {
		return err
	}
	defer first.kill()
	second, err := startServer(ctx, s.binary)
	if err != nil {
		return err
	}
	defer second.kill()

	saboteur := &saboteur{victim: first}
	client, err := clients.New(first.GRPC+","+second.GRPC, clients.Options{DialOptions: []grpc.DialOption{
		// A small window keeps the rest of a reply in the server while its first fragment is read.
		grpc.WithStaticStreamWindowSize(1 << 16),
		grpc.WithStreamInterceptor(saboteur.intercept),
	}})
	if err != nil {
		return err
	}
	defer client.Close()

	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	var (
		calls atomic.Int64
		over  atomic.Bool
	)
	group, calling := errgroup.WithContext(ctx)
	for range callers {
		group.Go(func() error {
			for !over.Load() {
				if err := long.check(client.Solve(calling, long.request)); err != nil {
					return fmt.Errorf("a call is lost: %w", err)
				}
				calls.Add(1)
			}
			return nil
		})
	}
	moreCalls := func() error {
		target := calls.Load() + 2*callers
		return await(calling, func() bool { return calls.Load() >= target })
	}

	var restarted *process
	group.Go(func() (err error) {
		defer over.Store(true)
		if err := errors.Join(await(calling, saboteur.struck.Load), moreCalls()); err != nil {
			return err
		}
		if restarted, err = startServer(ctx, s.binary, "--listen", first.GRPC); err != nil {
			return err
		}
		if err := await(calling, func() bool { return restarted.isSolving(ctx) }); err != nil {
			return err
		}
		if err := await(calling, func() bool { return second.isSolving(ctx) }); err != nil {
			return err
		}
		return errors.Join(second.terminate(), moreCalls())
	})
	err = group.Wait()
	if restarted != nil {
		err = errors.Join(err, restarted.terminate())
	}
	if err != nil {
		return err
	}
	fmt.Printf("%d calls, each with the whole plan; %d replies broke off in mid-stream; SIGTERM ended in exit status 0\n",
		calls.Load(), saboteur.broken.Load())
	if saboteur.broken.Load() == 0 {
		return errors.New("the kill broke no reply, so nothing is shown")
	}
	return nil
}

// longReply is quick to solve and takes several fragments: each of its pods gets an error.
func longReply(ctx context.Context) (*problem, error) {
	request := &stowagev1.SolveRequest{Objects: []*stowagev1.Object{{Form: &stowagev1.Object_Text{Text: `
apiVersion: apps/v1
kind: Deployment
metadata: {name: nowhere-to-go}
spec:
  replicas: 40000
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 1}}}]}`}}}}
	plan, err := server.Solve(ctx, request, server.CallOptions{})
	return &problem{request: request, plan: plan}, err
}

func (p *process) isSolving(ctx context.Context) bool {
	small, _ := p.metric(ctx, `stowage_solves_running{lane="small"}`)
	large, _ := p.metric(ctx, `stowage_solves_running{lane="large"}`)
	return small+large > 0
}

func await(ctx context.Context, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

// A saboteur kills its victim once, on getting a fragment from it that is not the last.
type saboteur struct {
	victim *process
	struck atomic.Bool
	broken atomic.Int64
}

func (s *saboteur) intercept(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	return &watchedStream{ClientStream: stream, saboteur: s}, err
}

type watchedStream struct {
	grpc.ClientStream
	*saboteur
	midway bool
}

func (w *watchedStream) RecvMsg(m any) error {
	if err := w.ClientStream.RecvMsg(m); err != nil {
		if w.midway {
			w.broken.Add(1)
		}
		return err
	}
	w.midway = m.(*stowagev1.Plan).GetSummary() == nil
	if from, ok := peer.FromContext(w.Context()); ok && w.midway && from.Addr.String() == w.victim.GRPC && !w.struck.Swap(true) {
		w.victim.kill()
	}
	return nil
}
