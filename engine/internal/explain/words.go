package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// stageOf ranks the refusals of one scope by their rules' order.
func stageOf(r constraint.Refusal) stage {
	switch r.Scope {
	case constraint.ScopeRoom:
		return stageSize
	case constraint.ScopeTwinNeeds, constraint.ScopeSiteNeeds:
		return stageNeed + stage(r.Rule)
	case constraint.ScopeSupply, constraint.ScopeMachine:
		return stageSupply + stage(r.Rule)
	}
	if !r.Refused() {
		return stageAccepted
	}
	return stageOtherPods
}

// word puts into words a refusal on one site, other than by a screen.
func (e *Explainer) word(c *model.Class, site int, r constraint.Refusal) Verdict {
	v := Verdict{Reason: r.Reason, stage: stageOf(r)}
	switch {
	case !r.Refused():
		v.Text = "has room for it"
	case r.Guard != nil:
		v.Reason, v.Text = cmp.Or(r.Guard.Cause, r.Reason), e.guardText(c, r)
	case r.Scope == constraint.ScopeRoom:
		name := e.Resources[r.Item]
		v.Reason, v.Text = resourceReason(name), fmt.Sprintf("needs %s; %s left", model.SpellNeed(name, r.Got), model.SpellRoom(name, r.Limit))
	case v.stage == stageOtherPods:
		v.Text = "a new machine would break the topology spread or anti-affinity of pods that have a place"
	default:
		v.Text = e.Word(c, site, r)
	}
	return v
}

func resourceReason(name string) model.Reason {
	if strings.HasPrefix(name, model.AttachmentPrefix) {
		return model.Volume
	}
	if strings.HasPrefix(name, model.DevicePrefix) {
		return model.Device
	}
	return model.Resources
}
