package hosts

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// startLimit is how long Karpenter and Cluster Autoscaler wait for a machine before they give it up.
const startLimit = 15 * time.Minute

// IsYoung reports whether a node is known to be so new that its drivers may have yet to start.
func (c *Cluster) IsYoung(h *Host) bool { return h.isYoung(c.Now) }

func (h *Host) isYoung(now time.Time) bool {
	return !now.IsZero() && !h.Created.IsZero() && now.Sub(h.Created) <= startLimit
}

// foresee reads a node that has no claim and is still starting as what it will be. It warns of a
// machine that may never get there.
func (c *reader) foresee(h *Host) {
	if h.Claim == nil && h.Labels[match.Initialized] != "true" {
		switch lacks := c.missingAccelerator(h); {
		case h.Labels[match.Registered] == "true", lacks != "" && h.isYoung(c.objects.Now()):
			claim := &manifest.NodeClaim{Name: h.Name}
			if at := slices.IndexFunc(c.offered.Pools, func(p *manifest.NodePool) bool { return p.Name == h.Pool() }); at >= 0 {
				claim.StartupTaints = c.offered.Pools[at].StartupTaints
			}
			c.join(h, claim)
		case lacks != "":
			c.Warn(intake.WarnNodeStarting, "node %s shows no %s, which its instance type has; check its device plugin, "+
				"since nothing shows that the node is new", h.Name, lacks)
		}
	}
	if !h.Starting || h.Created.IsZero() {
		return
	}
	if now := c.objects.Now(); !now.IsZero() && !h.isYoung(now) {
		c.Warn(intake.WarnNodeStarting, "%s has been starting for %s, and the plan still counts on it; drain it to plan without it",
			h.Name, now.Sub(h.Created).Round(time.Minute))
	}
}

// missingAccelerator returns a kind of device that the node's instance type has and the node does not show.
func (c *reader) missingAccelerator(h *Host) corev1.ResourceName {
	name, _ := match.AnySpelling(h.Labels, corev1.LabelInstanceTypeStable)
	t := c.offered.TypeNamed(name)
	if t == nil {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(nonZero(t.Capacity))) {
		vendor, device, _ := strings.Cut(string(name), "/")
		if !slices.Contains([]string{"gpu", "tpu", "neuron", "gaudi"}, device) {
			continue
		}
		// A plugin may show a device under other names, as NVIDIA's does for slices of one.
		for shown := range nonZero(h.Allocatable) {
			if strings.HasPrefix(string(shown), vendor+"/") {
				return ""
			}
		}
		return name
	}
	return ""
}
