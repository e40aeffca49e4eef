package control

import (
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAPauseIsToldFromAUsersBudget(t *testing.T) {
	leapDay := time.Date(2028, 2, 29, 23, 59, 0, 0, time.UTC)
	lookalike := pauseFrom(leapDay)
	lookalike["duration"] = "10m"
	own := []any{fields{"nodes": "10%"}, fields{"nodes": "0", "schedule": "@daily", "duration": "11m"}, lookalike}
	stored := newPool("general", "true", append(slices.Clone(own), pauseFrom(leapDay))...)

	w := &newView("stowage").world
	w.pools["general"] = stored
	w.unpause()
	if got, pauses := budgetsOf(w.pools["general"]); !reflect.DeepEqual(got, own) || len(pauses) > 0 {
		t.Errorf("a plan sees the budgets %v and the pauses %v", got, pauses)
	}
	if _, pauses := budgetsOf(stored); len(pauses) != 1 {
		t.Errorf("the watch's own object has %d pauses", len(pauses))
	}
}

func TestOnlyPoolsThatKarpenterLeavesAloneAreConsolidated(t *testing.T) {
	w := &newView("stowage").world
	w.now = time.Date(2027, 1, 1, 1, 2, 0, 0, time.FixedZone("east", 3600))
	paused := func(name, label string, ago time.Duration) {
		w.pools[name] = newPool(name, label, pauseFrom(w.now.Add(-ago)))
	}
	paused("fresh", "true", 0)
	paused("since-last-year", "true", 9*time.Minute)
	paused("about-to-lapse", "true", 10*time.Minute)
	paused("taken-back", "", 0)
	paused("drifting", "true", 0)
	w.pools["not-yet-paused"] = newPool("not-yet-paused", "true")
	w.nodes["old"] = &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{poolLabel: "drifting"}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: disruptedTaint}}},
	}
	if got := w.consolidable(); !slices.Equal(got, []string{"fresh", "since-last-year"}) {
		t.Errorf("got %v", got)
	}
}
