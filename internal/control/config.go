package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/cluster"
)

// A Solver answers a request together with some objects, in this process or on a server.
type Solver interface {
	Solve(context.Context, *stowagev1.SolveRequest, []runtime.Object) (*stowagev1.Plan, error)
	Consolidate(context.Context, *stowagev1.ConsolidateRequest, []runtime.Object) (*stowagev1.Consolidation, error)
}

// Config says how to run. Errors name each setting by its flag of `stowage control`.
type Config struct {
	Cluster   *cluster.Client
	Solver    Solver
	Catalogue []engine.InstanceType
	Groups    []*engine.NodeGroup
	// Options and MoveCost go into each request.
	Options  *stowagev1.Options
	MoveCost *float64
	Log      *zap.Logger

	Act       bool
	Namespace string // of its own pods, its Lease and its ledger

	HTTPListen, WebhookListen       string
	WebhookCertFile, WebhookKeyFile string

	BatchIdle, BatchMax time.Duration
	Interval            time.Duration // between consolidations; a report is made every third
	LaunchTimeout       time.Duration
	ShunFor             time.Duration
	MaxHold             time.Duration
	LeaseDuration       time.Duration

	// In any minute, at most so many machines are launched, whose hourly prices come to at most so much.
	MaxLaunches int
	MaxSpend    float64
}

// DefaultConfig returns the settings that have a default.
func DefaultConfig() Config {
	return Config{
		Namespace: "stowage", HTTPListen: "127.0.0.1:7413", WebhookListen: "127.0.0.1:7414",
		BatchIdle: time.Second, BatchMax: 10 * time.Second, Interval: 10 * time.Second,
		LaunchTimeout: 10 * time.Minute, ShunFor: 3 * time.Minute, MaxHold: 15 * time.Minute, LeaseDuration: 15 * time.Second,
		MaxLaunches: 200, MaxSpend: 500,
	}
}

func (c *Config) validate() error {
	var faults []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	for _, setting := range []struct {
		flag  string
		value float64
	}{
		{"batch-idle", float64(c.BatchIdle)}, {"interval", float64(c.Interval)}, {"launch-timeout", float64(c.LaunchTimeout)},
		{"shun-for", float64(c.ShunFor)}, {"max-launches", float64(c.MaxLaunches)}, {"max-spend", c.MaxSpend},
	} {
		require(setting.value > 0, "--%s must be above 0", setting.flag)
	}
	require(c.BatchMax >= c.BatchIdle, "--batch-max must be at least --batch-idle")
	require(c.MaxHold > c.BatchMax, "--max-hold must be above --batch-max")
	require(c.LeaseDuration >= 2*time.Second, "--lease-duration must be at least 2s")
	require(!c.Act || len(c.Catalogue)+len(c.Groups) > 0, "--act needs instance types: give -f PATH or --catalogue")
	require(!c.Act || c.WebhookCertFile != "" && c.WebhookKeyFile != "", "--act needs --webhook-cert and --webhook-key")
	return errors.Join(faults...)
}
