package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Caps bound a consolidation.
type Caps struct {
	Nodes, Pods int     // 0 is no cap
	MinSaving   float64 // the share of the removed nodes' price that a change must save
}

// A Consolidation is a plan in which some nodes are drained.
type Consolidation struct {
	Outcome
	Saving int64
	Kept   []model.Pin // by node; the zero value for one that goes
	// Stuck holds, by node, a class that would have no other place, if that is why it stays.
	Stuck []*model.Class
}

type consolidator struct {
	*planner
	caps   Caps
	result *Consolidation
	left   allowance
	moved  []float64 // by node: what its running pods would cost on new machines
	losses []int     // by node: the cost of the preferences that its pods do without already
}

// An allowance is how much more may be disrupted.
type allowance struct {
	nodes, pods      int
	budgets          []int
	all, empty, busy []int // by pool
}

// Consolidate places the pending pods, and then removes or replaces nodes until no change pays.
func Consolidate(ctx context.Context, book *constraint.Book, effort Effort, caps Caps) *Consolidation {
	baseline := Solve(ctx, book, Options{Effort: effort})
	c := &consolidator{planner: newPlanner(ctx, baseline.State.Clone()), caps: caps}
	c.trials = 4
	c.result = &Consolidation{Kept: make([]model.Pin, len(book.Nodes)), Stuck: make([]*model.Class, len(book.Nodes))}
	stranded := slices.Clone(c.Left)
	for _, class := range c.Classes {
		c.Want(class, -stranded[class.ID])
	}
	c.prepare()
	for removed := -1; removed != c.left.nodes && !c.expired(); {
		removed = c.left.nodes
		c.removeEach(false)
		c.replaceGroups()
		c.removeEach(true)
	}
	if effort > Fast {
		c.improve(int(effort*effort)*600_000, new(dice))
	}
	for _, class := range c.Classes {
		c.Want(class, stranded[class.ID])
	}
	c.retreat()
	c.result.Saving = min(0, baseline.State.Price()-c.Price())
	// The nodes that go may have made way for pods that had no place. Their machines are not a cost of the change.
	c.insertAll(c.deserving(c.Classes))
	c.conclude()
	return c.result
}

func (c *consolidator) prepare() {
	c.left = allowance{nodes: cmp.Or(c.caps.Nodes, len(c.Nodes)+1), pods: cmp.Or(c.caps.Pods, 1<<40)}
	for _, b := range c.Budgets {
		c.left.budgets = append(c.left.budgets, b.Allowed)
	}
	for _, pool := range c.Pools {
		c.left.all, c.left.empty, c.left.busy = append(c.left.all, pool.Budget), append(c.left.empty, pool.EmptyBudget), append(c.left.busy, pool.BusyBudget)
	}
	mark := c.Mark()
	for site := range c.Nodes {
		c.result.Kept[site] = cmp.Or(c.Nodes[site].Pinned, model.Pin{Reason: model.KeepDeadline, Text: "the deadline came before it was tried"})
		for _, o := range c.Nodes[site].Occupants {
			if o.Moves != nil {
				c.Want(o.Moves, 1)
			}
		}
	}
	c.learnPrices()
	c.Rollback(mark)
	if c.unitPrice == nil {
		c.unitPrice = c.scale
	}
	c.moved, c.losses = make([]float64, len(c.Nodes)), make([]int, len(c.Nodes))
	for site := range c.Nodes {
		for i, o := range c.Nodes[site].Occupants {
			if o.Moves != nil {
				c.moved[site] += o.Moves.Request.Worth(c.unitPrice)
				c.losses[site] += c.loss(c.Hosts[site], i)
			}
		}
	}
}

// loss returns the cost of the preferences that a running pod does not have where it is.
func (c *consolidator) loss(h *constraint.Host, occupant int) int {
	class, cost := c.Nodes[h.ID].Occupants[occupant].Moves, 0
	if len(class.Preferences) == 0 {
		return 0
	}
	defer c.Rollback(c.Mark())
	c.Evict(h, occupant, true)
	for i := range class.Preferences {
		if p := &class.Preferences[i]; p.Sites != nil && !p.Sites.Has(h.Site) || p.Sites == nil && c.CheckGuard(&p.Guard, h).Refused() {
			cost += p.Weight
		}
	}
	return cost
}

