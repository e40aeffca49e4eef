package extender

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
)

// A rig is an Extender that knows the nodes a1, a2, b1, b2, c1 and c2, in the zones a, b and c. It
// calls with kube-scheduler's own types.
type rig struct {
	*Extender
	t         *testing.T
	namesOnly bool
	now       time.Time
	events    []string
}

var everyNode = []string{"a1", "a2", "b1", "b2", "c1", "c2"}

func newRig(t *testing.T, opts Options) *rig {
	r := &rig{t: t, now: time.Now()}
	opts.Now = func() time.Time { return r.now }
	opts.Warn = func(_ *corev1.Pod, reason, _ string) { r.events = append(r.events, reason) }
	r.Extender = New(opts)
	for _, name := range everyNode {
		r.set(node(name))
	}
	return r
}

func (r *rig) set(objects ...any) {
	for _, object := range objects {
		r.Set(Reduce(object))
	}
}

func node(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1]},
	}}
}

func plainPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "db", Name: name, UID: types.UID("uid-" + name), Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}},
	}
}

func member(component string, ordinal int, node string) *corev1.Pod {
	pod := plainPod(fmt.Sprintf("basic-%s-%d", component, ordinal))
	pod.GenerateName, pod.Spec.NodeName = "basic-"+component+"-", node
	pod.Labels = map[string]string{
		"app.kubernetes.io/name": "tidb-cluster", "app.kubernetes.io/managed-by": "tidb-operator",
		"app.kubernetes.io/instance": "basic", "app.kubernetes.io/component": component,
	}
	return pod
}

// tidbCluster counts by zone, and last ran basic-tidb-0 on b2.
func tidbCluster(replicas int64) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "pingcap.com/v1alpha1", "kind": "TidbCluster",
		"metadata": map[string]any{
			"namespace": "db", "name": "basic", "annotations": map[string]any{"pingcap.com/ha-topology-key": corev1.LabelTopologyZone},
		},
		"spec":   map[string]any{"pd": map[string]any{"replicas": replicas}, "tikv": map[string]any{"replicas": replicas}},
		"status": map[string]any{"tidb": map[string]any{"members": map[string]any{"basic-tidb-0": map[string]any{"node": "b2"}}}},
	}}
}

func post(handler http.HandlerFunc, body []byte) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler(w, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body)))
	return w
}

func (r *rig) call(handler http.HandlerFunc, args, result any) {
	r.t.Helper()
	body, err := json.Marshal(args)
	if err != nil {
		r.t.Fatal(err)
	}
	w := post(handler, body)
	if err := json.Unmarshal(w.Body.Bytes(), result); w.Code != http.StatusOK || err != nil {
		r.t.Fatalf("status %d: %s", w.Code, w.Body)
	}
}

func (r *rig) args(pod *corev1.Pod, candidates []string) extenderv1.ExtenderArgs {
	if r.namesOnly {
		return extenderv1.ExtenderArgs{Pod: pod, NodeNames: &candidates}
	}
	list := &corev1.NodeList{}
	for _, name := range candidates {
		n := r.state.nodes[name]
		if n == nil {
			n = node(name)
		}
		list.Items = append(list.Items, *n)
	}
	return extenderv1.ExtenderArgs{Pod: pod, Nodes: list}
}

// expect filters, and returns the reasons, which it holds to be given for just the other candidates.
func (r *rig) expect(pod *corev1.Pod, candidates []string, want ...string) map[string]string {
	r.t.Helper()
	var result extenderv1.ExtenderFilterResult
	r.call(r.Filter, r.args(pod, candidates), &result)
	if result.Error != "" || r.namesOnly != (result.NodeNames != nil) || r.namesOnly != (result.Nodes == nil) {
		r.t.Fatalf("%s: the reply is an error, or not in the request's form: %+v", pod.Name, result)
	}
	var got []string
	if r.namesOnly {
		got = *result.NodeNames
	} else {
		for _, n := range result.Nodes.Items {
			got = append(got, n.Name)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s: accepted %v, want %v; reasons %v", pod.Name, got, want, result.FailedAndUnresolvableNodes)
	}
	for _, name := range candidates {
		if why := result.FailedAndUnresolvableNodes[name]; (why == "") != slices.Contains(got, name) {
			r.t.Errorf("%s: accepted %v, and the reason for %s is %q", pod.Name, got, name, why)
		}
	}
	return result.FailedAndUnresolvableNodes
}

func inBothModes(t *testing.T, name string, opts Options, test func(*rig)) {
	for _, namesOnly := range []bool{false, true} {
		t.Run(fmt.Sprintf("%s/namesOnly=%t", name, namesOnly), func(t *testing.T) {
			r := newRig(t, opts)
			r.namesOnly = namesOnly
			test(r)
		})
	}
}
