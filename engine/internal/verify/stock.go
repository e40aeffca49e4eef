package verify

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// resourceNodes is the limit under which each machine counts as one.
const resourceNodes corev1.ResourceName = "nodes"

// stock keeps count of what has been taken from provisioners' limits and from offerings.
type stock struct {
	used  map[string]amounts // by provisioner
	taken map[*offering]int
}

func newStock(existing []*host) *stock {
	s := &stock{used: map[string]amounts{}, taken: map[*offering]int{}}
	for _, h := range existing {
		s.take(h)
	}
	return s
}

func (h *host) charge() amounts { return overlay(h.capacity, amounts{resourceNodes: 1}) }

func (s *stock) take(h *host) {
	if s.used[h.poolName()] == nil {
		s.used[h.poolName()] = amounts{}
	}
	s.used[h.poolName()].add(h.charge())
	s.taken[h.offering]++
}

// giveBack undoes take.
func (s *stock) giveBack(h *host) {
	for name, n := range h.charge() {
		s.used[h.poolName()][name] -= n
	}
	s.taken[h.offering]--
}

func (s *stock) soldOut(o *offering) bool {
	return o.Available != nil && s.taken[o] >= int(*o.Available)
}

// overLimit says which limit one more such machine would pass.
func (s *stock) overLimit(h *host) string {
	if g := h.pool.Group; g != nil && g.Max != manifest.NoMaximum && int(s.used[h.pool.Name][resourceNodes])+g.Unseen >= g.Max {
		return fmt.Sprintf("node group %s has its maximum of %d nodes", h.pool.Name, g.Max)
	}
	if len(h.pool.Limits) == 0 {
		return ""
	}
	limits, charge := amountsOf(h.pool.Limits), h.charge()
	for _, name := range limits.names() {
		if total := sum(s.used[h.pool.Name][name], charge[name]); charge[name] > 0 && total > limits[name] {
			return fmt.Sprintf("provisioner %s would have %s %s, and its limit is %s",
				h.pool.Name, show(name, total), name, show(name, limits[name]))
		}
	}
	return ""
}
