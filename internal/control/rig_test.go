package control

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/cluster"
)

// A rig has a leader on a clock of its own, a mock API server, and one node of 4 CPUs.
type rig struct {
	*leader
	t   *testing.T
	now time.Time

	mu      sync.Mutex
	forbid  func(r *http.Request) bool
	claims  int
	created []*corev1.Pod
	deleted string
	lifted  map[string]bool
	events  map[string]string // the latest reason, by object
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: time.Now(), forbid: func(*http.Request) bool { return false }, lifted: map[string]bool{}, events: map[string]string{}}
	api := httptest.NewServer(r)
	t.Cleanup(api.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	text := fmt.Sprintf("{current-context: c, clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}]}", api.URL)
	if err := os.WriteFile(kubeconfig, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	client, err := cluster.New(cluster.Options{Kubeconfig: kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	config := DefaultConfig()
	config.Cluster, config.Solver, config.Options, config.Log = client, byName{}, &stowagev1.Options{}, zap.NewNop()
	r.leader = newLeader(&controller{Config: config, view: newView("stowage"), metrics: newMetrics()}, func(o *corev1.ObjectReference, _, reason, _ string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events[o.Name] = reason
	})
	t.Cleanup(r.queue.ShutDown)
	room := corev1.ResourceList{"cpu": resource.MustParse("4"), "pods": resource.MustParse("110")}
	r.view.put(&corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{controlLabel: "true"}},
	}, true)
	r.view.put(&corev1.Node{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: map[string]string{corev1.LabelHostname: "n1"}},
		Status: corev1.NodeStatus{Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}, true)
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	body, _ := io.ReadAll(request.Body)
	switch {
	case r.forbid(request):
		w.WriteHeader(http.StatusForbidden)
	case request.URL.Path == "/api/v1/pods":
		list := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
		for _, pod := range r.view.snapshot().pods {
			list.Items = append(list.Items, *pod)
		}
		_ = json.NewEncoder(w).Encode(list)
	case request.Method == http.MethodGet:
		w.WriteHeader(http.StatusNotFound)
	case request.URL.Path == "/api/v1/namespaces/stowage/pods":
		r.created = append(r.created, &corev1.Pod{})
		_ = json.Unmarshal(body, r.created[len(r.created)-1])
		_, _ = w.Write(body)
	case request.Method == http.MethodDelete:
		r.deleted = path.Base(request.URL.Path)
	case request.Method == http.MethodPatch:
		r.lifted[path.Base(request.URL.Path)] = true
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Pod"}`)
	default:
		if strings.HasSuffix(request.URL.Path, "/nodeclaims") {
			r.claims++
		}
		_, _ = w.Write(body)
	}
}

// add makes a held pod, with its name as its label "app".
func (r *rig) add(name string, changes ...func(*corev1.Pod)) {
	pod := &corev1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(r.now), Labels: map[string]string{"app": name},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}, SchedulingGates: []corev1.PodSchedulingGate{{Name: gateName}}},
	}
	for _, change := range changes {
		change(pod)
	}
	r.view.put(pod, true)
}

func bound(pod *corev1.Pod) { pod.Spec.NodeName, pod.Spec.SchedulingGates = "n1", nil }

// pass runs a round every half second, and binds each pod whose gate is lifted. With traffic, a pod that has room comes before each round.
func (r *rig) pass(d time.Duration, traffic bool) {
	r.t.Helper()
	for end := r.now.Add(d); r.now.Before(end); r.now = r.now.Add(500 * time.Millisecond) {
		if traffic {
			r.add(fmt.Sprint("other-", r.now.UnixMilli()))
		}
		w := r.view.snapshot()
		w.now = r.now
		if err := r.round(r.t.Context(), w); err != nil {
			r.t.Fatal(err)
		}
		for _, pod := range w.pods {
			if r.lifted[pod.Name] && held(pod) {
				pod = pod.DeepCopy()
				bound(pod)
				r.view.put(pod, true)
			}
		}
	}
}

// byName plans a machine for each pod whose name begins with "big", one of a node group for the pod "grouped", and sends the others to n1, whatever their rules.
type byName struct{ Solver }

func (byName) Solve(_ context.Context, _ *stowagev1.SolveRequest, objects []runtime.Object) (*stowagev1.Plan, error) {
	template := &stowagev1.NodeClaimTemplate{NodeClassGroup: "example.com", NodeClassKind: "NodeClass", NodeClassName: "default"}
	plan := &stowagev1.Plan{Provisioners: []*stowagev1.Provisioner{{Name: "general", NodeClaimTemplate: template}}}
	for _, o := range objects {
		switch pod, is := o.(*corev1.Pod); {
		case !is || pod.Spec.NodeName != "":
		case pod.Name == "grouped":
			plan.Provisioners = append(plan.Provisioners, &stowagev1.Provisioner{Name: "main", Labels: map[string]string{"pool": "main"}})
			plan.Groups = []*stowagev1.GroupResize{{Name: "main"}}
			plan.Machines = append(plan.Machines, &stowagev1.Machine{Provisioner: "main", Pods: []string{keyOf(pod)}})
		case strings.HasPrefix(pod.Name, "big"):
			plan.Machines = append(plan.Machines, &stowagev1.Machine{
				Provisioner: "general", InstanceType: "large", CapacityType: "on-demand", PricePerHour: 1, Pods: []string{keyOf(pod)},
			})
		default:
			plan.Nominations = append(plan.Nominations, &stowagev1.Nomination{Node: "n1", Pods: []string{keyOf(pod)}})
		}
	}
	return plan, nil
}