// gain estimates what removing a node would save if all its pods needed new machines.
func (c *consolidator) gain(h *constraint.Host) float64 {
	gain := float64(c.Sites[h.Site].Price) - c.moved[h.ID]
	for _, seat := range h.Seats {
		gain -= seat.Class.Request.Worth(c.unitPrice) * float64(seat.Pods)
	}
	return gain
}

// candidates returns the nodes that may go, those that give the least for their price first.
func (c *consolidator) candidates() []*constraint.Host {
	var hosts []*constraint.Host
	gains := make([]float64, len(c.Nodes))
	for _, h := range c.Hosts[:len(c.Nodes)] {
		if h.Open && c.Nodes[h.ID].Pinned.Reason == model.KeepNot {
			hosts, gains[h.ID] = append(hosts, h), c.gain(h)
		}
	}
	slices.SortFunc(hosts, func(a, b *constraint.Host) int { return cmp.Or(cmp.Compare(gains[b.ID], gains[a.ID]), b.ID-a.ID) })
	return hosts
}

// charge draws on the allowance for a node, or with n -1 gives it back. It says what is overdrawn.
func (c *consolidator) charge(h *constraint.Host, n int) (overdrawn model.Pin) {
	draw := func(left *int, n int, reason model.Keep, format string, arg any) {
		if *left -= n; *left < 0 && n > 0 && overdrawn.Reason == model.KeepNot {
			overdrawn = model.Pin{Reason: reason, Text: fmt.Sprintf(format, arg)}
		}
	}
	pods := 0
	for _, o := range c.Nodes[h.ID].Occupants {
		if o.Moves != nil {
			pods++
			for _, id := range o.Budgets {
				draw(&c.left.budgets[id], n, model.KeepPodBudget, "PodDisruptionBudget %s allows no more of its pods to go", c.Budgets[id].Name)
			}
		}
	}
	pool, byKind := c.Sites[h.Site].Pool, c.left.busy
	if pods == 0 {
		byKind = c.left.empty
	}
	for _, left := range []*int{&c.left.all[pool], &byKind[pool]} {
		draw(left, n, model.KeepPoolBudget, "the disruption budget of provisioner %s allows no more nodes to go", c.Pools[pool].Name)
	}
	draw(&c.left.nodes, n, model.KeepCapReached, "the cap of %d nodes is reached", c.caps.Nodes)
	draw(&c.left.pods, n*pods, model.KeepCapReached, "its pods would pass the cap of %d moved", c.caps.Pods)
	return overdrawn
}

// reserve draws on the allowance for a node if that covers it, and else notes why the node stays.
func (c *consolidator) reserve(h *constraint.Host) bool {
	overdrawn := c.charge(h, 1)
	if overdrawn.Reason != model.KeepNot {
		c.charge(h, -1)
		c.result.Kept[h.ID] = overdrawn
	}
	return overdrawn.Reason == model.KeepNot
}

// displaced returns the classes that need a place if the nodes go.
func (c *consolidator) displaced(nodes []*constraint.Host) []*model.Class {
	var classes []*model.Class
	for _, h := range nodes {
		for _, o := range c.Nodes[h.ID].Occupants {
			if o.Moves != nil {
				classes = append(classes, o.Moves)
			}
		}
		for _, seat := range h.Seats {
			classes = append(classes, seat.Class)
		}
	}
	slices.SortFunc(classes, func(a, b *model.Class) int { return cmp.Or(cmp.Compare(c.size[b.ID], c.size[a.ID]), a.ID-b.ID) })
	return slices.Compact(classes)
}

