package workload

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A settlement is the pods of a table that simply run, on their hosts and by shape. Calls share it, and each pays
// only for the hosts on which it differs. So nothing that every call does may go through all running pods.
type settlement struct {
	running    [][]Running
	seats      [][]seat // by shape
	loose      []*intake.Pod
	shapes     []*Shape
	sizes      []*Size
	population population
	byLikeness recent[Likeness, Shape]
	bySize     recent[sizeKey, Size]

	before  *settlement // that it is a change to, or nil
	sharing []sharing   // with that

	mu      sync.Mutex
	loads   map[string][]int64 // by resource and host
	filings filings
}

// A seat is a place in Pods.Running.
type seat struct{ site, index int32 }

// A population counts the running pods of each shape and size.
type population struct {
	ofShape, ofSize []int32
	pods            int32
}

func (n *population) add(p Pod, pods int32) {
	n.ofShape = append(n.ofShape, make([]int32, max(0, p.Shape.Index+1-len(n.ofShape)))...)
	n.ofSize = append(n.ofSize, make([]int32, max(0, p.Size.Index+1-len(n.ofSize)))...)
	n.ofShape[p.Shape.Index] += pods
	n.ofSize[p.Size.Index] += pods
	n.pods += pods
}

// A sharing says how far a host's list of running pods is still the settlement's.
type sharing uint8

const (
	shared  sharing = iota
	copied          // it has the same pods in the same order
	changed         // it may not
)

// settle returns the settlement that follows from some changes to another, which may be nil.
func settle(objects *intake.Inventory, cluster *hosts.Cluster, before *settlement, changes intake.Changes) *settlement {
	c := newDescriber(objects, cluster, len(changes.Added))
	s := &settlement{loose: c.beginWith(cmp.Or(before, c.settled), changes), before: before, loads: map[string][]int64{}, sharing: c.sharing}
	s.running, s.shapes, s.sizes, s.population, s.byLikeness, s.bySize = c.Running, c.Shapes, c.Sizes, c.population, c.runningShapes, c.runningSizes
	s.byLikeness.under, s.bySize.under = &c.settled.byLikeness, &c.settled.bySize
	s.seats = make([][]seat, len(c.Shapes))
	all := make([]seat, c.population.pods)
	for i, shape := range c.Shapes {
		s.seats[i], all = all[:0:c.population.ofShape[i]], all[c.population.ofShape[i]:]
		for site, at := range c.RunningOf(shape) {
			s.seats[i] = append(s.seats[i], seat{int32(site), int32(at)})
		}
	}
	return s
}

// settledOn returns the host of a pod that runs there, whatever its controller is; else nil.
func (c *gatherer) settledOn(p *intake.Pod) *hosts.Host {
	if c.lastHost == nil || c.lastHost.Name != p.Node { // a node's pods come in runs
		c.lastHost = c.cluster.ByName[p.Node]
	}
	if c.lastHost.Vacated() || p.Finished() {
		return nil
	}
	return c.lastHost
}

// runSettled puts such pods on their hosts, and returns the others.
func (c *gatherer) runSettled(pods []*intake.Pod) (loose []*intake.Pod) {
	for _, p := range pods {
		if h := c.settledOn(p); h != nil {
			c.run(p, h)
		} else {
			loose = append(loose, p)
		}
	}
	return loose
}

// beginWith takes a settlement, and makes some changes to it. It returns the pods that are not settled.
func (c *gatherer) beginWith(s *settlement, changes intake.Changes) []*intake.Pod {
	copy(c.Running, s.running)
	c.settled, c.Shapes, c.Sizes = s, withRoom(s.shapes), slices.Clone(s.sizes)
	c.population = population{slices.Clone(s.population.ofShape), slices.Clone(s.population.ofSize), s.population.pods}
	for p := range changes.Gone {
		if h := c.settledOn(p); h != nil {
			at := slices.IndexFunc(c.Running[h.Site], func(r Running) bool { return r.Pod.Pod == p })
			c.population.add(c.Running[h.Site][at].Pod, -1)
			c.Running[h.Site] = slices.Delete(c.own(h.Site, changed), at, at+1)
		}
	}
	loose := slices.DeleteFunc(slices.Clone(s.loose), func(p *intake.Pod) bool { return changes.Gone[p] })
	return append(loose, c.runSettled(changes.Added)...)
}

