package render

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Harms reports whether a change leaves more pods of some workload without a place, or has a rollout that sticks.
func Harms(r *stowagev1.DiffReport) bool {
	return slices.ContainsFunc(r.GetWorkloads(), func(c *stowagev1.Change) bool { return c.GetUnplacedAfter() > c.GetUnplacedBefore() }) ||
		slices.ContainsFunc(r.GetRollouts(), sticks)
}

func sticks(r *stowagev1.Rollout) bool { return r.GetReason() != stowagev1.Reason_REASON_UNSPECIFIED }

// Diff writes what a change does. The totals come last, where a terminal leaves them in view.
func Diff(w io.Writer, r *stowagev1.DiffReport, layout Layout) error {
	p := &page{Layout: layout}
	for _, s := range diffSections(r, Text) {
		p.section(s.title, s.table)
	}
	p.gap()
	for _, sentence := range diffSentences(r) {
		p.linef("%s", sentence)
	}
	return p.writeTo(w)
}

type section struct {
	title string
	*table
}

// diffSections passes all that comes from the input through quote.
func diffSections(r *stowagev1.DiffReport, quote func(string) string) []section {
	changes := func(heading string, list []*stowagev1.Change) section {
		t := newTable(strings.ToUpper(heading), ">PODS BEFORE", ">AFTER", ">HOURLY", ">MONTHLY")
		for _, c := range list {
			t.add(quote(qualified(c.GetNamespace(), c.GetWorkload())), number(c.GetPodsBefore()), number(c.GetPodsAfter()),
				signed(hourly, c.GetDeltaPerHour()), signed(monthly, c.GetDeltaPerHour()))
		}
		if other := r.GetOtherDeltaPerHour(); other != 0 {
			t.add("(other objects)", "", "", signed(hourly, other), signed(monthly, other))
		}
		return section{"Change by " + heading, t}
	}
	lost, gained := newTable(">PODS", "SUCH AS", "WHY"), newTable(">PODS", "SUCH AS")
	for _, c := range r.GetWorkloads() {
		if first := c.GetLost(); len(first) > 0 {
			lost.add(number(c.GetUnplacedAfter()-c.GetUnplacedBefore()), quote(first[0].GetPod()), verdict(first[0].GetReason(), "", quote(first[0].GetMessage())))
		}
		if first := c.GetGained(); len(first) > 0 {
			gained.add(number(c.GetUnplacedBefore()-c.GetUnplacedAfter()), quote(first[0]))
		}
	}
	rollouts := newTable("CONTROLLER", ">UPDATED", ">MACHINES", ">HOURLY", "OUTCOME")
	for _, stuck := range []bool{true, false} {
		for _, ro := range r.GetRollouts() {
			outcome := "ends"
			if sticks(ro) {
				outcome = "sticks, " + verdict(ro.GetReason(), "", quote(ro.GetMessage()))
			} else if ro.GetMessage() != "" {
				outcome += ": " + quote(ro.GetMessage())
			}
			if sticks(ro) == stuck {
				rollouts.add(quote(ro.GetController()), number(ro.GetUpdated())+" of "+number(ro.GetReplicas()),
					number(ro.GetMachines()), hourly(ro.GetPricePerHour()), outcome)
			}
		}
	}
	return []section{
		changes("namespace", r.GetNamespaces()), changes("workload", r.GetWorkloads()),
		{"Pods that lose a place", lost}, {"Pods that gain a place", gained}, {"Rollouts, and the machines that they launch on the way", rollouts},
	}
}

func signed(format func(float64) string, price float64) string {
	if price > 0 {
		return "+" + format(price)
	}
	return format(price)
}

func diffSentences(r *stowagev1.DiffReport) []string {
	before, delta := r.GetBeforePerHour(), r.GetDeltaPerHour()
	sentences := []string{fmt.Sprintf("The cost stays at %s.", hourlyAndMonthly(before))}
	if delta != 0 {
		verb, share := "rises", ""
		if delta < 0 {
			verb = "falls"
		}
		if before > 0 {
			share = fmt.Sprintf(", or %.1f%%", 100*math.Abs(delta)/before)
		}
		sentences[0] = fmt.Sprintf("The cost %s by %s%s: from %s to %s an hour.",
			verb, hourlyAndMonthly(math.Abs(delta)), share, briefHourly(before), briefHourly(r.GetAfterPerHour()))
	}
	lost, stuck := int32(0), 0
	for _, c := range r.GetWorkloads() {
		lost += max(0, c.GetUnplacedAfter()-c.GetUnplacedBefore())
	}
	for _, ro := range r.GetRollouts() {
		if sticks(ro) {
			stuck++
		}
	}
	if lost > 0 {
		sentences = append(sentences, fmt.Sprintf("It leaves %s without a place.", count(lost, "more pod")))
	}
	if stuck > 0 {
		sentences = append(sentences, fmt.Sprintf("Of %s, %s would stick.", count(len(r.GetRollouts()), "rollout"), number(stuck)))
	}
	if r.GetCutShort() {
		sentences = append(sentences, "The time ran out before the searches ended, so these figures may be far off.")
	}
	return sentences
}
