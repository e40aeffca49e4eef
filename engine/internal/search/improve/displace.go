package improve

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A displacer makes room on a node by moving smaller planned pods to other nodes.
type displacer struct {
	planner *work.Planner
	nodes   []*constraint.Host
	others  *place.Inserter // onto nodes alone
	end     int             // the step at which it stops
}

// Displace finds nodes for pods without a place, and then for those on machines.
func Displace(p *work.Planner, steps int) {
	s := p.State
	d := displacer{planner: p, nodes: rearrangeable(p), end: s.Steps + steps}
	if len(d.nodes) == 0 {
		return
	}
	d.others = place.NewInserter(p.WithOffers(nil), s.Classes)
	d.others.Hosts = slices.DeleteFunc(d.others.Hosts, func(h *constraint.Host) bool { return !s.IsNode(h.ID) })
	for _, c := range p.Deserving(s.Classes) {
		if c.Gang == model.None {
			d.seat(c, func() bool { return s.Left[c.ID] > 0 }, func() {})
		}
	}
	work.EachSeat(p, func(h *constraint.Host, _ constraint.Seat) bool { return p.Movable(h) }, func(h *constraint.Host, seat constraint.Seat) {
		if d.seat(seat.Class, func() bool { return seated(h, seat) }, func() { work.Lift(p, h, seat) }) && h.Open {
			work.Downsize(p, h)
		}
	})
	s.Commit()
}

// rearrangeable returns the nodes that have planned pods which may go elsewhere.
func rearrangeable(p *work.Planner) []*constraint.Host {
	s := p.State
	return slices.DeleteFunc(slices.Clone(s.Hosts[:len(s.Nodes)]), func(h *constraint.Host) bool {
		return len(h.Seats) == 0 || p.Frozen > 0 || h.Evicted != nil || s.Nodes[h.ID].Expected != nil
	})
}

// seat tries each node once while there are more pods of the class, which lift takes from where they are. It reports whether any moved.
func (d *displacer) seat(c *model.Class, more func() bool, lift func()) (moved bool) {
	s, size := d.planner.State, d.planner.Index.Size
	room, smaller := make(model.Vector, len(s.Resources)), []constraint.Seat(nil)
	for _, node := range d.nodes {
		if s.Steps++; s.Steps > d.end || !more() || d.planner.Expired() {
			break
		}
		copy(room, node.Free)
		smaller = smaller[:0]
		for _, other := range node.Seats {
			if size[other.Class.ID] < size[c.ID] {
				room.Add(other.Class.Request, other.Pods)
				smaller = append(smaller, other)
			}
		}
		if len(smaller) == 0 || !c.Sites.Has(node.Site) || !room.Holds(c.Request) {
			continue
		}
		mark, before := s.Mark(), s.Score()
		if lift(); d.makeWay(c, node, smaller) && s.Compare(before) <= 0 && s.Valid(mark) {
			moved = true
		} else {
			d.others.Undo(mark)
		}
	}
	return moved
}

// makeWay seats a pod on a node in place of as few of the others as it takes. If it fails, the caller rolls back.
func (d *displacer) makeWay(c *model.Class, node *constraint.Host, others []constraint.Seat) bool {
	s := d.planner.State
	var lifted []*model.Class
	for _, other := range others {
		for n := 0; n < other.Pods && !node.Free.Holds(c.Request); n++ {
			s.Remove(node, other.Class, other.Variant, 1)
			lifted = append(lifted, other.Class)
		}
	}
	v := work.VariantOn(s, node, c)
	if v == nil {
		return false
	}
	s.Add(node, c, v, 1)
	return !slices.ContainsFunc(lifted, func(other *model.Class) bool { return !d.others.Insert(other) })
}
