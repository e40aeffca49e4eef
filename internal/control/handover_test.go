package control

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func newPool(name, label string, budgets ...any) *unstructured.Unstructured {
	pool := &unstructured.Unstructured{Object: fields{"spec": fields{"disruption": fields{"budgets": budgets}}}}
	pool.SetName(name)
	pool.SetLabels(map[string]string{controlLabel: label})
	return pool
}

func TestWhichPodsAreHeld(t *testing.T) {
	w := &newView("stowage").world
	for name, label := range map[string]string{"plain": "", "handed": "true", "out": "false", "kube-system": "true", "own": "true"} {
		w.namespaces[name] = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{controlLabel: label}}}
	}
	holds := func(namespace string, change func(*corev1.Pod)) bool {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}}
		change(pod)
		return w.mayHold(pod, "own")
	}
	asItIs := func(*corev1.Pod) {}

	w.pools["kept"] = newPool("kept", "")
	if !holds("handed", asItIs) || holds("plain", asItIs) {
		t.Error("with no pool handed over, want only the namespace's pods held")
	}
	w.pools["handed"] = newPool("handed", "true")
	if !holds("plain", func(p *corev1.Pod) { p.Spec.SchedulerName = corev1.DefaultSchedulerName }) {
		t.Error("with a pool handed over, want any namespace's pods held")
	}
	for _, namespace := range []string{"out", "kube-system", "own", "not-yet-seen"} {
		if holds(namespace, asItIs) {
			t.Errorf("a pod in %s is held", namespace)
		}
	}
	for name, change := range map[string]func(*corev1.Pod){
		"opted out": func(p *corev1.Pod) { p.Labels = map[string]string{controlLabel: "false"} },
		"of a DaemonSet": func(p *corev1.Pod) {
			p.OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
		},
		"critical":        func(p *corev1.Pod) { p.Spec.Priority = new(int32(systemPriority)) },
		"bound":           func(p *corev1.Pod) { p.Spec.NodeName = "a" },
		"gated":           func(p *corev1.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "queue"}} },
		"other scheduler": func(p *corev1.Pod) { p.Spec.SchedulerName = "volcano" },
	} {
		if holds("handed", change) {
			t.Errorf("%s: the pod is held", name)
		}
	}
}

func TestTheWebhookRefusesNoPod(t *testing.T) {
	hook := webhook(func(pod *corev1.Pod) bool { return pod.Namespace == "handed" })
	post := func(body string) *httptest.ResponseRecorder {
		reply := httptest.NewRecorder()
		hook.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body)))
		return reply
	}
	for request, gated := range map[string]bool{
		`"operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "handed", "object": {}`:          true,
		`"operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "other", "object": {}`:           false,
		`"operation": "UPDATE", "kind": {"kind": "Pod"}, "namespace": "handed", "object": {}`:          false,
		`"operation": "CREATE", "kind": {"kind": "Job"}, "namespace": "handed", "object": {}`:          false,
		`"operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "handed", "object": {"spec": 1}`: false,
	} {
		var review admissionv1.AdmissionReview
		check(t, json.Unmarshal(post(`{"request": {"uid": "u", `+request+`}}`).Body.Bytes(), &review))
		if r := review.Response; !r.Allowed || r.UID != "u" || bytes.Contains(r.Patch, []byte(gateName)) != gated {
			t.Errorf("%s: got %+v", request, r)
		}
	}
	for _, body := range []string{"", "{}", "not JSON", `{"request": {"uid": "` + strings.Repeat("u", maxReview) + `"}}`} {
		if got := post(body).Code; got != http.StatusBadRequest {
			t.Errorf("%.20q: status %d", body, got)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
