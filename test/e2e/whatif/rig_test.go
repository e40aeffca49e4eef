//go:build e2e

// Package whatif holds the answers on outages and rollouts to what a real scheduler and controller manager do.
//
// The cases share one control plane and run side by side, each with a namespace and nodes of its own.
package whatif

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server"
	"github.com/stowage-project/stowage/test/internal/controlplane"
)

const (
	caseLabel = "example.com/case"
	// quiet is how long no pod must have changed for the controllers and the scheduler to be taken as done.
	quiet = 5 * time.Second
)

type rig struct {
	*controlplane.Cluster
	scheduler *controlplane.Scheduler
	changed   atomic.Int64 // when a pod last did
}

func start(t *testing.T) *rig {
	r := &rig{Cluster: controlplane.Start(t, "ResourceQuota")}
	r.StartControllers(t, "statefulset", "resourcequota")
	r.scheduler = r.StartScheduler(t, controlplane.SchedulerOptions{})
	var kubelets errgroup.Group
	kubelets.SetLimit(8)
	r.OnChange(t.Context(), "pods", &corev1.Pod{}, func(o runtime.Object) {
		r.changed.Store(time.Now().UnixNano())
		// It fails only for a pod that is gone, or that the watch will show again.
		kubelets.Go(func() error { return r.PlayKubelet(t.Context(), o.(*corev1.Pod)) })
	})
	return r
}

// settle waits until nothing more happens. If that is not what was foreseen, it waits on for a controller that may be backing off.
func (r *rig) settle(t *testing.T, foreseen func() bool) {
	t.Helper()
	r.changed.Store(time.Now().UnixNano())
	check(t, wait.PollUntilContextCancel(t.Context(), 500*time.Millisecond, false, func(ctx context.Context) (bool, error) {
		still := time.Since(time.Unix(0, r.changed.Load()))
		if still < quiet {
			return false, nil
		}
		busy, err := r.scheduler.Busy(ctx)
		return !busy && (still > controlplane.Patience || foreseen()), err
	}))
}

// read returns the objects of each case, as a live read gives them.
func (r *rig) read(t *testing.T) map[string][]runtime.Object {
	t.Helper()
	objects, err := server.ReadCluster(t.Context(), server.ClusterOptions{Kubeconfig: r.Kubeconfig})
	check(t, err)
	byCase := map[string][]runtime.Object{}
	for _, o := range objects {
		meta := o.(metav1.Object)
		name := meta.GetNamespace() + meta.GetLabels()[caseLabel]
		byCase[name] = append(byCase[name], o)
	}
	return byCase
}

func inputOf(objects []runtime.Object) *engine.Input {
	in := engine.NewInput(engine.InputOptions{})
	in.AddObjects(engine.Source{Name: "cluster"}, objects...)
	return in
}

// A draw makes the objects of one case.
type draw struct {
	*rand.Rand
	name string
}

func newDraw(seed int) draw {
	return draw{rand.New(rand.NewPCG(uint64(seed), 14)), fmt.Sprintf("case-%d", seed)}
}

func pick[T any](d draw, from ...T) T { return from[d.IntN(len(from))] }

func (d draw) oneIn(n int) bool { return d.IntN(n) == 0 }

var zones = []string{"a", "b", "c"}

func (d draw) nodes(count int) (nodes []runtime.Object) {
	spanned := pick(d, 2, 3, 3)
	for i := range count {
		name := fmt.Sprintf("%s-node-%d", d.name, i)
		room := corev1.ResourceList{"cpu": resource.MustParse("64"), "memory": gibibytes(pick(d, 4, 6, 8)), "pods": resource.MustParse("110")}
		nodes = append(nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
				caseLabel: d.name, corev1.LabelHostname: name, corev1.LabelTopologyZone: d.name + "-" + zones[i%spanned],
				"karpenter.sh/capacity-type": pick(d, "on-demand", "spot"),
			}},
			Status: corev1.NodeStatus{Capacity: room, Allocatable: room},
		})
	}
	return nodes
}

func gibibytes(n int) resource.Quantity {
	return *resource.NewQuantity(int64(n)<<30, resource.BinarySI)
}

func selectorOf(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// template returns a pod with one of the rules that an outage or a rollout can run into.
func (d draw) template(app string, port int32, memory int) corev1.PodTemplateSpec {
	spec := corev1.PodSpec{
		NodeSelector: map[string]string{caseLabel: d.name},
		Containers: []corev1.Container{{Name: "app", Image: "app:1", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": gibibytes(memory)},
		}}},
	}
	key := pick(d, corev1.LabelHostname, corev1.LabelTopologyZone)
	switch d.IntN(6) {
	case 0, 1:
		spread := corev1.TopologySpreadConstraint{
			TopologyKey: key, MaxSkew: pick[int32](d, 1, 1, 2, 3), WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selectorOf(app),
			NodeTaintsPolicy: new(pick(d, corev1.NodeInclusionPolicyIgnore, corev1.NodeInclusionPolicyHonor)),
		}
		if d.oneIn(4) {
			spread.MinDomains = new(int32(3))
		}
		if d.oneIn(3) {
			spread.MatchLabelKeys = []string{"pod-template-hash"}
		}
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, spread)
	case 2:
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selectorOf(app)}},
		}}
	case 3:
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: port, HostPort: port, Protocol: corev1.ProtocolTCP}}
	case 4:
		spec.NodeSelector["karpenter.sh/capacity-type"] = pick(d, "on-demand", "spot")
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selectorOf(app).MatchLabels}, Spec: spec}
}

func (r *rig) pods(t *testing.T) []corev1.Pod {
	list, err := r.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})
	check(t, err)
	return slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
