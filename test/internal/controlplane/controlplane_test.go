//go:build e2e

package controlplane_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/generate"
)

func TestGeneratedClustersLoadAndClear(t *testing.T) {
	cluster := controlplane.Start(t)
	cluster.StartScheduler(t, controlplane.SchedulerOptions{})
	for seed := range uint64(25) {
		c := generate.Cluster(generate.Seed(seed), generate.Config{Always: generate.Features()})
		if err := cluster.Load(t.Context(), c.Objects...); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if err := cluster.Clear(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	pods, err := cluster.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	if err != nil || len(pods.Items) > 0 {
		t.Errorf("Clear left %d pods (error: %v)", len(pods.Items), err)
	}
}
