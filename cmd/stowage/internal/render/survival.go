package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Survives reports whether every pod is known to have a place after every failure.
func Survives(r *stowagev1.SurvivalReport) bool {
	return r.GetPodsUnplaced() == 0 && !r.GetCutShort() &&
		!slices.ContainsFunc(r.GetFailures(), func(f *stowagev1.Failure) bool { return f.GetPodsDown() > 0 })
}

// Survival writes one row for each failure, and one more for each further workload that stays down.
func Survival(w io.Writer, r *stowagev1.SurvivalReport, layout Layout) error {
	p := &page{Layout: layout}
	t := newTable("FAILURE", ">PODS LOST", ">STAY DOWN", ">MACHINES", ">HOURLY", "WHAT STAYS DOWN")
	var tried, fatal, nodeRows, unlisted int
	for _, f := range r.GetFailures() {
		name, like := "zone "+f.GetName(), 1
		switch f.GetKind() {
		case stowagev1.FailureKind_FAILURE_KIND_SPOT:
			name = "spot capacity"
		case stowagev1.FailureKind_FAILURE_KIND_NODE:
			name, like, nodeRows = "node "+f.GetName(), int(f.GetNodes()), nodeRows+1
			if like > 1 {
				name += fmt.Sprintf(" (or %s like it)", number(like-1))
			}
		default:
		}
		if tried += like; f.GetPodsDown() > 0 {
			fatal += like
		}
		if !p.Wide && nodeRows > glanceRows {
			unlisted += like
			continue
		}
		down := each(f.GetDown(), func(d *stowagev1.DownWorkload) string {
			return fmt.Sprintf("%s x%s, %s", qualified(d.GetNamespace(), d.GetName()), number(d.GetPods()), verdict(d.GetReason(), "", d.GetMessage()))
		})
		if rest := len(down) - glanceNames; !p.Wide && rest > 1 {
			down = append(down[:glanceNames], "and "+count(rest, "more workload"))
		}
		t.add(name, number(f.GetPodsLost()), number(f.GetPodsDown()), number(f.GetMachines()), hourly(f.GetPricePerHour()), cmp.Or(append(down, "-")...))
		for _, further := range down[min(1, len(down)):] {
			t.add("", "", "", "", "", further)
		}
	}
	p.wholeSection("Failures, and the machines that the recovery launches", t)
	if unlisted > 0 {
		p.linef("... and %s, none worse than the last; -o wide lists them.", count(unlisted, "more node"))
	}
	switch p.gap(); {
	case fatal > 0:
		p.linef("Pods stay down after %s of %s.", number(fatal), count(tried, "failure"))
	case tried > 0:
		p.linef("Every pod that is lost gets a new place, after each of %s.", count(tried, "failure"))
	default:
		p.linef("No failure was tried.")
	}
	if unplaced := r.GetPodsUnplaced(); unplaced > 0 {
		p.linef("Before anything fails there is no place for %s; solve says why.", count(unplaced, "pod"))
	}
	if r.GetCutShort() {
		p.linef("The time ran out, so failures may be missing.")
	}
	return p.writeTo(w)
}
