package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/relax"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A packer launches machines for a backlog, one at a time. Each is for the largest pod left, and is
// whichever of the offers that the fluid relaxation favours turns out to give most for its price.
type packer struct {
	planner *work.Planner
	backlog *lots.Backlog
	filler  *filler
	offers  []int
	demand  *relax.Demand
	prices  *relax.Prices
	due     float64   // the backlog's size at which the prices are stale
	ranking []int     // indices into offers, the most promising first
	promise []float64 // by offer: its worth for its cost, if it could be filled
	// Offers of one kind have about the same shape and size. Shortfall says, by kind, how far the last
	// one tried fell short of its promise.
	kind      []int
	shortfall []float64
	tried     []int
	urgent    []*lots.Lot // those that need most of the machines to come, so that each must take some

	launched []*constraint.Host
	best     []lots.Take
}

func newPacker(p *work.Planner, all []*lots.Lot, offers *work.Offers) *packer {
	f := newFiller(p, all, offers.Set())
	return &packer{
		planner: p, backlog: f.backlog, filler: f, offers: offers.Sites, demand: relax.NewDemand(p, f.backlog),
		promise: make([]float64, len(offers.Sites)), kind: offers.Kinds(), shortfall: make([]float64, slices.Max(offers.Kinds())+1),
	}
}

func (k *packer) size() float64 {
	total := 0.0
	for _, g := range k.backlog.Groups {
		total += work.Worth(g.Demand, k.planner.Index.Scale)
	}
	return total
}

// reprice solves the relaxation for what is left, and ranks the offers by it.
func (k *packer) reprice() {
	p := k.planner
	k.backlog.Tidy()
	k.demand.Count()
	k.prices = relax.Fluid(p, k.demand, k.offers, 0)
	k.demand.PriceGroups(p.Index.Scale)
	k.due = k.size() * (1 - tuning.RepriceShare*tuning.RepriceTrials/float64(min(p.Tactics.Trials, tuning.RepriceTrials)))

	promise := k.promise
	k.ranking = k.ranking[:0]
	for _, g := range k.backlog.Groups {
		g.Hosts = 0
	}
	for i, site := range k.offers {
		promise[i] = (k.prices.Worth[i] + 1) / (k.prices.Cost[i] + 1)
		if random := p.Tactics.Random; random != nil {
			promise[i] *= 1 + tuning.PromiseNoise*random.Float64()
		}
		k.ranking = append(k.ranking, i)
		if buy := k.prices.Buy[i]; buy > tuning.SolverTolerance {
			promise[i] += tuning.BoughtTieBreak * buy / (buy + 1)
			k.expectHosts(site, buy)
		}
	}
	slices.SortFunc(k.ranking, func(a, b int) int {
		if promise[a] == promise[b] {
			return b - a // of offers as good, the larger makes fewer machines
		}
		return cmp.Compare(promise[b], promise[a])
	})
	p.State.Steps += tuning.StepsPerOffer * len(k.offers)
	k.urgent = k.urgent[:0]
	for _, l := range k.backlog.Capped {
		if l.Cap.Need() >= tuning.UrgentShare*l.Group.Hosts {
			k.urgent = append(k.urgent, l)
		}
	}
}

// expectHosts adds machines of one offer to those that the site groups are to get.
func (k *packer) expectHosts(site int, machines float64) {
	for _, g := range k.backlog.Groups {
		if g.Sites.Has(site) {
			g.Hosts += machines
		}
	}
}

// anchor returns the lot that is hardest to place well.
func (k *packer) anchor() *lots.Lot {
	var best *lots.Lot
	most := -1.0
	for _, g := range k.backlog.Groups {
		for _, sh := range g.Shapes {
			for len(sh.Lots) > 0 && sh.Lots[0].Left == 0 {
				sh.Lots = sh.Lots[1:]
			}
			if len(sh.Lots) > 0 {
				if worth := sh.Lots[0].Class.Request.Worth(g.Price); worth > most {
					best, most = sh.Lots[0], worth
				}
			}
		}
		k.planner.State.Steps += 1 + len(g.Shapes)/tuning.AnchorShapesPerStep
	}
	return best
}

