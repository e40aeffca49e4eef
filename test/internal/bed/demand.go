//go:build e2e

package bed

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// A Demand is a set of services, each run as a ReplicaSet.
type Demand struct {
	Services  []workload.Service
	Namespace string

	bed  *Bed
	pods int
}

// NewDemand returns the services of a generated workload, with no replicas yet.
func (b *Bed) NewDemand(t testing.TB, namespace, name string, seed uint64) *Demand {
	t.Helper()
	w, err := workload.Generate(name, seed)
	check(t, err)
	_, err = b.Client.CoreV1().Namespaces().Apply(t.Context(), coreapply.Namespace(namespace), asBed)
	check(t, err)
	services, _ := w.Services(rand.New(rand.NewPCG(seed, 1)))
	return &Demand{Services: services, Namespace: namespace, bed: b}
}

var asBed = metav1.ApplyOptions{FieldManager: "bed"}

// Mean is for Scale.
func Mean(s workload.Service) int { return s.Mean }

// Scale sets each service's replicas, and returns their sum.
func (d *Demand) Scale(t testing.TB, replicas func(workload.Service) int) int {
	t.Helper()
	d.pods = 0
	for _, s := range d.Services {
		set := &appsv1.ReplicaSet{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
			ObjectMeta: metav1.ObjectMeta{Name: s.Name},
			Spec: appsv1.ReplicaSetSpec{
				Replicas: new(int32(replicas(s))),
				Selector: &metav1.LabelSelector{MatchLabels: s.Model.Labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: s.Model.Labels}, Spec: s.Model.Spec},
			},
		}
		text, err := json.Marshal(set)
		check(t, err)
		_, err = d.bed.Client.AppsV1().ReplicaSets(d.Namespace).Patch(t.Context(), s.Name, types.ApplyPatchType, text, asBed.ToPatchOptions())
		check(t, err)
		d.pods += int(*set.Spec.Replicas)
	}
	return d.pods
}

// Met says how the pods differ from the demand, unless all of them run.
func (d *Demand) Met() error {
	all, running, example := 0, 0, ""
	for _, pod := range d.bed.Pods() {
		if pod.Namespace == d.Namespace {
			all++
			if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				running++
			} else {
				example = fmt.Sprintf("; %s has node %q, gates %v and conditions %v", pod.Name, pod.Spec.NodeName, pod.Spec.SchedulingGates, pod.Status.Conditions)
			}
		}
	}
	if all != d.pods || running != d.pods {
		return fmt.Errorf("%s wants %d pods and has %d, of which %d run%s", d.Namespace, d.pods, all, running, example)
	}
	return nil
}

// Settle waits until every pod runs and nothing has changed for a while. If the pods run and the
// nodes are still changing at the limit, it gives up and says so.
func (d *Demand) Settle(t testing.TB, quiet, limit time.Duration) (settled bool) {
	t.Helper()
	began := time.Now()
	Await(t, limit+controlplane.Patience, func() error {
		if err := d.Met(); err != nil {
			return err
		}
		// Between a replacement's arrival and its predecessor's end, both would be priced.
		if slices.ContainsFunc(d.bed.Nodes(), Going) {
			return errors.New("a node is going")
		}
		if settled = min(d.bed.Quiet(), time.Since(began)) >= quiet; !settled && time.Since(began) < limit {
			return errors.New("the nodes are changing")
		}
		return nil
	})
	return settled
}
