package control

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func termFor(app string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}}
}

func beside(app string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: termFor(app)}}
	}
}

func awayFrom(app string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: termFor(app)}}
	}
}

func oneCPU(pod *corev1.Pod) {
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("1")}
}

func TestPodsThatHaveRoomKeepNoBatchOpen(t *testing.T) {
	r := newRig(t)
	r.add("big")
	if r.pass(1500*time.Millisecond, true); r.claims != 1 {
		t.Errorf("%d claims after --batch-idle, want 1", r.claims)
	}
}

func TestRefusedClaimLeavesItsPodsToKarpenter(t *testing.T) {
	r := newRig(t)
	r.forbid = func(request *http.Request) bool { return strings.HasSuffix(request.URL.Path, "/nodeclaims") }
	r.add("big")
	if r.pass(2*time.Second, false); !r.lifted["big"] || r.events["big"] != "LeftToAutoscaler" || r.behind {
		t.Errorf("lifted: %t, event %q, behind: %t", r.lifted["big"], r.events["big"], r.behind)
	}
}

func TestKarpentersClaimThatNeverRegistersIsDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		handedOver, node string
		age              time.Duration
		want             string
	}{
		"overdue":         {"true", "", time.Hour, "theirs"},
		"still starting":  {"true", "", time.Minute, ""},
		"registered":      {"true", "n2", time.Hour, ""},
		"not handed over": {"", "", time.Hour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.search.next = r.now.Add(time.Hour)
			for _, o := range []fields{
				{"kind": "NodePool", "metadata": fields{"name": "general", "labels": fields{controlLabel: c.handedOver}}},
				{"kind": "NodeClaim", "status": fields{"nodeName": c.node}, "metadata": fields{
					"name": "theirs", "labels": fields{poolLabel: "general"}, "creationTimestamp": r.now.Add(-c.age).UTC().Format(time.RFC3339),
				}},
			} {
				o["apiVersion"] = "karpenter.sh/v1"
				r.view.put(&unstructured.Unstructured{Object: o}, true)
			}
			if r.pass(time.Second, false); r.deleted != c.want {
				t.Errorf("deleted %q, want %q", r.deleted, c.want)
			}
		})
	}
}

func TestSeatThatDoesNotHoldIsPlannedAgain(t *testing.T) {
	for name, rules := range map[string]struct{ arriving, running func(*corev1.Pod) }{
		"affinity":                  {beside("missing"), oneCPU},
		"its own anti-affinity":     {awayFrom("db"), oneCPU},
		"the other's anti-affinity": {oneCPU, awayFrom("web")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.add("db", bound, rules.running)
			r.add("web", rules.arriving)
			if r.pass(5*time.Second, true); r.lifted["web"] || r.events["web"] != "PlannedAgain" {
				t.Errorf("lifted: %t, event %q", r.lifted["web"], r.events["web"])
			}
		})
	}
}

func TestSeatWaitsForThePodsThatItCountsOn(t *testing.T) {
	r := newRig(t)
	r.BatchIdle, r.BatchMax = time.Minute, time.Minute
	r.add("big")
	r.add("cache", beside("big"))
	r.add("web", beside("cache"))
	if r.pass(10*time.Second, false); len(r.events) > 0 || len(r.lifted) > 0 || len(r.Seats) != 2 {
		t.Errorf("events %v, lifted %v, %d seats", r.events, r.lifted, len(r.Seats))
	}
}

func TestOnlyTheExcessLosesItsSeat(t *testing.T) {
	r := newRig(t)
	r.add("intruder", bound, oneCPU)
	for _, name := range []string{"a", "b", "c", "d"} {
		r.add(name, oneCPU)
	}
	if r.pass(time.Second, false); !r.lifted["a"] || !r.lifted["b"] || !r.lifted["c"] || r.lifted["d"] {
		t.Errorf("lifted %v, want a, b and c", r.lifted)
	}
}

func TestOneStuckGateFailsNoRound(t *testing.T) {
	r := newRig(t)
	r.forbid = func(request *http.Request) bool { return strings.Contains(request.URL.Path, "/pods/guarded") }
	r.add("guarded")
	r.add("web")
	if r.pass(5*time.Second, false); !r.lifted["web"] || r.events["guarded"] != "GateStuck" {
		t.Fatalf("lifted %v, events %v", r.lifted, r.events)
	}
	r.forbid = func(*http.Request) bool { return false }
	if r.pass(2*stuckRetry, false); !r.lifted["guarded"] {
		t.Error("it was not tried again")
	}
}

func TestManyStuckGatesFailTheRound(t *testing.T) {
	r := newRig(t)
	r.forbid = func(request *http.Request) bool { return request.Method == http.MethodPatch }
	for i := range maxStuck {
		r.add(fmt.Sprint("web-", i))
	}
	r.pass(500*time.Millisecond, false)
	if err := r.round(t.Context(), r.view.snapshot()); !refused(err) {
		t.Errorf("got %v, want the refusal", err)
	}
}

func TestAPlaceholderStandsForAGroupsMachine(t *testing.T) {
	r := newRig(t)
	node := func(name string) {
		joined := r.view.snapshot().nodes["n1"].DeepCopy()
		joined.Name, joined.Labels = name, map[string]string{corev1.LabelHostname: name, "pool": "main"}
		r.view.put(joined, true)
	}
	node("old")
	r.add("grouped")
	r.pass(1500*time.Millisecond, false)
	if len(r.created) != 1 || r.claims != 0 {
		t.Fatalf("%d placeholders and %d claims", len(r.created), r.claims)
	}
	placeholder := r.created[0]
	r.view.put(placeholder, true)
	node("new")
	if w := r.view.snapshot(); awaits(placeholder, w.nodes["old"]) || awaits(placeholder, w.nodes["n1"]) || !awaits(placeholder, w.nodes["new"]) {
		t.Errorf("it does not ask for a new node of its group: %v", placeholder.Spec)
	}
	if r.pass(time.Second, false); r.lifted["grouped"] {
		t.Fatal("the pod went before its placeholder was bound")
	}
	placeholder = placeholder.DeepCopy()
	placeholder.Spec.NodeName = "new"
	r.view.put(placeholder, true)
	r.pass(500*time.Millisecond, false)
	if !r.lifted["grouped"] || r.Seats["shop/grouped"].Host != "new" {
		t.Errorf("lifted %v, seat %v", r.lifted, r.Seats["shop/grouped"])
	}
	if r.pass(500*time.Millisecond, false); r.deleted != placeholder.Name {
		t.Errorf("deleted %q", r.deleted)
	}
}
