// Package constraint decides whether a pod may join a host.
//
// A host is an existing node or a planned machine. A check allocates nothing, and changes nothing
// that can be seen. Every change is journaled and has an exact undo, which is what search, preemption and
// consolidation are built on.
//
// Check gives kube-scheduler's verdict on the state as it stands, so pods added one by one under
// Check make a valid plan. Spread and pod affinity depend on order, so any other change, a removal
// included, is valid only once Valid or Settle has found an order for it.
package constraint

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// A Host is an existing node or a planned machine. Callers only read it.
type Host struct {
	ID     int // for a node, its site
	Site   int
	Open   bool // false for a drained node, and for a machine that was closed
	Failed bool // it is not open, and is still a domain and counts against limits
	Free   model.Vector
	Seats  []Seat
	// Evicted marks the node's occupants that are gone; nil if none ever was.
	Evicted []bool

	held   []model.Token // once for each holder
	chosen []choice
	groups uint64 // has the groupBit of every order group that it has ever seated a pod of
}

// A Seat holds like pods that the plan puts on one host.
type Seat struct {
	Class   *model.Class
	Variant *Variant
	Pods    int
}

// A State is a plan in the making.
type State struct {
	*Rules
	// Hosts are the nodes, then the machines. A closed machine's entry is used again.
	Hosts []*Host
	// Left holds, by class, the pods still without a place.
	Left []int
	// Steps counts the work done. Searches add their own and budget by it.
	Steps int

	score    Score
	counts   counts
	supplies []int64 // what is left of each
	allowed  []int   // by budget
	choosers []int32 // by token
	seated   []int   // by quota
	idle     []int   // closed machines
	journal  []change
	scratch  model.Vector
	picked   []model.Token // scratch too

	twinDifferences map[[2]int]twinDifference
}

// NewState returns the cluster as it is, with nothing planned.
func NewState(b *Rules) *State {
	s := &State{
		Rules:    b,
		Left:     make([]int, len(b.Classes)),
		score:    Score{Unplaced: make([]int, b.Levels), Spend: make([]int64, b.Tiers)},
		choosers: make([]int32, len(b.Tokens)),
		seated:   make([]int, len(b.Quotas)),
		scratch:  make(model.Vector, len(b.Resources)),
	}
	s.counts = counts{b, make([]tally, len(b.Tallies)), make([]scope, len(b.Scopes)), &s.Steps}
	for _, supply := range b.Supplies {
		s.supplies = append(s.supplies, supply.Left)
	}
	for _, budget := range b.Budgets {
		s.allowed = append(s.allowed, budget.Allowed)
	}
	nodes, width := make([]Host, len(b.Nodes)), len(b.Resources)
	free := make(model.Vector, len(nodes)*width)
	s.Hosts = make([]*Host, 0, len(nodes)+len(nodes)/16)
	for i := range nodes {
		nodes[i] = Host{ID: i, Free: free[i*width : (i+1)*width : (i+1)*width]}
		s.Hosts = append(s.Hosts, &nodes[i])
		s.raise(&nodes[i], i)
	}
	for _, c := range b.Classes {
		s.want(c, c.Pods)
	}
	return s
}

// Machines returns the entries of Hosts that are not nodes, open or not.
func (s *State) Machines() []*Host { return s.Hosts[len(s.Nodes):] }

// Placed counts the pods that have a place, by class.
func (s *State) Placed() []int {
	pods := make([]int, len(s.Classes))
	for _, h := range s.Hosts {
		for _, seat := range h.Seats {
			pods[seat.Class.ID] += seat.Pods
		}
	}
	return pods
}

// Launch opens a machine. The caller has asked Launchable.
func (s *State) Launch(site int) *Host {
	if len(s.idle) == 0 {
		s.idle = append(s.idle, len(s.Hosts))
		s.Hosts = append(s.Hosts, &Host{ID: len(s.Hosts), Free: make(model.Vector, len(s.Resources))})
	}
	h := s.Hosts[s.idle[len(s.idle)-1]]
	s.record(change{op: opLaunch, host: h, unsettles: s.launch(h, site)})
	return h
}

// Close takes a machine's pods off it and cancels it.
func (s *State) Close(h *Host) {
	s.Clear(h)
	s.record(change{op: opClose, host: h, n: h.Site, unsettles: s.cancel(h)})
}

// Retype makes a machine another offer, with the same pods. The caller has asked Retypable.
func (s *State) Retype(h *Host, site int) {
	s.record(change{op: opRetype, host: h, n: h.Site})
	s.retype(h, site)
}

// Add seats n pods on a host, without checking.
func (s *State) Add(h *Host, c *model.Class, v *Variant, n int) {
	s.record(change{op: opSeat, host: h, class: c, variant: v, n: n})
	s.seat(h, c, v, n)
	if len(c.Needs) > 0 {
		s.choose(h, c, n)
	}
}

// Remove takes n seated pods off a host.
func (s *State) Remove(h *Host, c *model.Class, v *Variant, n int) {
	s.release(h, c, n)
	s.record(change{op: opSeat, host: h, class: c, variant: v, n: -n})
	s.seat(h, c, v, -n)
}