// run launches machines until the backlog is used up. Lots that no offer takes are left as they are.
func (k *packer) run() {
	var refused []lots.Take
	for k.backlog.Left > 0 && !k.planner.Expired() {
		if k.prices == nil || k.size() < k.due {
			k.reprice()
		}
		lots.SortByNeed(k.urgent)
		anchor := k.anchor()
		offer := k.choose(anchor, k.withCompanion(anchor))
		if offer == model.None {
			offer = k.choose(anchor, anchor.Class.Request)
		}
		if offer != model.None && k.commit(offer) {
			continue
		}
		refused = append(refused, lots.Take{Lot: anchor, Pods: anchor.Left})
		k.backlog.Add(anchor, -anchor.Left)
	}
	for _, t := range refused {
		t.Lot.Left = t.Pods
	}
}

// withCompanion adds to the anchor's request that of a pod which every machine must take, if there is one.
func (k *packer) withCompanion(anchor *lots.Lot) model.Vector {
	for _, l := range k.urgent {
		if need := l.Cap.Need(); need <= 1 || need < tuning.CompanionShare*l.Group.Hosts || l.Cap == anchor.Cap {
			break
		}
		if l.Left > 0 && l.Group.Sites.Meets(anchor.Group.Sites) {
			both := slices.Clone(anchor.Class.Request)
			both.AddCapped(l.Class.Request, 1)
			return both
		}
	}
	return anchor.Class.Request
}

// choose tries offers that hold the need for the anchor, and leaves the best one's filling in k.best.
func (k *packer) choose(anchor *lots.Lot, need model.Vector) int {
	s, f, trials := k.planner.State, k.filler, k.planner.Tactics.Trials
	best, bestScore := model.None, math.Inf(-1)
	k.tried = k.tried[:0]
	for len(k.tried) < trials || best == model.None {
		i := k.nextToTry(anchor, need, bestScore)
		if i == model.None {
			break
		}
		mark := s.Mark()
		score, used := k.try(i, anchor)
		k.tried, k.shortfall[k.kind[i]] = append(k.tried, i), max(0, k.promise[i]-score)
		score += k.bonus(used)
		if len(f.taken) > 0 && score > bestScore {
			best, bestScore, k.best = used, score, append(k.best[:0], f.taken...)
		}
		f.putBack()
		s.Rollback(mark)
	}
	for kind := range k.shortfall { // the pods left change, so old results fade
		k.shortfall[kind] *= 1 - min(tuning.MostFade, tuning.ShortfallFade*float64(trials))
	}
	return best
}

// bonus favours the offers that the relaxation still wants a whole machine of.
func (k *packer) bonus(offer int) float64 {
	if k.prices.Buy[offer] >= tuning.WholeMachine {
		return tuning.WantedBonus
	}
	return 0
}

// nextToTry returns the offer that is expected to score highest, or None if none is expected to beat the best so far.
func (k *packer) nextToTry(anchor *lots.Lot, need model.Vector, toBeat float64) int {
	s, next := k.planner.State, model.None
	toBeat += tuning.TrialMargin
	for _, i := range k.ranking {
		if k.promise[i]+tuning.WantedBonus <= toBeat {
			break
		}
		site, expected := k.offers[i], k.promise[i]+k.bonus(i)-k.shortfall[k.kind[i]]
		if expected > toBeat && anchor.Group.Sites.Has(site) && s.Sites[site].Room.Holds(need) &&
			!s.Launchable(site).Refused() && !slices.Contains(k.tried, i) {
			next, toBeat = i, expected
		}
	}
	s.Steps += len(k.ranking) / tuning.RankedOffersPerStep
	return next
}

