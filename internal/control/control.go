// Package control runs a cluster's scaling behind an unmodified Karpenter or Cluster Autoscaler.
//
// Every replica watches the cluster and reports what it would do. In the acting mode each also serves a
// webhook that holds new pods behind a scheduling gate, and one of them leads: it has Karpenter launch
// the planned machines, sends each pod to its node, and has Karpenter drain what consolidation removes.
//
// A replica leads only while it can plan. So one sign stands for every failure, a Lease that nobody
// renews, and on that sign the webhook holds no more pods and [Guard] lets the held ones go.
package control

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/zapr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/stowage-project/stowage/internal/cluster/election"
)

// A controller is one replica.
type controller struct {
	// types are the catalogue's manifests. They stay the same objects, so that no call sends them again.
	types     []runtime.Object
	listTypes sync.Once

	Config
	view     *view
	guard    *Guard
	metrics  *metrics
	identity string

	report  atomic.Pointer[Report] // nil until the cluster has been read
	leading atomic.Bool
}

// Run works until ctx ends. An error means that it could not start, or could not go on serving.
func Run(ctx context.Context, config Config) error {
	if err := config.validate(); err != nil {
		return err
	}
	host, _ := os.Hostname() // only for people who read the Lease
	c := &controller{
		Config: config, view: newView(config.Namespace), metrics: newMetrics(), identity: host + "_" + rand.Text()[:8],
		guard: NewGuard(config.Cluster, config.Namespace, config.MaxHold, config.Log),
	}
	for _, stated := range config.Groups {
		spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stated)
		if err != nil {
			return err
		}
		c.view.put(&unstructured.Unstructured{Object: fields{
			"apiVersion": "stowage.dev/v1", "kind": "NodeGroup", "metadata": fields{"name": stated.Name}, "spec": spec,
		}}, true)
	}
	group, ctx := errgroup.WithContext(klog.NewContext(ctx, zapr.NewLogger(c.Log)))
	synced, err := c.Cluster.Watch(ctx, c.view.subscriptions()...)
	if err != nil {
		return err
	}
	if err := c.serve(ctx, group, c.HTTPListen, nil, c.routes()); err != nil {
		return fmt.Errorf("--http-listen: %w", err)
	}
	if c.Act {
		if _, err := c.certificate(nil); err != nil {
			return fmt.Errorf("--webhook-cert and --webhook-key: %w", err)
		}
		secure := &tls.Config{GetCertificate: c.certificate, MinVersion: tls.VersionTLS12}
		if err := c.serve(ctx, group, c.WebhookListen, secure, webhook(c.holds)); err != nil {
			return fmt.Errorf("--webhook-listen: %w", err)
		}
	}
	group.Go(func() error {
		await(ctx, synced)
		go wait.UntilWithContext(ctx, c.refreshReport, 3*c.Interval)
		if !c.Act {
			return nil
		}
		go c.guard.Watch(ctx)
		return c.campaign(ctx)
	})
	return group.Wait()
}

// campaign leads whenever this replica can. On the way out it leaves no pod held, unless another takes over.
func (c *controller) campaign(ctx context.Context) error {
	for await(ctx, c.canPlan) {
		able, stop := context.WithCancel(ctx)
		go func() {
			defer stop()
			await(able, func() bool { return !c.canPlan() })
		}()
		err := election.Lead(able, c.Cluster, c.guard.lease, c.identity, c.LeaseDuration, c.lead)
		stop()
		if err != nil {
			return err
		}
	}
	c.guard.awaitSuccessor(context.WithoutCancel(ctx))
	return nil
}

func (c *controller) lead(ctx context.Context) {
	c.Log.Info("leading")
	c.leading.Store(true)
	c.metrics.leading.Set(1)
	err := newLeader(c, c.Cluster.Recorder(ctx)).run(ctx)
	c.leading.Store(false)
	c.metrics.leading.Set(0)
	c.Log.Info("no longer leading", zap.Error(err))
	if err != nil {
		// Its successor may fail in the same way, and must not begin with pods that have waited already.
		c.guard.release(ctx, time.Now(), "the controller cannot plan")
		c.setReport(&Report{Time: time.Now(), Error: err.Error()}) // this ends ctx
	}
}

func (c *controller) canPlan() bool {
	report := c.report.Load()
	return report != nil && report.Error == ""
}

func (c *controller) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if c.report.Load() == nil {
			http.Error(w, notRead, http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /status", c.serveReport)
	mux.Handle("GET /metrics", promhttp.HandlerFor(c.metrics.registry, promhttp.HandlerOpts{}))
	return mux
}

// certificate reads the files for each connection, so that a rotated pair needs no restart.
func (c *controller) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(c.WebhookCertFile, c.WebhookKeyFile)
	return &pair, err
}

func (c *controller) serve(ctx context.Context, group *errgroup.Group, address string, secure *tls.Config, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	c.Log.Info("listening", zap.Stringer("address", listener.Addr()), zap.Bool("webhook", secure != nil))
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: zap.NewStdLog(c.Log)}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return nil
}

// outlasts waits, and reports whether ctx is still alive.
func outlasts(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await reports whether a condition came true before ctx ended.
func await(ctx context.Context, condition func() bool) bool {
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, false, func(context.Context) (bool, error) { return condition(), nil }) == nil
}

// writers is how many requests a controller has with the API server at once.
const writers = 16

// eachAtOnce goes on past a failure, and returns the first.
func eachAtOnce[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}
