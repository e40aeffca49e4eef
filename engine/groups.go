package engine

// A GroupResize says how a plan changes the size of a node group.
type GroupResize struct {
	Name             string // as in Machine.Provisioner
	ID               string // the autoscaler's name for it
	FromSize, ToSize int
	MinSize          int
	MaxSize          *int // nil if none is known
}

// groupSizes returns each pool's size once the nodes that are drained have gone. It is 0 for one that is no node group.
func (j *job) groupSizes() []int {
	sizes := make([]int, len(j.Pools))
	for i, pool := range j.Pools {
		if pool.Group != nil {
			sizes[i] = pool.Group.Unseen
		}
	}
	for _, node := range j.Rules.Sites[:len(j.Rules.Nodes)] {
		if node.Pool >= 0 {
			sizes[node.Pool]++
		}
	}
	return sizes
}

// resizes lists the node groups that get machines or lose nodes.
func (j *job) resizes(machines []Machine, removals []Removal) (all []GroupResize) {
	for i, to := range j.groupSizes() {
		name, g := j.Pools[i].Name, j.Pools[i].Group
		if g == nil {
			continue
		}
		touched := to != g.Size
		for k := range machines {
			if machines[k].Provisioner == name {
				to, touched = to+1, true
			}
		}
		for _, r := range removals {
			if _, member := g.Members[r.Node]; member {
				to, touched = to-1, true
			}
		}
		if resize := (GroupResize{Name: name, ID: g.ID, FromSize: g.Size, ToSize: to, MinSize: g.Min}); touched {
			if g.Max >= 0 {
				resize.MaxSize = new(g.Max)
			}
			all = append(all, resize)
		}
	}
	return all
}
