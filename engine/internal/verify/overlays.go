package verify

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// outranks orders overlays by weight, and then by the later name.
func outranks(a, b *manifest.NodeOverlay) bool {
	return b == nil || a.Weight > b.Weight || a.Weight == b.Weight && a.Name > b.Name
}

// overlaysOn returns those in force that select an offering of a pool.
func (c *catalogue) overlaysOn(pool *manifest.NodePool, o *offering) []*manifest.NodeOverlay {
	if pool == nil || pool.Group != nil || len(c.overlays) == 0 {
		return nil
	}
	var found []*manifest.NodeOverlay
	labels := c.launchers[pool].settledLabels(o)
	for _, v := range c.overlays {
		if !v.Refused && unmet(labels, v.Requirements) == nil {
			found = append(found, v)
		}
	}
	return found
}

// price returns what an offering costs in a pool, which may be nil.
func (c *catalogue) price(pool *manifest.NodePool, o *offering) float64 {
	var winner *manifest.NodeOverlay
	for _, v := range c.overlaysOn(pool, o) {
		if v.Price != nil && outranks(v, winner) {
			winner = v
		}
	}
	if winner == nil {
		return o.Price
	}
	return max(0, o.Price*winner.Price.Factor+winner.Price.Add)
}

// addOverlaid gives a host the resources of every overlay that selects some offering of its type.
func (c *catalogue) addOverlaid(h *host, pool *manifest.NodePool, t *manifest.InstanceType) {
	winners := map[corev1.ResourceName]*manifest.NodeOverlay{}
	for _, o := range c.byType[t.Name] {
		for _, v := range c.overlaysOn(pool, o) {
			for name := range v.Capacity {
				if c.launchers[pool].outOfReach(o) == "" && outranks(v, winners[name]) {
					winners[name] = v
				}
			}
		}
	}
	var morePages int64
	for name, v := range winners {
		n := amountsOf(v.Capacity)[name]
		if strings.HasPrefix(string(name), "hugepages-") {
			morePages += min(n, 1<<56) - min(h.capacity[name], 1<<56)
		}
		h.capacity[name], h.allocatable[name] = n, n
	}
	if morePages != 0 {
		h.allocatable[corev1.ResourceMemory] = max(0, h.allocatable[corev1.ResourceMemory]-morePages)
	}
}