// Clear takes all planned pods off a host.
func (s *State) Clear(h *Host) {
	for len(h.Seats) > 0 {
		last := h.Seats[len(h.Seats)-1]
		s.Remove(h, last.Class, last.Variant, last.Pods)
	}
}

// Want adds n pods of a class to those to be placed, or withdraws them.
func (s *State) Want(c *model.Class, n int) {
	s.record(change{op: opWant, class: c, n: n})
	s.want(c, n)
}

// Evict takes one of a node's occupants off it, or puts it back.
func (s *State) Evict(h *Host, occupant int, gone bool) {
	s.record(change{op: opEvict, host: h, n: occupant, class: s.Nodes[h.ID].Occupants[occupant].Class})
	s.evict(h, occupant, gone)
}

// Drain takes a node out of the cluster. Its pods, planned and running, are to be placed again.
func (s *State) Drain(h *Host) {
	s.Clear(h)
	for _, o := range s.Nodes[h.ID].Occupants {
		if o.Moves != nil {
			s.Want(o.Moves, 1)
		}
	}
	s.record(change{op: opDrain, host: h, unsettles: s.lower(h)})
	s.draw(h.Site, -1)
}

// Fail is Drain for a node that stays in the cluster.
func (s *State) Fail(h *Host) {
	s.Drain(h)
	s.record(change{op: opFail, host: h})
	s.linger(h, 1)
}

// linger has a drained node count as a failed one does, or no longer.
func (s *State) linger(h *Host, n int) {
	h.Failed = n > 0
	s.draw(h.Site, n)
	for _, id := range s.watched {
		if !s.Scopes[id].DropsFailed {
			s.counts.enterDomain(id, s.placeOf(h), n)
		}
	}
}

func (s *State) want(c *model.Class, n int) {
	s.Left[c.ID] += n
	s.score.Unplaced[c.Level] += n
}

// raise brings a host into being with its residents, and reports whether that may upset planned pods.
func (s *State) raise(h *Host, site int) bool {
	h.Site, h.Open = site, true
	copy(h.Free, s.Sites[site].Room)
	for _, p := range s.Sites[site].Residents {
		s.bring(h, p, 1)
	}
	return s.counts.enterDomains(s.placeOf(h), 1)
}

func (s *State) lower(h *Host) bool {
	for _, p := range s.Sites[h.Site].Residents {
		s.bring(h, p, -1)
	}
	h.Open = false
	return s.counts.enterDomains(s.placeOf(h), -1)
}

func (s *State) launch(h *Host, site int) bool {
	s.idle = s.idle[:len(s.idle)-1]
	s.buy(site, 1)
	return s.raise(h, site)
}

func (s *State) cancel(h *Host) bool {
	s.idle = append(s.idle, h.ID)
	s.buy(h.Site, -1)
	return s.lower(h)
}

func (s *State) retype(h *Host, site int) {
	s.buy(h.Site, -1)
	h.Free.Add(s.Sites[h.Site].Room, -1)
	h.Site = site
	h.Free.Add(s.Sites[site].Room, 1)
	s.buy(site, 1)
}

func (s *State) seat(h *Host, c *model.Class, v *Variant, n int) {
	s.Steps++
	h.Free.Add(c.Request, -n)
	s.bring(h, c.Profile, n)
	s.want(c, -n)
	s.score.GivenUp += v.Cost * n
	for _, quota := range c.Quotas {
		s.seated[quota] += n
	}
	// Seats stay in order of class, so that undoing a change restores the host exactly.
	at, end := 0, len(h.Seats)
	for at < end {
		mid := (at + end) / 2
		if seat := &h.Seats[mid]; seat.Class.ID < c.ID || seat.Class == c && seat.Variant.Dropped < v.Dropped {
			at = mid + 1
		} else {
			end = mid
		}
	}
	switch {
	case at == len(h.Seats) || h.Seats[at].Class != c || h.Seats[at].Variant != v:
		h.Seats = slices.Insert(h.Seats, at, Seat{c, v, n})
		h.groups |= groupBit(v.group)
	case h.Seats[at].Pods == -n:
		h.Seats = slices.Delete(h.Seats, at, at+1)
	default:
		h.Seats[at].Pods += n
	}
}

func (s *State) evict(h *Host, occupant int, gone bool) {
	occupants := s.Nodes[h.ID].Occupants
	if h.Evicted == nil {
		h.Evicted = make([]bool, len(occupants))
	}
	n := 1
	if gone {
		n = -1
	}
	h.Evicted[occupant] = gone
	for _, id := range occupants[occupant].Budgets {
		s.allowed[id] += n
	}
	h.Free.Add(occupants[occupant].Class.Request, -n)
	s.bring(h, occupants[occupant].Class.Profile, n)
	for _, id := range occupants[occupant].Class.Counts {
		if s.Tallies[id].Sticky {
			s.counts.countIn(id, s.placeOf(h), -n)
		}
	}
}

// bring records all that n pods mean for a host except their size.
func (s *State) bring(h *Host, p *model.Profile, n int) {
	if len(p.Counts) > 0 {
		s.counts.count(p, s.placeOf(h), n)
	}
	for _, t := range p.Holds {
		s.hold(h, t, n)
	}
}
