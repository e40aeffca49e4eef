package disruption

import (
	"cmp"
	"time"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

const (
	doNotDisrupt     = "karpenter.sh/do-not-disrupt"
	doNotEvict       = "karpenter.sh/do-not-evict"
	doNotConsolidate = "karpenter.sh/do-not-consolidate"

	safeToEvict       = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

const noTime = "the time is not known, so state it with --now"

// pin says why consolidation may not even try a node.
func (r *reader) pin(h *hosts.Host, among map[string]bool) model.Pin {
	site := &r.index.Problem.Sites[h.Site]
	switch {
	case among != nil && !among[h.Name]:
		return model.KeepCapReached.Because("it is not among those that may go")
	case h.Starting:
		return model.KeepInTransition.Because("it is still starting")
	case site.Pool == model.None:
		return model.KeepUnmanaged.Because("no provisioner of the input owns it")
	case site.Price == model.None:
		return model.KeepPriceUnknown.Because("its instance type, zone and capacity type name no offering of the catalogue")
	case h.Annotations[doNotDisrupt] == "true", h.Annotations[doNotConsolidate] == "true", h.Annotations[scaleDownDisabled] == "true":
		return model.KeepDoNotDisrupt.Because("it is marked not to be disrupted")
	}
	busy := false
	for _, p := range r.pods.Running[h.Site] {
		busy = busy || p.Mover != model.None
		pin := r.pinFor(p)
		if pin.Reason == model.KeepNot && p.Mover != model.None && r.index.Pools[site.Pool].Group != nil {
			pin = r.autoscalerPin(p)
		}
		if pin.Reason != model.KeepNot {
			return pin
		}
	}
	switch pool := r.index.Pools[site.Pool]; {
	case pool.Static:
		return model.KeepPoolBudget.Because("provisioner %s keeps a fixed number of nodes", pool.Name)
	case pool.Consolidation == manifest.ConsolidateNever:
		return model.KeepPoolBudget.Because("provisioner %s does not consolidate", pool.Name)
	case pool.Consolidation == manifest.ConsolidateEmpty && busy:
		return model.KeepPoolBudget.Because("provisioner %s removes only empty nodes", pool.Name)
	case pool.ConsolidateAfter > 0 && among == nil:
		if why := r.unsettled(h, pool.ConsolidateAfter); why != "" {
			return model.KeepPoolBudget.Because("provisioner %s waits %s after a node's pods change (consolidateAfter), and %s",
				pool.Name, pool.ConsolidateAfter, why)
		}
	}
	return model.Pin{}
}

// unsettled says why a node's pods are not known to have stayed the same for so long. Without a claim
// to say when they last changed, the newest of the node and its pods does.
func (r *reader) unsettled(h *hosts.Host, wait time.Duration) string {
	claim := value.Of(h.Claim)
	since := cmp.Or(claim.LastPodEvent, claim.Conditions["Initialized"].Since)
	if since.IsZero() {
		since = h.Created
		for _, p := range r.pods.Running[h.Site] {
			if arrived := max(p.Created, p.Started); arrived > max(0, since.Unix()) {
				since = time.Unix(arrived, 0)
			}
		}
	}
	switch now := r.cluster.Now; {
	case now.IsZero():
		return noTime
	case since.IsZero():
		return "nothing says when they last did"
	case now.Sub(since) < wait:
		return "they last did at " + since.UTC().Format(time.RFC3339)
	}
	return ""
}

// pinFor says why one pod keeps its node.
func (r *reader) pinFor(p workload.Running) model.Pin {
	pod, safe := p.Pod.Pod, p.Meta.Annotations[safeToEvict]
	controller, _ := r.pods.Controller(p.Shape.Likeness)
	switch {
	case protected(pod, r.cluster.Now), safe == "false" && p.Mover != model.None:
		return model.KeepDoNotDisrupt.Because("%s is marked not to be disrupted", p.Key())
	case p.Mover == model.None:
		return model.Pin{}
	case p.Meta.OwnerKind == "" && controller == "" && safe != "true":
		return model.KeepUnownedPod.Because("nothing would recreate %s", p.Key())
	case len(r.budgets.drawnBy(pod)) > 1:
		return model.KeepPodBudget.Because("%s is under more than one PodDisruptionBudget, so it cannot be evicted", p.Key())
	}
	for i := range r.formed.Rules {
		if pinOf := r.formed.Rules[i].Pin; pinOf != nil {
			if pin := pinOf(p.Pod); pin.Reason != model.KeepNot {
				return pin
			}
		}
	}
	return model.Pin{}
}

// protected counts a duration from the pod's start, and takes it not to have run out if either time is unknown.
func protected(p *intake.Pod, now time.Time) bool {
	if len(p.Meta.Annotations) == 0 || p.Terminating {
		return false
	}
	mark := p.Meta.Annotations[doNotDisrupt]
	duration, _ := time.ParseDuration(mark)
	expired := !now.IsZero() && p.Started > 0 && now.Sub(time.Unix(p.Started, 0)) >= duration
	return mark == "true" || duration > 0 && !expired || p.Meta.Annotations[doNotEvict] == "true"
}
