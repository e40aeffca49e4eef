//go:build e2e

package controlplane

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"testing"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"
)

// SchedulerOptions are what differs from kube-scheduler's default profile.
type SchedulerOptions struct {
	// Extenders are offered every feasible node, not a sample.
	Extenders  []schedulerv1.Extender
	Preemption bool
	Flags      []string
}

// A Scheduler is a running kube-scheduler. It retries a pod after at most a second.
type Scheduler struct {
	*Process
	client rest.Interface
}

// StartScheduler returns once kube-scheduler has read the cluster.
func (c *Cluster) StartScheduler(t testing.TB, opts SchedulerOptions) *Scheduler {
	t.Helper()
	config, err := json.Marshal(c.schedulerConfig(opts))
	check(t, err)
	port := FreePort(t)
	access := rest.AnonymousClientConfig(c.Config)
	access.Host = "https://" + loopback + ":" + port
	client, err := discovery.NewDiscoveryClientForConfig(access)
	check(t, err)

	s := &Scheduler{client: client.RESTClient()}
	s.Process = StartProcess(t, Program(t, "kube-scheduler"), append(slices.Clip(opts.Flags),
		"--config="+c.write(t, "scheduler-"+port+".json", config),
		"--bind-address="+loopback, "--secure-port="+port,
		"--tls-cert-file="+c.certFile, "--tls-private-key-file="+c.keyFile,
		"--authentication-kubeconfig="+c.Kubeconfig, "--authorization-kubeconfig="+c.Kubeconfig,
		"--authentication-skip-lookup=true", "--authorization-always-allow-paths=/readyz,/metrics")...)
	s.Await(t, func(ctx context.Context) error { return s.client.Get().AbsPath("/readyz").Do(ctx).Error() })
	return s
}

func (c *Cluster) schedulerConfig(opts SchedulerOptions) map[string]any {
	type fields = map[string]any
	config := fields{
		"apiVersion":               schedulerv1.SchemeGroupVersion.String(),
		"kind":                     "KubeSchedulerConfiguration",
		"leaderElection":           fields{"leaderElect": false},
		"clientConnection":         fields{"kubeconfig": c.Kubeconfig, "qps": 100000, "burst": 100000},
		"podInitialBackoffSeconds": 1,
		"podMaxBackoffSeconds":     1,
	}
	if len(opts.Extenders) > 0 {
		config["extenders"], config["percentageOfNodesToScore"] = opts.Extenders, 100
	}
	if !opts.Preemption {
		config["profiles"] = []fields{{
			"plugins": fields{"multiPoint": fields{"disabled": []fields{{"name": "DefaultPreemption"}}}},
		}}
	}
	return config
}

var queuedPods = regexp.MustCompile(`(?m)^scheduler_pending_pods\{queue="(active|backoff)"\} [1-9]`)

// Busy reports whether pods are queued for an attempt, as against set aside as unschedulable.
func (s *Scheduler) Busy(ctx context.Context) (bool, error) {
	metrics, err := s.client.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	return queuedPods.Match(metrics), err
}