// attempt drains nodes whose allowance is reserved, has their pods placed, and keeps the change if it pays.
func (c *consolidator) attempt(nodes []*constraint.Host, place func([]*model.Class)) (why model.Pin, stuck *model.Class) {
	mark, before, classes := c.Mark(), c.Score(), c.displaced(nodes)
	price, losses := int64(0), 0
	for _, h := range nodes {
		price, losses = price+c.Sites[h.Site].Price, losses+c.losses[h.ID]
		c.Drain(h)
	}
	place(classes)
	after := c.Score()
	extra := int64(0)
	for tier, spend := range after.Spend {
		extra += spend - before.Spend[tier]
	}
	switch at := slices.IndexFunc(classes, func(class *model.Class) bool { return c.Left[class.ID] > 0 }); {
	case at >= 0:
		why, stuck = model.Pin{Reason: model.KeepNoOtherPlace, Text: "would have no other place"}, classes[at]
	case after.GivenUp > before.GivenUp+losses:
		why = model.Pin{Reason: model.KeepNoOtherPlace, Text: "a pod on it would lose a preference elsewhere"}
	case extra >= price, float64(price-extra) < c.caps.MinSaving*float64(price):
		why = model.Pin{Reason: model.KeepNoSaving, Text: fmt.Sprintf("it costs %.4g an hour, and other room for its pods %.4g", c.Currency(price), c.Currency(extra))}
	case c.Unplaced() > 0 || !c.Valid(mark):
		why = model.Pin{Reason: model.KeepNoOtherPlace, Text: "other pods' affinity or spread depends on it"}
	default:
		c.Commit()
		return model.Pin{}, nil
	}
	c.Rollback(mark)
	for _, h := range nodes {
		c.charge(h, -1)
	}
	return why, stuck
}

// removeEach tries the nodes one at a time. Their pods go to the nodes likeliest to stay, and with
// launch to new machines too.
func (c *consolidator) removeEach(launch bool) {
	candidates := c.candidates()
	q := *c.planner
	if !launch {
		q.offers = nil
	}
	in := q.newInserter(c.displaced(candidates))
	rank := make([]int, len(c.Hosts))
	for i, h := range candidates {
		rank[h.ID] = len(candidates) - i
	}
	slices.SortStableFunc(in.hosts, func(a, b *constraint.Host) int { return rank[a.ID] - rank[b.ID] })
	for i, h := range candidates {
		if c.expired() {
			return
		}
		if !c.reserve(h) {
			continue
		}
		hosts := len(in.hosts)
		why, stuck := c.attempt([]*constraint.Host{h}, in.insertEvery)
		if c.result.Kept[h.ID], c.result.Stuck[h.ID] = why, stuck; why.Reason != model.KeepNot {
			in.hosts = in.hosts[:hosts]
			in.prune()
		} else if i%256 == 255 {
			in.prune()
		}
	}
}

// replaceGroups tries many nodes at once, which lets their pods share machines. A group that fails is halved.
func (c *consolidator) replaceGroups() {
	if len(c.offers) == 0 {
		return
	}
	wasteful := slices.DeleteFunc(c.candidates(), func(h *constraint.Host) bool {
		return c.gain(h) <= c.caps.MinSaving*float64(c.Sites[h.Site].Price)
	})
	groups := [][]*constraint.Host{wasteful}
	for tries := 0; len(groups) > 0 && tries < 64 && !c.expired(); tries++ {
		group := slices.DeleteFunc(slices.Clone(groups[0]), func(h *constraint.Host) bool { return !c.reserve(h) })
		if groups = groups[1:]; len(group) == 0 {
			continue
		}
		if why, _ := c.attempt(group, c.construct); why.Reason != model.KeepNot && len(group) > 1 {
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
		}
	}
}

func (c *consolidator) conclude() {
	base := c.fork()
	for _, h := range c.Hosts[:len(c.Nodes)] {
		switch kept := &c.result.Kept[h.ID]; {
		case !h.Open:
			*kept, c.result.Stuck[h.ID] = model.Pin{}, nil
			c.result.Saving += c.Sites[h.Site].Price
		case len(h.Seats) > 0 && c.Nodes[h.ID].Pinned.Reason == model.KeepNot:
			*kept, c.result.Stuck[h.ID] = model.Pin{Reason: model.KeepReceivesPods, Text: "it takes pods in this plan"}, nil
		}
	}
	pods := make([]int, len(c.Classes))
	for _, h := range base.Hosts {
		for _, seat := range h.Seats {
			pods[seat.Class.ID] += seat.Pods
		}
		if base.Clear(h); base.movable(h) {
			base.Close(h)
		}
	}
	c.result.Outcome = Outcome{State: c.State, Bound: min(c.Price(), int64(max(0, base.fluidBound(pods, false))))}
}
