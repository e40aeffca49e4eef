package rule

import (
	"fmt"
	"slices"
	"sync"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/devices"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// claimed gives pods the devices that they claim. What each request takes at the least is a resource, and where
// devices are interchangeable that is all. Other pods have a need, and hold a token that stands for it. So do the
// pods that run, for the devices that they have.
type claimed struct {
	*devices.Demand
	in       *Input
	first    int              // the resource of the first measure
	stocks   []*devices.Stock // by site
	shapes   map[*devices.Shape]*deviceShape
	order    []*devices.Shape
	personal map[*workload.Shape]bool // its pods differ in what they claim
	example  map[*workload.Shape]workload.Pod
	asks     []deviceAsk // by need
	checked  bool        // some pod has a need

	tokens  map[string]model.Token
	holders map[model.Token]deviceHolder
	remote  map[*devices.Device]model.Token
	tallies map[string]int
	dual    dualGPUs

	mu       sync.RWMutex
	verdicts map[uint64]bool
}

type deviceShape struct {
	sites model.Set
	token model.Token
}

// A deviceAsk is what follows from a need.
type deviceAsk struct {
	least   []model.Draw
	token   model.Token
	screens []*model.Screen
	remote  []*devices.Request
}

// A deviceHolder is a pod, as far as a machine's devices go.
type deviceHolder struct {
	need *devices.Need
	held []devices.Held
}

// mostVerdicts bounds the memory of sets of pods that have been tried together.
const mostVerdicts = 1 << 18

func deviceClaims(in *Input) classes.Rule {
	demand := devices.Read(in.Objects, in.Catalogue, in.Cluster, in.Pods, in.Findings)
	if demand == nil {
		return classes.Rule{}
	}
	c := &claimed{
		Demand: demand, in: in, shapes: map[*devices.Shape]*deviceShape{}, tokens: map[string]model.Token{}, holders: map[model.Token]deviceHolder{},
		remote: map[*devices.Device]model.Token{}, tallies: map[string]int{}, verdicts: map[uint64]bool{},
		personal: map[*workload.Shape]bool{}, example: map[*workload.Shape]workload.Pod{},
	}
	for p := range in.Pods.All() {
		first, known := c.example[p.Shape]
		if !known {
			first, c.example[p.Shape] = p, p
		}
		held, need := c.Use(p)
		_, firstNeed := c.Use(first)
		plugin := devices.HasPlugin(p.Size.List)
		c.personal[p.Shape] = c.personal[p.Shape] || held != nil || need != firstNeed || plugin != devices.HasPlugin(first.Size.List)
		c.dual.anyPlugin, c.dual.anyClaim = c.dual.anyPlugin || plugin, c.dual.anyClaim || c.ClaimsGPU(p)
	}
	for _, n := range c.Needs {
		for _, bound := range n.Bound {
			in.Asked.Note(slices.Concat(bound.Reach...)...)
		}
	}
	for device := range c.Free {
		in.Asked.Note(slices.Concat(device.Reach...)...)
	}
	// It is not Exhaustive: the search for an order is bounded.
	return classes.Rule{
		Resources: c.Measures, Prepare: c.prepare, Request: c.request, Ask: c.ask, Bring: c.bring, Grants: c.grants,
		Rule: constraint.Rule{Check: c.check, Choose: c.choose, Word: c.word, ByTokens: true, Ordered: true},
	}
}

func (c *claimed) prepare(x *sites.Index, _ int) {
	p, rooms, extended := x.Problem, map[*devices.Shape][]int64{}, c.Extended()
	if len(c.Measures) > 0 {
		c.first = slices.Index(p.Resources, c.Measures[0])
	}
	for site := range p.Sites {
		var stock *devices.Stock
		if p.IsNode(site) {
			stock = c.OfHost(x.Hosts[site])
		} else {
			stock = c.OfOffer(x.Offer(site))
		}
		if c.stocks = append(c.stocks, stock); c.shapes[stock.Shape] == nil {
			c.shapes[stock.Shape], c.order, rooms[stock.Shape] = &deviceShape{sites: model.NewSet(len(p.Sites))}, append(c.order, stock.Shape), c.Room(stock.Shape)
		}
		c.shapes[stock.Shape].sites.Add(site)
		room := x.Allocatable(site)
		copy(room[c.first:], rooms[stock.Shape])
		for _, name := range extended {
			if at := slices.Index(p.Resources, string(name)); at >= 0 && room[at] == 0 {
				room[at] = model.Unlimited // the devices decide
			}
		}
	}
	c.asks = make([]deviceAsk, len(c.Needs))
	for i, n := range c.Needs {
		c.asks[i] = c.askFor(x, n)
		c.checked = c.checked || !n.Plain || c.asks[i].remote != nil
	}
	for i := 0; i < len(c.order) && c.checked; i++ {
		shape := c.shapes[c.order[i]]
		shape.token = x.NewToken(model.TokenUse{Resource: model.None, Sites: x.Intern(shape.sites)})
	}
	c.dual.prepare(x, c.stocks)
}

func (c *claimed) draws(amounts []int64) (draws []model.Draw) {
	for i, amount := range amounts {
		if amount > 0 {
			draws = append(draws, model.Draw{On: c.first + i, Amount: amount})
		}
	}
	return draws
}

func (c *claimed) sitesWhere(x *sites.Index, holds func(*devices.Shape) bool) model.Set {
	set := x.None
	for _, shape := range c.order {
		if holds(shape) {
			set = set.Or(c.shapes[shape].sites)
		}
	}
	return set
}

func (c *claimed) askFor(x *sites.Index, n *devices.Need) deviceAsk {
	a := deviceAsk{least: c.draws(c.Least(n)), token: x.NewToken(model.TokenUse{Resource: model.None})}
	c.holders[a.token] = deviceHolder{need: n}
	switch {
	case n.Unmodelled != "":
		a.screens = append(a.screens, x.Refusal(model.Unsupported, "uses "+n.Unmodelled+", which is not modelled"))
	case n.Lacks != "":
		a.screens = append(a.screens, x.Refusal(model.Device, n.Lacks))
	}
	for _, bound := range n.Bound {
		a.screens = append(a.screens, x.Screen(model.Device, x.MatchingAny(bound.Reach),
			"uses the ResourceClaim "+bound.Key+", whose devices need "+match.DescribeAny(bound.Reach)))
	}
	for _, claim := range n.Claims {
		for _, r := range claim.Requests {
			able := c.sitesWhere(x, func(shape *devices.Shape) bool { return shape.CouldMeet(claim, r) })
			if r.Remote() != nil {
				a.remote, able = append(a.remote, r), c.reach(x, r)
			}
			a.screens = append(a.screens, x.Screen(model.Device, able, c.Describe(claim, r)))
		}
	}
	together := c.sitesWhere(x, func(shape *devices.Shape) bool { return shape.CouldServe(n) })
	if !x.Passing(a.screens).Within(together) {
		a.screens = append(a.screens, x.Screen(model.Device, together, "needs at once the "+c.DescribeAll(n)))
	}
	return a
}

// reach gives a request's free devices their tokens, and returns the sites that reach one of them.
func (c *claimed) reach(x *sites.Index, r *devices.Request) model.Set {
	reached := x.None
	for _, device := range r.Remote() {
		from := x.MatchingAny(device.Reach)
		if _, known := c.remote[device]; !known && c.Free[device] {
			c.remote[device] = x.NewToken(model.TokenUse{Resource: model.None, Sites: from})
		}
		reached = reached.Or(from)
	}
	return reached
}

func (c *claimed) request(p workload.Pod) []model.Draw {
	switch held, need := c.Use(p); {
	case need != nil:
		return c.asks[need.ID].least
	case held != nil:
		stock := c.OfHost(c.in.Cluster.ByName[p.Node])
		return c.draws(c.Taken(stock.Shape, stock.Resolve(held)))
	}
	return nil
}

func (c *claimed) podOf(d *classes.Draft) workload.Pod {
	if c.personal[d.Shape] {
		return d.Pod()
	}
	return c.example[d.Shape]
}

func (c *claimed) ask(x *sites.Index, d *classes.Draft) {
	p := c.podOf(d)
	_, need := c.Use(p)
	c.dual.ask(d, c.ClaimsGPU(p), devices.HasPlugin(p.Size.List))
	if need == nil {
		return
	}
	c.screenFailures(x, d, need)
	if d.Screen(c.asks[need.ID].screens...); !need.Plain || c.asks[need.ID].remote != nil {
		d.Need(need.ID)
	}
	for _, claim := range need.Claims {
		if claim.Shared == "" {
			continue
		}
		if _, known := c.tallies[claim.Shared]; !known {
			c.tallies[claim.Shared] = x.NewTally(x.Scope(match.NameField, x.All))
		}
		tally := c.tallies[claim.Shared]
		d.Guard(model.Guard{
			Reason: model.Affinity, Cause: model.Device, Self: true, Tally: tally, Peers: []int{tally},
			Text: "must share a node with the other users of the ResourceClaim " + claim.Shared,
		}, 0)
		d.Join(tally)
	}
}

// screenFailures refuses a pod whose selector fails on any node that it may use, since kube-scheduler then gives up the whole attempt.
func (c *claimed) screenFailures(x *sites.Index, d *classes.Draft, need *devices.Need) {
	for _, claim := range need.Claims {
		for _, r := range claim.Requests {
			for _, shape := range c.order {
				err := shape.Failure(r)
				if err == nil {
					continue
				}
				met := slices.Collect(x.Passing(d.Screens).And(c.shapes[shape].sites).All())
				if len(met) > 0 && x.Problem.IsNode(met[0]) {
					d.Screen(x.Refusal(model.Device, r.Failing(err)))
				}
				d.Screen(x.Screen(model.Device, x.All.Without(c.shapes[shape].sites), r.Failing(err)))
			}
		}
	}
}

func (c *claimed) bring(x *sites.Index, d *classes.Draft) {
	p := c.podOf(d)
	held, need := c.Use(p)
	c.dual.bring(d, c.ClaimsGPU(p), devices.HasPlugin(p.Size.List))
	switch {
	case need != nil && !need.Plain:
		d.Hold(c.asks[need.ID].token)
	case held != nil && c.checked:
		own := c.OfHost(c.in.Cluster.ByName[p.Node]).Resolve(held)
		key := fmt.Sprint(own)
		if _, known := c.tokens[key]; !known {
			c.tokens[key] = x.NewToken(model.TokenUse{Resource: model.None})
			c.holders[c.tokens[key]] = deviceHolder{held: own}
		}
		d.Hold(c.tokens[key])
	}
}

// choose picks the token of the host's kind of machine, so that it may become only another of that kind, and the
// first free devices of those that many nodes reach.
func (c *claimed) choose(s *constraint.State, need int, h *constraint.Host, chosen []model.Token) []model.Token {
	chosen, _ = c.chooseRemote(s, need, h, append(chosen, c.shapes[c.stocks[h.Site].Shape].token))
	return chosen
}

func (c *claimed) chooseRemote(s *constraint.State, need int, h *constraint.Host, chosen []model.Token) (_ []model.Token, unmet int) {
	for i, r := range c.asks[need].remote {
		wanted := r.Count()
		for _, device := range r.Remote() {
			token, free := c.remote[device]
			if wanted > 0 && free && s.Tokens[token].Sites.Has(h.Site) && (device.Reusable() || !s.Chosen(token) && !slices.Contains(chosen, token)) {
				chosen, wanted = append(chosen, token), wanted-1
			}
		}
		if wanted > 0 {
			return chosen, i
		}
	}
	return chosen, model.None
}

// mix spreads a number over 64 bits, so that sums tell sets apart.
func mix(n uint64) uint64 {
	n = (n + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>29) * 0x94d049bb133111eb
	return n ^ n>>32
}

func (c *claimed) check(s *constraint.State, need int, h *constraint.Host) constraint.Refusal {
	var buffer [32]model.Token
	if _, unmet := c.chooseRemote(s, need, h, buffer[:0]); unmet != model.None {
		return constraint.Refusal{Reason: model.Device, Item: unmet}
	}
	if c.Needs[need].Plain {
		return constraint.Refusal{}
	}
	shape := c.stocks[h.Site].Shape
	key := mix(^uint64(shape.ID)) + mix(uint64(c.asks[need].token))
	for _, token := range h.Held() {
		if _, ours := c.holders[token]; ours {
			key += mix(uint64(token))
		}
	}
	c.mu.RLock()
	fits, known := c.verdicts[key]
	c.mu.RUnlock()
	if !known {
		held, pods := c.on(h)
		_, fits = shape.Order(held, append(pods, c.Needs[need]))
		c.mu.Lock()
		if len(c.verdicts) >= mostVerdicts {
			clear(c.verdicts)
		}
		c.verdicts[key] = fits
		c.mu.Unlock()
	}
	if !fits {
		return constraint.Refusal{Reason: model.Device, Item: model.None}
	}
	return constraint.Refusal{}
}

func (c *claimed) on(h *constraint.Host) (held []devices.Held, pods []*devices.Need) {
	for _, token := range h.Held() {
		if holder := c.holders[token]; holder.need != nil {
			pods = append(pods, holder.need)
		} else {
			held = append(held, holder.held...)
		}
	}
	return held, pods
}

func (c *claimed) word(_ *constraint.State, need, _ int, r constraint.Refusal) string {
	if r.Item != model.None {
		return c.Describe(nil, c.asks[need].remote[r.Item]) + ", and too few of those in reach are free"
	}
	return "needs " + c.DescribeAll(c.Needs[need]) + ", and those that would do are in use, or share their hardware with some that are"
}

// grants plays the allocations on one host. Those pods that run without one come in their turn, and are left out of the answer.
func (c *claimed) grants(h *constraint.Host, running []workload.Pod, planned [][]workload.Pod) (grants []classes.Grant, ok bool) {
	stock, waiting := c.stocks[h.Site], map[*devices.Need][]string{}
	var held []devices.Held
	waves := [][]*devices.Need{nil}
	add := func(p workload.Pod, name string) {
		allocation, need := c.Use(p)
		if held = append(held, stock.Resolve(allocation)...); need != nil {
			waves[len(waves)-1], waiting[need] = append(waves[len(waves)-1], need), append(waiting[need], name)
		}
	}
	for _, p := range running {
		add(p, "")
	}
	for _, wave := range planned {
		before := len(waves[len(waves)-1])
		for _, p := range wave {
			add(p, p.Key())
		}
		if len(waves[len(waves)-1]) > before {
			waves = append(waves, nil)
		}
	}
	turns, ok := stock.Shape.Order(held, waves...)
	remote := slices.Clone(h.Held())
	for _, turn := range turns {
		pod := waiting[turn.Need][0]
		if waiting[turn.Need] = waiting[turn.Need][1:]; pod == "" {
			continue
		}
		for _, g := range turn.Grants {
			id := stock.Devices[g.Device].ID
			grants = append(grants, classes.Grant{Pod: pod, Claim: g.Claim, Request: g.Request, Driver: id.Driver, Pool: id.Pool, Device: id.Name})
		}
		grants = append(grants, c.remoteGrants(pod, turn.Need, &remote)...)
	}
	return grants, ok
}

// remoteGrants hands a pod some of the devices that were chosen on its host.
func (c *claimed) remoteGrants(pod string, need *devices.Need, chosen *[]model.Token) (grants []classes.Grant) {
	for _, claim := range need.Claims {
		for _, r := range claim.Requests {
			wanted := r.Count()
			for _, device := range r.Remote() {
				token, free := c.remote[device]
				if at := slices.Index(*chosen, token); free && at >= 0 && wanted > 0 {
					*chosen, wanted = slices.Delete(*chosen, at, at+1), wanted-1
					grants = append(grants, classes.Grant{Pod: pod, Claim: claim.Name, Request: r.Name, Driver: device.Driver, Pool: device.Pool, Device: device.ID.Name})
				}
			}
		}
	}
	return grants
}
