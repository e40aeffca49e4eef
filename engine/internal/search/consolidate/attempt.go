package consolidate

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// reserve draws on the budgets for a node if they cover it, and else notes why the node stays.
func (f *search) reserve(h *constraint.Host) bool {
	if !f.state.IsNode(h.ID) {
		return true
	}
	overdrawn := f.state.Disrupt(h, f.unbudgeted)
	if overdrawn.Reason != model.KeepNot {
		f.kept[h.ID], f.stuck[h.ID] = overdrawn, nil
	}
	return overdrawn.Reason == model.KeepNot
}

// displaced returns the classes that need a place if the hosts go.
func (f *search) displaced(hosts []*constraint.Host) []*model.Class {
	var classes []*model.Class
	for _, h := range hosts {
		for _, o := range occupants(f.state, h) {
			if o.Moves != nil {
				classes = append(classes, o.Moves)
			}
		}
		for _, seat := range h.Seats {
			classes = append(classes, seat.Class)
		}
	}
	size := f.planner.Index.Size
	slices.SortFunc(classes, func(a, b *model.Class) int { return cmp.Or(cmp.Compare(size[b.ID], size[a.ID]), a.ID-b.ID) })
	return slices.Compact(classes)
}

// attempt gives up hosts that were reserved since the mark, has their pods placed, and keeps the change if it
// pays. It returns the saving that counts towards its restarts.
func (f *search) attempt(mark constraint.Mark, hosts []*constraint.Host, seat func([]*model.Class)) (saving float64, done bool) {
	s, made := f.state, change{}
	for _, h := range hosts {
		made.giveUp(s, h.Site, f.restartsOf(h))
	}
	why, stuck := f.terms.judge(s, made), (*model.Class)(nil) // even with free room for its pods
	if why.Reason == model.KeepNot {
		why, stuck = f.carryOut(mark, hosts, &made, seat)
	}
	if why.Reason != model.KeepNoOtherPlace {
		saving = float64(made.price-made.extra) / made.factor()
	}
	nodes := slices.DeleteFunc(slices.Clone(made.gone), func(site int) bool { return !s.IsNode(site) })
	if why.Reason != model.KeepNot {
		if s.Rollback(mark); len(hosts) == 1 && len(nodes) == 1 {
			f.kept[nodes[0]], f.stuck[nodes[0]] = why, stuck
		}
		return saving, false
	}
	for _, node := range nodes {
		f.pods.Drained(s, node)
		f.kept[node], f.stuck[node] = model.Pin{}, nil
	}
	f.pods.Follow(s, s.Touched(mark))
	f.saving += made.price - made.extra
	s.Commit()
	return saving, true
}

// carryOut completes a change, and says what speaks against it, with the class that has no place if that does.
func (f *search) carryOut(mark constraint.Mark, hosts []*constraint.Host, made *change, seat func([]*model.Class)) (model.Pin, *model.Class) {
	s := f.state
	lost, classes := losses(s, hosts), f.displaced(hosts)
	for _, h := range hosts {
		if s.IsNode(h.ID) {
			s.Drain(h)
		} else {
			s.Close(h)
		}
	}
	before := s.Score()
	seat(classes)
	after := s.Score()
	for tier, spend := range after.Spend {
		made.extra += spend - before.Spend[tier]
	}
	made.machines = s.Bought(mark)
	if at := slices.IndexFunc(classes, func(class *model.Class) bool { return s.Left[class.ID] > 0 }); at >= 0 {
		return model.Pin{Reason: model.KeepNoOtherPlace, Text: "would have no other place"}, classes[at]
	}
	for profile, cost := range s.GivenUpSince(mark) {
		if cost > lost[profile] {
			return model.Pin{Reason: model.KeepNoOtherPlace, Text: "a pod on it would lose a preference elsewhere"}, nil
		}
	}
	sources := f.sources(mark, hosts, made)
	if why := cmp.Or(f.terms.judge(s, *made), f.refuseLikes(made, sources)); why.Reason != model.KeepNot {
		return why, nil
	}
	if s.Unplaced() > 0 || !s.Valid(mark) {
		return dependedOn, nil
	}
	for _, k := range sources {
		f.replaced[k] = true
	}
	return model.Pin{}, nil
}

var dependedOn = model.Pin{Reason: model.KeepNoOtherPlace, Text: "other pods' affinity or spread depends on it"}

// sources returns the kinds of the nodes whose pods a change sends to machines, as far as it can be told before they are named.
func (f *search) sources(mark constraint.Mark, hosts []*constraint.Host, made *change) (kinds []kind) {
	s := f.state
	if !slices.ContainsFunc(s.Touched(mark), func(h *constraint.Host) bool { return !s.IsNode(h.ID) }) {
		return nil
	}
	for i, h := range hosts {
		if s.IsNode(h.ID) {
			kinds = append(kinds, kindOf(s, made.gone[i]))
		}
		for _, p := range f.pods.Of(h) {
			if p.From != model.None {
				kinds = append(kinds, kindOf(s, p.From))
			}
		}
	}
	return kinds
}

// refuseLikes keeps any machine from being the like of a node that machines replace.
func (f *search) refuseLikes(made *change, sources []kind) model.Pin {
	if f.spared == nil || sources == nil {
		return model.Pin{}
	}
	for _, h := range slices.Concat(made.machines, f.launched()) {
		if k := kindOf(f.state, h.Site); f.replaced[k] || slices.Contains(sources, k) {
			return model.KeepNoSaving.Because("with it gone, the answer would both replace and launch a %s", k.instanceType)
		}
	}
	return model.Pin{}
}
