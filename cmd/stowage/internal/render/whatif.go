package render

import (
	"io"
	"maps"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// Capacity writes how many more replicas fit, and what stops the next.
func Capacity(w io.Writer, report *stowagev1.CapacityReport, layout Layout) error {
	p := &page{Layout: layout}
	t := newTable("WHERE", ">REPLICAS", ">HOURLY", "WHAT STOPS THE NEXT")
	add := func(where string, fit *stowagev1.Fit) {
		replicas := number(fit.GetReplicas())
		if fit.GetReason() == stowagev1.Reason_REASON_UNSPECIFIED {
			replicas += "+"
		}
		t.add(where, replicas, hourly(fit.GetPricePerHour()), verdict(fit.GetReason(), "", fit.GetMessage()))
	}
	add("on existing nodes", report.GetOnExistingNodes())
	add("with new machines", report.GetWithinLimits())
	p.section("Room for more replicas of "+report.GetWorkload(), t)
	if report.GetCutShort() {
		p.gap()
		p.linef("The time ran out before the count ended, so more may fit.")
	}
	return p.writeTo(w)
}

// Explanation writes what each provisioner and group of nodes says to a pod.
func Explanation(w io.Writer, e *stowagev1.Explanation, layout Layout) error {
	p := &page{Layout: layout}
	requests := each(slices.Sorted(maps.Keys(e.GetRequests())), func(name string) string { return name + " " + e.GetRequests()[name] })
	if len(requests) == 0 {
		requests = []string{"nothing"}
	}
	p.linef("%s requests %s.", e.GetPod(), strings.Join(requests, ", "))

	provisioners := newTable("NAME", "VERDICT")
	for _, v := range e.GetProvisioners() {
		provisioners.add(v.GetProvisioner(), verdict(v.GetReason(), "yes: ", v.GetMessage()))
	}
	p.section("Provisioners, were it the first pod to be placed", provisioners)

	nodes := newTable(">NODES", "SUCH AS", "VERDICT")
	for _, v := range e.GetNodes() {
		names := v.GetNodes()
		nodes.add(number(v.GetCount()), strings.Join(names[:min(1, len(names))], ""), verdict(v.GetReason(), "yes: ", v.GetMessage()))
		for i := 1; p.Wide && i < len(names); i++ {
			nodes.add("", names[i], "")
		}
	}
	p.section("Existing nodes, were it the first pod to be placed", nodes)

	p.gap()
	p.linef("In the whole plan: %s", verdict(e.GetReason(), "", e.GetMessage()))
	return p.writeTo(w)
}

// verdict puts a refusal's reason, or else the word for acceptance, before a message.
func verdict(reason stowagev1.Reason, accepted, message string) string {
	if reason == stowagev1.Reason_REASON_UNSPECIFIED {
		return strings.TrimSuffix(accepted+message, ": ")
	}
	return enumWords(reason) + ": " + message
}
