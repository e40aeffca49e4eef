package relax

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// GroupNodes gathers the like among the hosts that have room for some pod of the lots.
func GroupNodes(all []*lots.Lot, hosts []*constraint.Host) []LikeNodes {
	var least model.Vector
	for _, l := range all {
		least = work.Lesser(least, l.Class.Request)
	}
	var groups []LikeNodes
	distinct := Distinct(all)
	for _, h := range hosts {
		if !h.Open || !h.Free.Holds(least) {
			continue
		}
		number, first := distinct(h.Site, h.Free...)
		if first {
			groups = append(groups, LikeNodes{Site: h.Site, Room: slices.Clone(h.Free)})
		}
		groups[number].Count++
	}
	return groups
}

// Sample returns few enough groups for a pattern program, each of which stands for its neighbours in size.
func Sample(p *work.Planner, groups []LikeNodes) []LikeNodes {
	if len(groups) <= tuning.MostPatternNodes {
		return groups
	}
	size := func(like LikeNodes) float64 { return like.Room[:model.Memory+1].Worth(p.Index.Scale) }
	groups = slices.SortedStableFunc(slices.Values(groups), func(a, b LikeNodes) int { return cmp.Compare(size(a), size(b)) })
	var sample []LikeNodes
	for run := range slices.Chunk(groups, (len(groups)-1)/tuning.MostPatternNodes+1) {
		middle := run[len(run)/2]
		middle.Count = 0
		for _, like := range run {
			middle.Count += like.Count
		}
		sample = append(sample, middle)
	}
	return sample
}
