package verify

import "slices"

// termHolders are the residents that have one anti-affinity term.
type termHolders struct {
	*term
	residents []*resident
}

// checkAntiAffinity needs no order: kube-scheduler minds the terms of the arriving pod and of those
// already there alike, so a pair is at fault as soon as one of the two is planned.
func (c *census) checkAntiAffinity(r *Report) {
	byID := map[string]*termHolders{}
	for _, holder := range c.residents {
		terms := holder.antiAffinityTerms()
		for i := range terms {
			t := holder.term(&terms[i])
			id := t.id + t.key
			if byID[id] == nil {
				byID[id] = &termHolders{term: t}
				c.holders = append(c.holders, byID[id])
			}
			byID[id].residents = append(byID[id].residents, holder)
		}
	}
	for _, holders := range c.holders {
		everyone, planned := map[string][]*resident{}, map[string][]*resident{}
		for _, other := range c.picked(holders.term) {
			if domain, ok := other.host.labels[holders.key]; ok {
				everyone[domain] = append(everyone[domain], other)
				if other.planned {
					planned[domain] = append(planned[domain], other)
				}
			}
		}
		for _, holder := range holders.residents {
			domain, ok := holder.host.labels[holders.key]
			if !ok {
				continue
			}
			rivals := planned[domain]
			if holder.planned {
				rivals = everyone[domain]
			}
			at := slices.IndexFunc(rivals, func(rival *resident) bool { return rival != holder })
			if at < 0 {
				continue
			}
			r.add(RuleAntiAffinity, "%s must not share %s=%s with %s", holder, holders.key, domain, rivals[at])
			if holder.planned {
				rivals = []*resident{holder}
			}
			for _, arriving := range rivals {
				r.blame(arriving.pod)
			}
		}
	}
}