// withRoom returns a copy to which a few candidates' shapes can be added.
func withRoom(shapes []*Shape) []*Shape { return append(make([]*Shape, 0, len(shapes)+64), shapes...) }

// own returns a host's running pods, for changing.
func (p *Pods) own(site int, use sharing) []Running {
	if p.sharing[site] == shared {
		p.Running[site] = slices.Clone(p.Running[site])
	}
	if p.sharing[site] = max(p.sharing[site], use); use == changed {
		p.moreSeats = nil
	}
	return p.Running[site]
}

func (c *gatherer) run(p *intake.Pod, h *hosts.Host) {
	r := Running{Pod{Pod: p}, model.None}
	c.describe(&r.Pod, true)
	c.population.add(r.Pod, 1)
	c.Running[h.Site] = append(c.own(h.Site, changed), r)
}

// Of a shape or size whose pods have all gone, nothing may show.
var (
	noLikeness = Likeness{Labels: intake.NewLabelSet(nil), Meta: &intake.Meta{}, Rules: &corev1.PodSpec{}}
	noSize     = &Size{}
)

func (c *gatherer) forgetTheGone() {
	for i, pods := range c.population.ofShape[:len(c.settled.shapes)] {
		if pods == 0 {
			c.Shapes[i] = &Shape{Likeness: noLikeness, Index: i}
		}
	}
	for i := range c.settled.sizes {
		if c.population.ofSize[i] == 0 {
			c.Sizes[i] = noSize
		}
	}
}

// findSeats indexes the pods of the hosts that have changed, unless that is done.
func (p *Pods) findSeats() {
	if p.moreSeats != nil {
		return
	}
	if p.moreSeats = [][]seat{}; slices.Contains(p.sharing, changed) {
		p.moreSeats = make([][]seat, len(p.Shapes))
	}
	for site, running := range p.Running {
		for i := 0; p.sharing[site] == changed && i < len(running); i++ {
			at := running[i].Shape.Index
			p.moreSeats[at] = append(p.moreSeats[at], seat{int32(site), int32(i)})
		}
	}
}

// RunningOf yields the host of each running pod of a shape, and its place among that host's.
func (p *Pods) RunningOf(s *Shape) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		p.findSeats()
		if s.Index < len(p.settled.seats) {
			for _, at := range p.settled.seats[s.Index] {
				if p.sharing[at.site] != changed && !yield(int(at.site), int(at.index)) {
					return
				}
			}
		}
		for i := 0; s.Index < len(p.moreSeats) && i < len(p.moreSeats[s.Index]); i++ {
			if at := p.moreSeats[s.Index][i]; !yield(int(at.site), int(at.index)) {
				return
			}
		}
	}
}

// Grouped reports whether any running pod of a host may be in a group.
func (p *Pods) Grouped(site int) bool { return p.sharing[site] != shared }

// mostLoads bounds the resources for which a settlement keeps its hosts' loads.
const mostLoads = 16

// Loads returns what the running pods of each host take of a resource, up to twice model.Huge.
func (p *Pods) Loads(resource string) []int64 {
	return sumLoads(p.settled.loadsOf(resource), p.Running, p.sharing, len(p.Sizes), resource)
}

func (s *settlement) loadsOf(resource string) []int64 {
	if s == nil || s.running == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	loads := s.loads[resource]
	if loads == nil {
		if loads = sumLoads(s.before.loadsOf(resource), s.running, s.sharing, len(s.sizes), resource); len(s.loads) < mostLoads {
			s.loads[resource] = loads
		}
	}
	return loads
}

// sumLoads works out anew the loads of the hosts that have changed.
func sumLoads(before []int64, running [][]Running, sharing []sharing, sizes int, resource string) []int64 {
	loads := make([]int64, len(running))
	copy(loads, before)
	amounts := make([]int64, sizes) // plus one, once known
	for site, pods := range running {
		if sharing[site] != changed {
			continue
		}
		loads[site] = 0
		for i := range pods {
			size := pods[i].Size
			if amounts[size.Index] == 0 {
				amounts[size.Index] = size.Amount(resource) + 1
			}
			loads[site] = min(2*model.Huge, loads[site]+amounts[size.Index]-1)
		}
	}
	return loads
}
