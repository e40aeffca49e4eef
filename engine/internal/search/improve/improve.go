// Package improve makes a valid plan better by local changes, and never makes it worse.
package improve

import (
	"math/rand/v2"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/place"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A repacker draws hosts to empty and fill again.
type repacker struct {
	planner         *work.Planner
	random          *rand.Rand
	machines, nodes []*constraint.Host // those whose pods may move
	slack           int64              // by which a move may raise the price
	load            model.Vector       // scratch
}

// Repack packs a few machines at a time again, the wasteful more often, and keeps what is no worse.
func Repack(p *work.Planner, steps int, random *rand.Rand) { repack(p, model.None, steps, random, 0) }

// Anneal is Repack that at first also keeps moves which cost a little, and so gets out of a plan that no
// single move improves. It replaces the planner's state if it ends with a better one.
func Anneal(p *work.Planner, steps int, random *rand.Rand) {
	q := p.Fork()
	repack(q, model.None, steps, random, tuning.Heat*float64(q.State.Price())/float64(max(1, q.State.Score().Machines)))
	p.Adopt(q)
}

// repack lets a move raise the price by up to the heat, and by less as the steps run out. It keeps to one pool, unless that is None.
func repack(p *work.Planner, pool, steps int, random *rand.Rand, heat float64) {
	if p.Offers.Empty() {
		return
	}
	s := p.State
	r := &repacker{planner: p, random: random, nodes: rearrangeable(p), load: make(model.Vector, len(s.Resources))}
	for end, stale, failures := s.Steps+steps, true, 0; s.Steps < end && !p.Expired(); {
		if stale {
			r.machines = machinesOf(p, pool)
			s.Steps += len(r.machines) / tuning.MachinesPerStep
		}
		pairs := (len(r.machines) + len(r.nodes)) * len(r.machines)
		if pairs == 0 || failures > tuning.Patience+tuning.PatiencePerPair*pairs {
			return
		}
		r.slack = int64(heat * random.Float64() * max(0, float64(end-s.Steps)/float64(steps)-tuning.ColdShare))
		ruined, spare := r.choose()
		before := s.Score()
		if random.IntN(tuning.ScatterOneIn) == 0 {
			stale = scatter(p, ruined[0])
		} else {
			stale = r.refill(ruined, spare)
		}
		if s.Compare(before) < 0 {
			failures = 0
		}
		failures++
		s.Steps += tuning.StepsPerMove
		s.Commit()
	}
}

// choose returns hosts to empty, of which the first is a machine, and hosts that may take their pods.
func (r *repacker) choose() (ruined, spare []*constraint.Host) {
	rounds := 1 + r.random.IntN(min(len(r.machines), tuning.MostRounds))
	like := r.draw(rounds, nil)
	ruined = append(ruined, like)
	if r.random.IntN(tuning.AnyTwinOneIn) == 0 {
		like = nil
	}
	more := r.random.IntN(tuning.MostRuined)
	for i := range more + tuning.SpareMachines {
		switch h := r.draw(1+r.random.IntN(rounds), like); {
		case h == nil || slices.Contains(ruined, h) || slices.Contains(spare, h):
		case i < more:
			ruined = append(ruined, h)
		default:
			spare = append(spare, h)
		}
	}
	// Which pods get the nodes' room is open to change too.
	for len(r.nodes) > 0 && r.random.IntN(tuning.NodeOddsOutOf) < tuning.NodeOdds {
		if h := r.nodes[r.random.IntN(len(r.nodes))]; !slices.Contains(ruined, h) {
			ruined, spare = append(ruined, h), append(spare, h)
		}
	}
	return ruined, spare
}

// draw holds a tournament, which favours waste without sorting. Given like, only its twins take part.
func (r *repacker) draw(rounds int, like *constraint.Host) *constraint.Host {
	s, prices := r.planner.State, r.planner.Index.UnitPrice
	waste := func(h *constraint.Host) float64 {
		return float64(s.Sites[h.Site].Price) - s.Load(h, r.load).Worth(prices)
	}
	var best *constraint.Host
	for tries := 0; rounds > 0 && tries < tuning.DrawsPerRound*(rounds+1); tries++ {
		h := r.machines[r.random.IntN(len(r.machines))]
		if like != nil && s.Sites[h.Site].Twin != s.Sites[like.Site].Twin {
			continue
		}
		rounds--
		if best == nil || prices != nil && waste(h) > waste(best) {
			best = h
		}
	}
	return best
}

// refill takes the pods off some hosts and packs them again, within the same wide domains, onto the spare
// hosts and new machines. It reports whether it kept the result.
func (r *repacker) refill(ruined, spare []*constraint.Host) bool {
	q, s := *r.planner, r.planner.State
	mark, before := s.Mark(), s.Score()
	before.Spend[0] += r.slack
	all := lots.Unpack(&q, ruined)
	q.Tactics.Random, q.Tactics.PatternWork, q.Tactics.Trials = r.random, 0, tuning.LeastTrials+r.random.IntN(tuning.TrialSpread)
	if s.IsNode(ruined[len(ruined)-1].ID) { // the same pods would only go back
		some := slices.DeleteFunc(slices.Clone(all), func(*lots.Lot) bool { return r.random.IntN(tuning.TopUpOneIn) == 0 })
		place.TopUp(&q, some, spare)
	}
	place.Pack(&q, all, spare)
	return keepIfNoWorse(s, all, mark, before)
}

// keepIfNoWorse rolls back unless the lots have all been packed again, into a valid plan that is as good.
func keepIfNoWorse(s *constraint.State, all []*lots.Lot, mark constraint.Mark, before constraint.Score) bool {
	if s.Compare(before) <= 0 && !slices.ContainsFunc(all, func(l *lots.Lot) bool { return l.Left > 0 }) && s.Valid(mark) {
		return true
	}
	s.Rollback(mark)
	return false
}

// scatter closes a machine and inserts its pods wherever they may go, in other domains too. It
// reports whether it kept the result.
func scatter(p *work.Planner, h *constraint.Host) bool {
	s := p.State
	mark, before := s.Mark(), s.Score()
	var classes []*model.Class
	for _, seat := range h.Seats {
		classes = append(classes, seat.Class)
	}
	s.Close(h)
	in := place.NewInserter(p, classes)
	in.InsertEvery(p.Waiting(slices.Compact(classes)))
	s.Steps += len(s.Hosts) / tuning.HostsPerStep
	if s.Compare(before) <= 0 && s.Valid(mark) {
		return true
	}
	s.Rollback(mark)
	return false
}
