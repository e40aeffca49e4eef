package main

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/server"
	"github.com/stowage-project/stowage/test/internal/generate"
)

// The client's list of what scheduling does not read is a claim about the engine, which this holds it to.
func TestTrimmingAndFoldingChangeNoAnswer(t *testing.T) {
	folded := 0
	for seed := range uint64(200) {
		c := generate.Cluster(generate.Seed(seed), generate.Config{})
		objects := age(c.Objects, seed)
		options := &stowagev1.Options{
			Effort: stowagev1.Effort_EFFORT_FAST, Drain: c.Options.Drain, OutageSelectors: c.Options.OutageSelectors, Preempt: c.Options.Preempt,
			CheckMemoryPressure: c.Options.CheckMemoryPressure,
		}
		request, err := clients.NewRequest(clients.Cluster{Objects: objects}, options)
		if err != nil {
			t.Fatal(err)
		}
		for _, pod := range request.GetPods() {
			folded += len(pod.GetCopies())
		}

		ask := func(request *stowagev1.SolveRequest, opts server.CallOptions) []proto.Message {
			plan, err := server.Solve(t.Context(), request, opts)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			request.Options = &stowagev1.Options{Effort: options.GetEffort()}
			consolidation, err := server.Consolidate(t.Context(), &stowagev1.ConsolidateRequest{Input: request}, opts)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			plan.Warnings, consolidation.Plan.Warnings = nil, nil // they name their source
			return []proto.Message{plan, consolidation}
		}
		want := ask(&stowagev1.SolveRequest{Options: options}, server.CallOptions{Sources: []server.Source{{Objects: objects}}})
		for i, got := range ask(request, server.CallOptions{}) {
			if !proto.Equal(want[i], got) {
				t.Fatalf("seed %d, whole (-) and folded (+):\n%s", seed, cmp.Diff(want[i], got, protocmp.Transform()))
			}
		}
	}
	if folded == 0 {
		t.Error("no pod was folded")
	}
}

// age gives pods what differs between the replicas of a live cluster. Some are larger than their
// fellows, so that it matters which is the newest.
func age(objects []runtime.Object, seed uint64) []runtime.Object {
	r := rand.New(rand.NewPCG(seed, 0))
	moment := func() metav1.Time { return metav1.NewTime(time.Unix(1e9+r.Int64N(4), 0)) }
	aged := make([]runtime.Object, len(objects))
	for i, object := range objects {
		aged[i] = object.DeepCopyObject()
		pod, ok := aged[i].(*corev1.Pod)
		if !ok {
			continue
		}
		pod.CreationTimestamp = moment()
		if pod.Spec.NodeName != "" {
			pod.Status.StartTime = new(moment())
		}
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "POD", Value: pod.Name}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{
			Name: fmt.Sprint("kube-api-access-", i), VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{}},
		})
		if r.IntN(4) == 0 {
			pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
				Name: "injected-proxy", Image: "proxy",
				Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"ephemeral-storage": resource.MustParse("1Mi")}},
			})
		}
	}
	return aged
}
