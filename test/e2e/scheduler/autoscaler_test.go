//go:build e2e

package scheduler

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	schedulerv1 "k8s.io/kube-scheduler/config/v1"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/workload"
)

const (
	mostRounds = 8
	// lull outlasts the scheduler's backoff and the extender's wait for its cache.
	lull = 3 * time.Second
)

// An autoscaler solves from a live cluster and launches what the plan says, while kube-scheduler runs.
type autoscaler struct {
	*controlplane.Cluster
	scheduler *controlplane.Scheduler
	stage     *stage
	solve     []string // the command line
	steered   bool

	mu         sync.Mutex
	pending    map[string]bool
	lastChange time.Time
}

// A round is one plan and what the scheduler made of it.
type round struct {
	machines        int
	price           float64
	pending, landed int
}

type rounds []round

func (rs rounds) landedFirst() float64 { return float64(rs[0].landed) / float64(rs[0].pending) }

func (rs rounds) price() (sum float64) {
	for _, r := range rs {
		sum += r.price
	}
	return sum
}

func (rs rounds) String() string {
	return fmt.Sprintf("%.1f%% of %d pods landed in the first round; rounds: %d; first plan %.2f, settled %.2f; %+v",
		100*rs.landedFirst(), rs[0].pending, len(rs), rs[0].price, rs.price(), []round(rs))
}

func newAutoscaler(t *testing.T, cluster *controlplane.Cluster, stowage string, w *workload.Workload, steered bool) *autoscaler {
	t.Cleanup(func() { check(t, cluster.Clear(context.Background())) })
	s, err := readStage(w.Objects)
	check(t, err)
	for _, it := range w.InstanceTypes {
		c := &custom{}
		c.Metadata.Labels, c.Spec.Capacity, c.Spec.Allocatable, c.Spec.VolumeLimits = it.Labels, it.Capacity, it.Allocatable, it.VolumeLimits
		s.instanceTypes[it.Name] = c
	}
	a := &autoscaler{Cluster: cluster, stage: s, steered: steered, pending: map[string]bool{}}

	// The API server has no kind for the catalogue or the provisioners, so they are laid over it.
	dir := t.TempDir()
	check(t, (&workload.Workload{InstanceTypes: w.InstanceTypes, Objects: slices.DeleteFunc(slices.Clone(w.Objects),
		func(o runtime.Object) bool { _, custom := o.(*unstructured.Unstructured); return !custom })}).Write(dir))
	a.solve = []string{stowage, "solve", "--kubeconfig", cluster.Kubeconfig, "-f", dir, "-o", "json"}

	var options controlplane.SchedulerOptions
	if steered {
		_, address := controlplane.Serve(t, stowage, "--kubeconfig", cluster.Kubeconfig)
		options.Extenders = []schedulerv1.Extender{controlplane.Extender(address, true)}
	} else {
		a.solve = append(a.solve, "--unsteered")
	}
	a.load(t)
	a.scheduler = cluster.StartScheduler(t, options)
	return a
}

func (a *autoscaler) load(t *testing.T) {
	// With no node at all, the scheduler would retry every pod for ever and never rest.
	objects := append(a.stage.standing(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "control-plane"}, Spec: corev1.NodeSpec{Unschedulable: true},
	})
	for id, controller := range a.stage.controllers {
		set, ok := controller.(*appsv1.DaemonSet)
		if !ok {
			t.Fatalf("nothing here would create the pods of %s: give them as Pods", id)
		}
		objects = append(objects, set)
	}
	for _, key := range slices.Sorted(maps.Keys(a.stage.waiting)) {
		objects, a.pending[key] = append(objects, a.stage.waiting[key]), true
	}
	if len(a.pending) == 0 {
		t.Fatal("the workload has no pending pod")
	}
	check(t, a.Load(t.Context(), objects...))
	a.OnChange(t.Context(), "pods", &corev1.Pod{}, func(o runtime.Object) {
		a.mu.Lock()
		defer a.mu.Unlock()
		if pod := o.(*corev1.Pod); pod.Spec.NodeName != "" && a.pending[keyOf(pod)] {
			delete(a.pending, keyOf(pod))
			a.lastChange = time.Now()
		}
	})
}

// settle goes round until every pod runs.
func (a *autoscaler) settle(t *testing.T) rounds {
	var done rounds
	for pending := a.awaitRest(t); pending > 0; {
		if len(done) == mostRounds {
			t.Fatalf("%d pods are still pending: %v", pending, done)
		}
		plan := &stowagev1.Plan{}
		check(t, protojson.Unmarshal(output(t, exec.CommandContext(t.Context(), a.solve[0], a.solve[1:]...)), plan))
		a.launch(t, plan)
		left := a.awaitRest(t)
		done = append(done, round{len(plan.GetMachines()), plan.GetSummary().GetPricePerHour(), pending, pending - left})
		pending = left
	}
	if len(done) == 0 {
		t.Fatal("the workload needs no new machine")
	}
	return done
}

// launch creates the DaemonSet pods before the Nodes, as a real node has them before it is ready.
func (a *autoscaler) launch(t *testing.T, plan *stowagev1.Plan) {
	var nodes, daemons []runtime.Object
	for _, m := range plan.GetMachines() {
		if a.stage.nodes[m.GetName()] != nil {
			t.Fatalf("the new machine %s has the name of a node", m.GetName())
		}
		allocatable := corev1.ResourceList{}
		for name, amount := range m.GetAllocatable() {
			allocatable[corev1.ResourceName(name)] = resource.MustParse(amount)
		}
		node := a.stage.launch(engine.Machine{
			Name: m.GetName(), Provisioner: m.GetProvisioner(), InstanceType: m.GetInstanceType(),
			Zone: m.GetZone(), CapacityType: m.GetCapacityType(), Labels: m.GetLabels(), Allocatable: allocatable,
		})
		if a.steered {
			node.Annotations = server.SteeringAnnotations(m)
		}
		nodes, daemons = append(nodes, node), append(daemons, a.stage.daemonPods(node)...)
		if limits := a.stage.csiNodes[node.Name]; limits != nil {
			nodes = append(nodes, limits)
		}
	}
	check(t, a.Load(t.Context(), daemons...))
	check(t, a.Load(t.Context(), nodes...))
}

// awaitRest returns the number of pending pods once the scheduler has nothing left to try.
func (a *autoscaler) awaitRest(t *testing.T) (pending int) {
	lastBusy := time.Now()
	check(t, wait.PollUntilContextTimeout(t.Context(), 250*time.Millisecond, 3*controlplane.Patience, true, func(ctx context.Context) (bool, error) {
		busy, err := a.scheduler.Busy(ctx)
		if busy {
			lastBusy = time.Now()
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		pending = len(a.pending)
		return pending == 0 || time.Since(lastBusy) > lull && time.Since(a.lastChange) > lull, err
	}))
	return pending
}
