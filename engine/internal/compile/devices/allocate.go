package devices

import (
	"cmp"
	"fmt"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
)

// These bound the searches. One that runs out finds no room, so a plan may be dearer for it, but not wrong.
const (
	mostTries  = 20_000 // devices tried for one pod
	mostDetour = 400    // allocations for one machine, beyond those of one order
)

// A Grant is one device that a request gets.
type Grant struct {
	Claim, Request string
	Device         int // in Stock.Devices

	held  Held
	ask   *ask
	claim *Claim
}

// An allocator gives one pod its devices as kube-scheduler does: the first that fit, going back on them for its later requests.
type allocator struct {
	*Shape
	state
	steps  []step
	grants []Grant
	tries  int
}

// allocate changes the state only if it succeeds.
func (shape *Shape) allocate(s *state, steps []step) ([]Grant, bool) {
	a := &allocator{Shape: shape, state: *s, tries: mostTries}
	for _, next := range steps {
		if !slices.Contains(shape.plugin, next.claim.Extended) && !slices.Contains(s.shared, next.claim.Shared) {
			a.steps = append(a.steps, next)
		}
	}
	if !a.request(0) {
		return nil, false
	}
	for _, g := range slices.Backward(a.grants) {
		if g.ask.admin { // such a claim keeps no other from the device
			shape.hold(*s, g.held, -1)
		}
		if key := g.claim.Shared; key != "" && !slices.Contains(s.shared, key) {
			s.shared = append(slices.Clip(s.shared), key)
		}
	}
	return a.grants, true
}

func (a *allocator) request(at int) bool {
	if at == len(a.steps) {
		return true
	}
	claim, asks := a.steps[at].claim, a.steps[at].request.asks
	room := resourcev1.AllocationResultsMaxSize
	for i := range a.grants {
		if a.grants[i].claim == claim {
			room--
		}
	}
	for i := range asks {
		options := a.options[asks[i].id]
		if a.failures[asks[i].id] != nil || asks[i].count == 0 && a.unsettled {
			return false
		}
		if count := cmp.Or(asks[i].count, len(options)); count > 0 && count <= room && a.pick(at, &asks[i], options, count) {
			return true
		}
	}
	return false
}

func (a *allocator) pick(at int, ask *ask, options []option, count int) bool {
	if count == 0 {
		return a.request(at + 1)
	}
	claim := a.steps[at].claim
	for i := 0; i+count <= len(options) && a.tries > 0; i++ {
		g := Grant{claim.Name, ask.name, options[i].device, Held{options[i].device, options[i].consumes}, ask, claim}
		if a.tries--; options[i].tainted || !a.free(&g) || !a.agrees(&g) {
			continue
		}
		a.hold(a.state, g.held, 1)
		a.grants = append(a.grants, g)
		if a.within(&g) && a.pick(at, ask, options[i+1:], count-1) {
			return true
		}
		a.grants = a.grants[:len(a.grants)-1]
		a.hold(a.state, g.held, -1)
	}
	return false
}

func (a *allocator) free(g *Grant) bool {
	if g.ask.admin {
		return !slices.ContainsFunc(a.grants, func(other Grant) bool { return other.claim == g.claim && other.Device == g.Device })
	}
	return a.parts[g.Device].shared || a.claims[g.Device] == 0
}

// within reports whether the gauges that a grant has drawn on could bear it.
func (a *allocator) within(g *Grant) bool {
	for _, draw := range a.parts[g.Device].counters {
		if a.left[draw.On] < 0 {
			return false
		}
	}
	for _, draw := range g.held.consumes {
		if a.left[draw.On] < 0 {
			return false
		}
	}
	return true
}

func (a *allocator) agrees(g *Grant) bool {
	for _, id := range g.ask.constraints {
		c := g.claim.constraints[id]
		own := a.parts[g.Device].values[c.attribute]
		if own == 0 || slices.ContainsFunc(a.grants, func(other Grant) bool {
			return other.claim == g.claim && slices.Contains(other.ask.constraints, id) && (a.parts[other.Device].values[c.attribute] == own) == c.distinct
		}) {
			return false
		}
	}
	return true
}

