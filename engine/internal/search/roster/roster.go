// Package roster says which pod has which seat. A state knows only how many pods of a class a host has.
package roster

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Pod is a pod that needs a place.
type Pod struct {
	model.Pod
	Class   *model.Class
	Variant *constraint.Variant
	Host    int // or None
	// From is the drained node that it ran on or, for a pending pod, was planned on; else None.
	From    int
	Running bool
	Step    int // of a consolidation
}

// A Roster holds the pods of one state.
type Roster struct {
	On      [][]*Pod // by host
	Waiting [][]*Pod // by class; the last gets the next seat
	mix     bool
}

// New seats the pending pods, which are given by class. With mix, the replicas of a workload are dealt
// out over their class's hosts, and else they fill one host after another.
func New(s *constraint.State, pending [][]model.Pod, mix bool) *Roster {
	r := &Roster{Waiting: make([][]*Pod, len(s.Classes)), mix: mix}
	for class, pods := range pending {
		all := make([]Pod, len(pods))
		r.Waiting[class] = make([]*Pod, len(pods))
		for i, p := range pods {
			all[i] = Pod{Pod: p, Class: s.Classes[class], Host: model.None, From: model.None}
			r.Waiting[class][len(pods)-1-i] = &all[i]
		}
	}
	r.Follow(s, s.Hosts)
	return r
}

// Of returns a host's pods. A machine that the roster has not heard of has none.
func (r *Roster) Of(h *constraint.Host) []*Pod {
	if h.ID >= len(r.On) {
		return nil
	}
	return r.On[h.ID]
}

// Clone returns an independent copy.
func (r *Roster) Clone() *Roster {
	copyAll := func(lists [][]*Pod) [][]*Pod {
		copies := make([][]*Pod, len(lists))
		for i, pods := range lists {
			for _, p := range pods {
				copies[i] = append(copies[i], new(*p))
			}
		}
		return copies
	}
	return &Roster{copyAll(r.On), copyAll(r.Waiting), r.mix}
}

// Drained adds the running pods of a node that the state has drained. The caller then calls Follow.
func (r *Roster) Drained(s *constraint.State, node int) {
	for _, p := range r.On[node] {
		if p.From == model.None {
			p.From = node
		}
	}
	for _, o := range s.Nodes[node].Occupants {
		if o.Moves != nil {
			r.wait(&Pod{Pod: o.Pod, Class: o.Moves, From: node, Running: true})
		}
	}
}

// Seat gives the new seats of some hosts to pods that are on none.
func (r *Roster) Seat(s *constraint.State, pods []*Pod, hosts []*constraint.Host) {
	for _, p := range pods {
		r.wait(p)
	}
	r.Follow(s, hosts)
}

func (r *Roster) wait(p *Pod) {
	p.Host, r.Waiting[p.Class.ID] = model.None, append(r.Waiting[p.Class.ID], p)
}

// A vacancy is a seat for one pod. Its turn, from 0 to 1, is its place among those of its class on its host.
type vacancy struct {
	host    int
	variant *constraint.Variant
	turn    float64
}

// Follow catches up with the state's changes to some hosts. A pod whose seat is still there keeps it.
func (r *Roster) Follow(s *constraint.State, hosts []*constraint.Host) {
	r.On = append(r.On, make([][]*Pod, max(0, len(s.Hosts)-len(r.On)))...)
	vacancies := map[*model.Class][]vacancy{}
	var classes []*model.Class
	for _, h := range hosts {
		seats := slices.Clone(h.Seats)
		r.On[h.ID] = slices.DeleteFunc(r.On[h.ID], func(p *Pod) bool {
			at := slices.IndexFunc(seats, func(seat constraint.Seat) bool {
				return seat.Class == p.Class && seat.Variant == p.Variant && seat.Pods > 0
			})
			if at < 0 {
				r.wait(p)
			} else {
				seats[at].Pods--
			}
			return at < 0
		})
		for _, seat := range seats {
			if seat.Pods > 0 && vacancies[seat.Class] == nil {
				classes = append(classes, seat.Class)
			}
			for i := range seat.Pods {
				vacancies[seat.Class] = append(vacancies[seat.Class], vacancy{h.ID, seat.Variant, (float64(i) + 0.5) / float64(seat.Pods)})
			}
		}
	}
	for _, c := range classes {
		r.fill(c, vacancies[c])
	}
}

func (r *Roster) fill(c *model.Class, vacancies []vacancy) {
	left := len(r.Waiting[c.ID]) - len(vacancies)
	pods := r.Waiting[c.ID][left:]
	r.Waiting[c.ID] = r.Waiting[c.ID][:left]
	slices.Reverse(pods)
	if r.mix {
		// Any run of turns is then a fair sample of the hosts.
		slices.SortFunc(vacancies, func(a, b vacancy) int {
			return cmp.Or(cmp.Compare(a.turn, b.turn), a.host-b.host, cmp.Compare(a.variant.Dropped, b.variant.Dropped))
		})
		slices.SortStableFunc(pods, func(a, b *Pod) int { return a.Group - b.Group })
	}
	for i, p := range pods {
		p.Host, p.Variant = vacancies[i].host, vacancies[i].variant
		r.On[p.Host] = append(r.On[p.Host], p)
	}
}

// Compact returns the state, or a copy of it, in which no machine is closed, and makes the roster that one's.
// Further copies number their hosts alike.
func (r *Roster) Compact(s *constraint.State) *constraint.State {
	if !slices.ContainsFunc(s.Machines(), func(h *constraint.Host) bool { return !h.Open }) {
		s.Commit()
		return s
	}
	on := r.On[:len(s.Nodes)]
	for _, h := range s.Machines() {
		if h.Open {
			for _, p := range r.On[h.ID] {
				p.Host = len(on)
			}
			on = append(on, r.On[h.ID])
		}
	}
	r.On = on
	return s.Clone()
}

// EachReplica calls visit for each running and each planned pod that is in a group.
func (r *Roster) EachReplica(s *constraint.State, visit func(group int, h *constraint.Host, planned bool)) {
	for _, h := range s.Hosts {
		for i := 0; h.Open && s.IsNode(h.ID) && i < len(s.Nodes[h.ID].Replicas); i++ {
			if group := s.Nodes[h.ID].Replicas[i]; group != model.None && (h.Evicted == nil || !h.Evicted[i]) {
				visit(int(group), h, false)
			}
		}
		for _, p := range r.Of(h) {
			if p.Group != model.None {
				visit(p.Group, h, true)
			}
		}
	}
}