// try fills one machine of an offer. It returns what the load is worth for its cost, on the offer
// that holds it most cheaply.
func (k *packer) try(offer int, anchor *lots.Lot) (score float64, used int) {
	s, f := k.planner.State, k.filler
	h := s.Launch(k.offers[offer])
	if !f.begin(h) || f.seat(anchor, 1) == 0 {
		return 0, offer
	}
	f.seatFirst(k.urgent)
	f.fill()
	worth, cost := k.worth(f.taken, h.Site), k.prices.Cost
	used = offer
	if worth < tuning.RetypeBelow*cost[offer] {
		cpu := s.Sites[h.Site].Room[model.CPU] - h.Free[model.CPU]
		for i, site := range k.offers[:offer] {
			if cost[i] < cost[used] && s.Sites[site].Room[model.CPU] >= cpu && s.Retypable(h, site, nil) {
				used = i
			}
		}
		s.Steps += offer / tuning.SizedOffersPerStep
	}
	return (worth + 1) / (cost[used] + 1), used
}

// worth returns what a load on a site is worth: its resources, and its share of the hosts that caps call for.
func (k *packer) worth(load []lots.Take, site int) float64 {
	worth := 0.0
	for _, t := range load {
		worth += t.Lot.Class.Request.Worth(t.Lot.Group.Price) * float64(t.Pods)
	}
	for _, row := range k.demand.Rows {
		if price := row.HostPrice(); price > 0 && row.Sites.Has(site) {
			pods := 0
			for _, t := range load {
				if t.Lot.Cap != nil && t.Lot.Cap.Rule == row.Rule {
					pods += t.Pods
				}
			}
			worth += price * float64(pods) / float64(row.Rule.Most)
		}
	}
	return worth
}

// commit launches the best filling, and again while the relaxation wants more of the kind.
func (k *packer) commit(offer int) bool {
	buy, site := k.prices.Buy, k.offers[offer]
	for first := true; ; first = false {
		if !k.launchWith(site, k.best) {
			return !first
		}
		k.expectHosts(site, -1)
		buy[offer]--
		if buy[offer] < tuning.WholeMachine && buy[offer] > tuning.WholeMachine-1 { // that was the last that it wanted
			k.due = math.Inf(1)
		}
		if k.size() < k.due || k.planner.State.Launchable(site).Refused() || !enoughLeft(k.best) || k.planner.Expired() {
			return true
		}
	}
}

// enoughLeft reports whether the lots could give the takes, of which several may be of one lot.
func enoughLeft(takes []lots.Take) bool {
	enough := true
	for _, t := range takes {
		t.Lot.Left -= t.Pods
		enough = enough && t.Lot.Left >= 0
	}
	for _, t := range takes {
		t.Lot.Left += t.Pods
	}
	return enough
}

// launchPatterns launches the whole machines of the pattern program's solution. The rest is left in the backlog.
func (k *packer) launchPatterns(budget int) {
	var all []*lots.Lot
	for _, g := range k.backlog.Groups {
		for _, sh := range g.Shapes {
			all = append(all, sh.Lots...)
		}
	}
	p := k.planner
	all = lots.Merge(all, func(l *lots.Lot) model.Set { return l.Group.Sites })
	program := relax.SolvePatterns(p, relax.Question{Lots: all, Offers: k.offers, Budget: budget})
	if program == nil {
		return
	}
	for column, x := range program.Solution() {
		// A load may list more of a lot than is left, if that lot is worth nothing.
		load := program.Patterns[column]
		for ; x > tuning.PatternWhole && !p.State.Launchable(load.Site).Refused() && k.launchWith(load.Site, load.Takes); x-- {
			work.Downsize(p, k.filler.host)
		}
	}
}

// launchWith opens a machine and seats on it as many of the pods as it takes, if it takes any.
func (k *packer) launchWith(site int, takes []lots.Take) bool {
	s, f := k.planner.State, k.filler
	mark := s.Mark()
	f.fills++
	f.host = s.Launch(site)
	for _, t := range takes {
		f.seatTake(t)
	}
	if len(f.taken) == 0 {
		s.Rollback(mark)
		return false
	}
	k.launched, f.taken = append(k.launched, f.host), f.taken[:0]
	return true
}
