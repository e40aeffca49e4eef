package bound

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/lots"
	"github.com/stowage-project/stowage/engine/internal/search/relax"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A prover puts a price on each pod, and on each unit of a supply. If no machine's load is worth more than the machine
// and what it draws, a plan must pay for all the pods' value, less that of the supplies and of what the nodes can hold.
// Pattern programs only suggest the prices. Knapsacks then prove by how much they must be lowered.
type prover struct {
	planner *work.Planner
	budget  int
	lots    []*lots.Lot
	nodes   []relax.LikeNodes
	offers  [][]int // by pool
	users   [][]int // by pool: the lots that may use it
	pools   [][]int // by lot: the pools that it may use
}

type prices struct {
	pods, supplies []float64
}

// patternBound returns a price that no plan for the pods can beat.
func patternBound(p *work.Planner, pods []int, budget int) (bound float64) {
	all := lots.Merge(lots.Of(p.State, pods), func(l *lots.Lot) model.Set { return p.Index.Suited(l.Class, l.Sites) })
	v := &prover{planner: p, lots: all, budget: budget}
	v.findPools()
	homes := v.homes()
	if slices.ContainsFunc(homes, func(home []int) bool { return len(home) > tuning.MostPatternRows }) {
		return 0
	}
	v.nodes = relax.GroupNodes(all, p.State.Hosts)
	suggested := v.suggest(homes)
	for i, guess := range suggested {
		if i == 0 || !slices.Equal(guess.pods, suggested[0].pods) {
			bound = max(bound, v.prove(guess))
		}
	}
	return bound
}

func (v *prover) findPools() {
	p, count := v.planner, len(v.planner.State.Pools)
	v.offers, v.users, v.pools = make([][]int, count), make([][]int, count), make([][]int, len(v.lots))
	for _, site := range p.Offers.Sites {
		pool := p.State.Sites[site].Pool
		v.offers[pool] = append(v.offers[pool], site)
	}
	for i, l := range v.lots {
		v.pools[i] = p.Offers.Pools(l.Sites)
		for _, pool := range v.pools[i] {
			v.users[pool] = append(v.users[pool], i)
		}
	}
}

// homes divides the lots among programs. Where many pools are in use, as when each tenant has its own, each pool
// gets the lots that it is the least shared pool of. Otherwise one program has them all.
func (v *prover) homes() [][]int {
	all, homes, inUse := []int(nil), make([][]int, len(v.offers)), 0
	for i, pools := range v.pools {
		if all = append(all, i); len(pools) > 0 {
			home := slices.MinFunc(pools, func(a, b int) int { return cmp.Compare(len(v.users[a]), len(v.users[b])) })
			if homes[home] = append(homes[home], i); len(homes[home]) == 1 {
				inUse++
			}
		}
	}
	if inUse <= tuning.FewPools {
		return [][]int{all}
	}
	return homes
}

func pick[T any](all []T, indices []int) []T {
	some := make([]T, len(indices))
	for i, at := range indices {
		some[i] = all[at]
	}
	return some
}

func (v *prover) suggest(homes [][]int) (suggested [2]prices) {
	p := v.planner
	for i := range suggested {
		suggested[i] = prices{make([]float64, len(v.lots)), make([]float64, len(p.State.Supplies))}
	}
	for pool, home := range homes {
		q := relax.Question{Lots: pick(v.lots, home), Offers: p.Offers.Sites, Budget: max(tuning.LeastPatternWork, v.budget*len(home)/max(1, len(v.lots)))}
		if len(homes) == 1 {
			q.Nodes = relax.Sample(p, v.nodes)
		} else {
			q.Offers, q.Elsewhere = v.offers[pool], make([]float64, len(home))
			for row, at := range home {
				if len(v.pools[at]) > 1 { // prices by resource hold in a shared pool, whichever programs' pods meet there
					q.Elsewhere[row] = v.lots[at].Class.Request.Worth(p.Index.UnitPrice)
				}
			}
		}
		program := relax.SolvePatterns(p, q)
		if program == nil {
			continue
		}
		for i, found := range program.Valuations() {
			for row, at := range home {
				suggested[i].pods[at] = found.Pods[row]
			}
			for supply, price := range found.Supplies {
				suggested[i].supplies[supply] += price
			}
		}
	}
	return suggested
}

// prove returns the bound that follows from any prices.
func (v *prover) prove(guess prices) (total float64) {
	ratios, values := make([]float64, len(v.offers)), slices.Clone(guess.pods)
	for pool := range ratios {
		ratios[pool] = v.bestRatio(pool, guess)
	}
	for i, l := range v.lots {
		values[i] /= slices.Max(append(pick(ratios, v.pools[i]), 1))
		total += values[i] * float64(l.Left) * (1 - tuning.Rounding)
	}
	for supply, price := range guess.supplies {
		total -= price * float64(max(0, v.planner.State.SupplyLeft(supply)))
	}
	branches := max(tuning.LeastProof, v.budget/tuning.WorkPerBranch/max(1, len(v.nodes)))
	for _, like := range v.nodes {
		if total <= 0 || v.planner.Expired() {
			break
		}
		total -= float64(like.Count) * relax.NewKnapsack(like.Site, like.Room, v.lots).Prove(values, 0, branches)
	}
	if v.planner.Expired() {
		return 0
	}
	return total
}

// bestRatio returns a ratio of value to cost that no machine of a pool can exceed. It is infinite if a free one holds any value.
func (v *prover) bestRatio(pool int, guess prices) float64 {
	p, users, ratio := v.planner, v.users[pool], tuning.LeastRatio
	some, values := pick(v.lots, users), pick(guess.pods, users)
	branches := max(tuning.LeastProof, v.budget/tuning.WorkPerBranch*len(users)/max(1, len(v.lots)))
	for _, site := range relax.DistinctOffers(p, some, v.offers[pool]) {
		offer := &p.State.Sites[site]
		cost := float64(offer.Price)
		for _, draw := range offer.Draws {
			cost += guess.supplies[draw.On] * float64(draw.Amount)
		}
		if p.Expired() || math.IsInf(ratio, 1) {
			break
		}
		if most := relax.NewKnapsack(site, offer.Room, some).Prove(values, ratio*cost, branches); most > ratio*cost {
			ratio = most / cost
		}
	}
	return ratio
}
