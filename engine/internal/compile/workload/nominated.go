package workload

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/intake"
)

// keepNominations reserves each nominated pod its node, and takes the victims that it waits for to have left.
func (c *gatherer) keepNominations() {
	highest := map[int]int32{} // by host: the priority of the pods that it is reserved for
	for i := range c.Candidates {
		cand := &c.Candidates[i]
		if cand.Nominated == "" || cand.Node != "" {
			continue
		}
		h := c.cluster.ByName[cand.Nominated]
		if h == nil || h.Vacated() {
			continue
		}
		cand.Awaits = slices.ContainsFunc(c.Running[h.Site], victimOf(cand.Shape.Priority))
		if c.options.Displaced[cand.FullName] {
			c.Warn(intake.WarnStaleNomination, "%s has no place on its nominated node %s, so that node keeps no room for it", cand.FullName, h.Name)
			continue
		}
		cand.Reserved, c.Nominees = h.Name, append(c.Nominees, i)
		if priority, known := highest[h.Site]; !known || cand.Shape.Priority > priority {
			highest[h.Site] = cand.Shape.Priority
		}
	}
	if len(highest) > 0 {
		c.Awaited = make([][]Pod, len(c.Running))
	}
	for site, priority := range highest {
		for _, r := range c.Running[site] {
			if victimOf(priority)(r) {
				c.Awaited[site] = append(c.Awaited[site], r.Pod)
			}
		}
		c.Running[site] = slices.DeleteFunc(c.own(site, changed), victimOf(priority))
	}
}

func victimOf(priority int32) func(Running) bool {
	return func(r Running) bool { return r.Terminating && r.Shape.Priority < priority }
}