// empty returns the state of a machine on which no claim stands.
func (shape *Shape) empty() state {
	return state{claims: make([]int32, len(shape.parts)), left: slices.Clone(shape.whole)}
}

// CouldMeet reports whether the machine's devices would meet one request, were they all free.
func (shape *Shape) CouldMeet(claim *Claim, r *Request) bool {
	_, met := shape.allocate(new(shape.empty()), []step{{claim, r}})
	return met
}

// CouldServe is CouldMeet for all of a need's requests together.
func (shape *Shape) CouldServe(n *Need) bool {
	_, met := shape.allocate(new(shape.empty()), n.steps)
	return met
}

// Failure returns the error, if any, that a request's selectors meet on the machine's devices.
func (shape *Shape) Failure(r *Request) (err error) {
	for _, a := range r.asks {
		err = cmp.Or(err, shape.failures[a.id])
	}
	return err
}

// A Turn is one pod's, in an order of arrival.
type Turn struct {
	Need   *Need
	Grants []Grant
}

type orderer struct {
	*Shape
	kinds  []*Need
	left   []int // by kind
	turns  []Turn
	end    state
	failed map[string]bool
	budget int
}

// Order finds an order in which some pods, wave after wave, all get their devices beside those that are held. Since
// kube-scheduler takes the first devices that fit, a small claim that comes early can cut a large one off.
func (shape *Shape) Order(held []Held, waves ...[]*Need) (turns []Turn, found bool) {
	s := shape.start.clone()
	for _, h := range held {
		shape.hold(s, h, 1)
	}
	for _, pods := range waves {
		o := &orderer{Shape: shape, failed: map[string]bool{}, turns: turns}
		if !o.run(s, pods) {
			return nil, false
		}
		s, turns = o.end, o.turns
	}
	return turns, true
}

func (o *orderer) run(s state, pods []*Need) bool {
	pods = slices.DeleteFunc(slices.Clone(pods), func(n *Need) bool { return n.mayWait && !o.CouldServe(n) })
	slices.SortFunc(pods, func(a, b *Need) int { return cmp.Or(o.choice(a)-o.choice(b), a.ID-b.ID) })
	for i, n := range pods {
		if i == 0 || n != pods[i-1] {
			o.kinds, o.left = append(o.kinds, n), append(o.left, 0)
		}
		o.left[len(o.left)-1]++
	}
	o.budget = len(pods)*len(o.kinds) + mostDetour
	return o.next(s, len(pods))
}

// choice is less for a need that has fewer devices to choose from for each that it takes.
func (shape *Shape) choice(n *Need) int {
	least := 1 << 30
	for _, s := range n.steps {
		a := s.request.asks[0]
		least = min(least, 64*len(shape.options[a.id])/cmp.Or(a.count, 1<<10))
	}
	return least
}

func (o *orderer) next(s state, pods int) bool {
	if pods == 0 {
		o.end = s
		return true
	}
	if o.budget < 0 || len(o.failed) > 0 && o.failed[fmt.Sprint(s, o.left)] {
		return false
	}
	after, grants := make([]state, len(o.kinds)), make([][]Grant, len(o.kinds))
	for kind, n := range o.kinds {
		if o.left[kind] == 0 {
			continue
		}
		var met bool
		after[kind], o.budget = s.clone(), o.budget-1
		if grants[kind], met = o.allocate(&after[kind], n.steps); !met { // nor will it once more is in use
			return false
		}
	}
	for kind, n := range o.kinds {
		if o.left[kind] == 0 {
			continue
		}
		o.left[kind], o.turns = o.left[kind]-1, append(o.turns, Turn{n, grants[kind]})
		if o.next(after[kind], pods-1) {
			return true
		}
		o.left[kind], o.turns = o.left[kind]+1, o.turns[:len(o.turns)-1]
	}
	o.failed[fmt.Sprint(s, o.left)] = true
	return false
}
