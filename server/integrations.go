package server

import (
	"context"
	"net/http"

	"github.com/go-logr/zapr"
	"k8s.io/klog/v2"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/cluster"
	"github.com/stowage-project/stowage/internal/kinds"
	"github.com/stowage-project/stowage/server/internal/auth"
	"github.com/stowage-project/stowage/server/internal/expander"
	"github.com/stowage-project/stowage/server/internal/expander/expanderpb"
	"github.com/stowage-project/stowage/server/internal/extender"
)

// setUpIntegrations adds Cluster Autoscaler's expander and kube-scheduler's extender, and gives them
// what their protocols do not carry.
func (s *instance) setUpIntegrations(ctx context.Context) error {
	ctx = klog.NewContext(ctx, zapr.NewLogger(s.log))
	state, err := s.shared.setCatalogue(s.config)
	if err != nil {
		return err
	}
	objects, err := readState(ctx, state)
	if err != nil {
		return err
	}
	opts := extender.Options{SteeringTTL: *s.config.SteeringTTL, FailureInjection: s.config.ExtenderFailureInjection, Log: s.log}
	var client *cluster.Client
	if s.config.Cluster != nil {
		if client, err = cluster.New(cluster.Options(*s.config.Cluster)); err != nil {
			return err
		}
		opts.Live, opts.Warn, opts.Ready = true, client.Recorder(ctx).Warn, func() bool { return s.ready() }
	}
	autoscaler, scheduler := expander.New(s.log, s.metrics.Abstentions(expander.Causes)), extender.New(opts)

	for _, object := range objects {
		autoscaler.Set(object)
		// No watch would ever correct a pod or node from a file.
		if client == nil {
			scheduler.Set(extender.Reduce(object))
		}
	}
	if client != nil {
		var subscriptions []cluster.Subscription
		for _, kind := range kinds.All() {
			switch {
			case kind == kinds.DaemonSet:
				subscriptions = append(subscriptions, cluster.Subscription{Kind: kind, Set: autoscaler.Set, Delete: autoscaler.Delete})
			case kind.Is(kinds.Watched):
				subscriptions = append(subscriptions,
					cluster.Subscription{Kind: kind, Reduce: extender.Reduce, Set: scheduler.Set, Delete: scheduler.Delete})
			}
		}
		if s.ready, err = client.Watch(ctx, append(subscriptions, s.shared.followCluster(s.config, s.log)...)...); err != nil {
			return err
		}
		s.shared.ready = s.ready
	}

	expanderpb.RegisterExpanderServer(s, autoscaler)
	s.route(auth.Extender, "POST /scheduler/filter", http.HandlerFunc(scheduler.Filter))
	s.route(auth.Extender, "POST /scheduler/prioritize", http.HandlerFunc(scheduler.Prioritize))
	s.route(auth.Extender, "POST /scheduler/preempt", http.HandlerFunc(scheduler.Preempt))
	return nil
}

func readState(ctx context.Context, sources []Source) ([]any, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	in, _, err := job{CallOptions: CallOptions{Sources: sources}, verifiable: true}.read(ctx, &stowagev1.SolveRequest{})
	if err != nil {
		return nil, err
	}
	return in.Objects()
}
