package search

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// polish makes the changes that are plainly due, and never makes the plan worse.
func (p *planner) polish() {
	for again := true; again && !p.expired(); {
		unplaced := p.Unplaced()
		p.regainPreferences()
		p.retreat()
		p.insertAll(p.deserving(p.Classes))
		p.insertEarly(p.deserving(p.Classes))
		again = p.Unplaced() < unplaced
	}
	p.Commit()
}

// seats calls visit with each seat of the hosts that the test picks. Visit may change the state.
func (p *planner) seats(test func(*constraint.Host, constraint.Seat) bool, visit func(*constraint.Host, constraint.Seat)) {
	for _, h := range slices.Clone(p.Hosts) {
		if !slices.ContainsFunc(h.Seats, func(s constraint.Seat) bool { return test(h, s) }) {
			continue
		}
		for _, seat := range slices.Clone(h.Seats) {
			if test(h, seat) && !p.expired() {
				visit(h, seat)
			}
		}
	}
}

// unseat takes off all pods of the seats that the test picks.
func (p *planner) unseat(test func(*constraint.Host, constraint.Seat) bool) {
	p.seats(test, func(h *constraint.Host, s constraint.Seat) { p.Remove(h, s.Class, s.Variant, s.Pods) })
}

func seated(h *constraint.Host, seat constraint.Seat) bool {
	return slices.ContainsFunc(h.Seats, func(s constraint.Seat) bool { return s.Class == seat.Class && s.Variant == seat.Variant })
}

// lift takes one pod off a host, and the machine with it if that was its last.
func (p *planner) lift(h *constraint.Host, seat constraint.Seat) {
	if p.Remove(h, seat.Class, seat.Variant, 1); len(h.Seats) == 0 && p.movable(h) {
		p.Close(h)
	}
}

// regainPreferences places again the pods that gave one up.
func (p *planner) regainPreferences() {
	if p.Score().GivenUp == 0 {
		return
	}
	in, failures := p.newInserter(p.Classes), map[seatKey]int{}
	p.seats(func(h *constraint.Host, s constraint.Seat) bool {
		return s.Variant.Dropped != 0 && h.Evicted == nil && (p.IsNode(h.ID) || p.movable(h))
	}, func(h *constraint.Host, seat constraint.Seat) {
		for key := (seatKey{seat.Class, seat.Variant}); failures[key] < 2 && seated(h, seat); {
			mark, before := p.Mark(), p.Score()
			p.Remove(h, seat.Class, seat.Variant, 1)
			if v := p.variantOn(h, seat.Class); v != nil && v.Cost < seat.Variant.Cost {
				p.Add(h, seat.Class, v, 1) // it has what it wanted where it is
			} else if in.insert(seat.Class) && len(h.Seats) == 0 && p.movable(h) {
				p.Close(h)
			}
			if p.Score().CompareService(before) >= 0 || !p.Valid(mark) {
				in.undo(mark)
				failures[key]++
				return
			}
			if p.movable(h) {
				p.downsize(h)
			}
		}
	})
}

// retreat moves pods from machines to nodes that have room left for them.
func (p *planner) retreat() {
	if len(p.Nodes) == 0 {
		return
	}
	for moved := true; moved; {
		moved = false
		var classes []*model.Class
		for _, h := range p.Machines() {
			for _, seat := range h.Seats {
				classes = append(classes, seat.Class)
			}
		}
		if classes == nil {
			return
		}
		nodes := slices.DeleteFunc(p.newInserter(classes).hosts, func(h *constraint.Host) bool { return !p.IsNode(h.ID) })
		roomy := map[*model.Class][]*constraint.Host{}
		p.seats(func(h *constraint.Host, _ constraint.Seat) bool { return p.movable(h) }, func(h *constraint.Host, seat constraint.Seat) {
			c := seat.Class
			if _, known := roomy[c]; !known {
				roomy[c] = nil
				for _, node := range nodes {
					if node.Free.Holds(c.Request) && c.Sites.Has(node.Site) {
						roomy[c] = append(roomy[c], node)
					}
				}
			}
			for len(roomy[c]) > 0 && seated(h, seat) && p.moveTo(roomy[c], h, seat) {
				if moved = true; h.Open {
					p.downsize(h)
				}
			}
		})
	}
}

func (p *planner) moveTo(nodes []*constraint.Host, from *constraint.Host, seat constraint.Seat) bool {
	const mostTries = 4
	mark := p.Mark()
	p.lift(from, seat)
	lifted, tries := p.Mark(), 0
	for _, node := range nodes {
		if !p.Admits(seat.Class, seat.Variant, node) {
			continue
		}
		if p.Add(node, seat.Class, seat.Variant, 1); p.Valid(mark) {
			return true
		}
		if p.Rollback(lifted); tries == mostTries {
			break
		}
		tries++
	}
	p.Rollback(mark)
	return false
}
