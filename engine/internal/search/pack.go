package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A packer launches machines for a stock, one at a time. Each is for the largest pod left, and is
// whichever of the offers that the fluid relaxation favours turns out to give most for its price.
type packer struct {
	*filler
	offers  []int
	terrain *terrain
	quoted  *quote
	ranking []int     // indices into offers, the most promising first
	promise []float64 // by offer: its worth for its cost, if it could be filled
	// Offers of one kind have about the same shape and size. Letdown says, by kind, how far the last
	// one tried fell short of its promise.
	kind    []int
	letdown []float64
	tried   []int
	urgent  []*lot // those that need most of the machines to come, so that each must take some
	due     float64

	launched []*constraint.Host
	best     []take
}

// Between quotes, this share of the stock's size is packed.
const requoteShare = 0.12

func (p *planner) newPacker(lots []*lot, offers []int) *packer {
	k := &packer{filler: p.newFiller(lots, p.mask(offers)), offers: offers}
	k.terrain, k.promise = p.terrainOf(k.stock), make([]float64, len(offers))
	k.kind = p.kindsOf(offers)
	k.letdown = make([]float64, slices.Max(k.kind)+1)
	return k
}

func (k *packer) size() float64 {
	total := 0.0
	for _, a := range k.aisles {
		total += dot(a.demand, k.scale)
	}
	return total
}

func (k *packer) requote() {
	k.tidy()
	k.terrain.pour(k.stock)
	q := k.quote(k.terrain, k.offers, 0)
	k.appraise(k.stock, k.terrain)
	k.quoted, k.due = q, k.size()*(1-requoteShare*4/float64(min(k.trials, 4)))

	promise := k.promise
	k.ranking = k.ranking[:0]
	for _, a := range k.aisles {
		a.hosts = 0
	}
	for i, site := range k.offers {
		if promise[i] = (q.worth[i] + 1) / (q.cost[i] + 1); k.chance != nil {
			promise[i] *= 1 + 0.08*k.chance.fraction()
		}
		k.ranking = append(k.ranking, i)
		if q.buy[i] > 1e-6 {
			promise[i] += 1e-4 * q.buy[i] / (q.buy[i] + 1)
			for _, a := range k.aisles {
				if a.sites.Has(site) {
					a.hosts += q.buy[i]
				}
			}
		}
	}
	slices.SortFunc(k.ranking, func(a, b int) int {
		if promise[a] == promise[b] {
			return b - a // of offers as good, the larger makes fewer machines
		}
		return cmp.Compare(promise[b], promise[a])
	})
	k.Steps += 2 * len(k.offers)
	k.urgent = k.urgent[:0]
	for _, l := range k.capped {
		if l.crowd.need() >= 0.5*l.aisle.hosts {
			k.urgent = append(k.urgent, l)
		}
	}
}

// anchor returns the lot that is hardest to place well.
func (k *packer) anchor() *lot {
	var best *lot
	most := -1.0
	for _, a := range k.aisles {
		for _, sh := range a.shelves {
			for len(sh.lots) > 0 && sh.lots[0].left == 0 {
				sh.lots = sh.lots[1:]
			}
			if len(sh.lots) > 0 {
				if worth := sh.lots[0].class.Request.Worth(a.price); worth > most {
					best, most = sh.lots[0], worth
				}
			}
		}
		k.Steps += 1 + len(a.shelves)/4
	}
	return best
}

// run launches machines until the stock is used up. Lots that no offer takes are left as they are.
func (k *packer) run() {
	var shelved []take
	for k.left > 0 && !k.expired() {
		if k.quoted == nil || k.size() < k.due {
			k.requote()
		}
		sortByNeed(k.urgent)
		anchor := k.anchor()
		offer := k.choose(anchor, k.withEscort(anchor))
		if offer == model.None {
			offer = k.choose(anchor, anchor.class.Request)
		}
		if offer != model.None && k.commit(offer) {
			continue
		}
		shelved = append(shelved, take{anchor, anchor.left})
		k.restock(anchor, -anchor.left)
	}
	for _, t := range shelved {
		t.lot.left = t.pods
	}
}

// withEscort adds to the anchor's request that of a pod which every machine must take, if there is one.
func (k *packer) withEscort(anchor *lot) model.Vector {
	for _, l := range k.urgent {
		if l.crowd.need() < max(2, 0.9*l.aisle.hosts) || l.crowd == anchor.crowd {
			break
		}
		if l.left > 0 && l.aisle.sites.Meets(anchor.aisle.sites) {
			both := slices.Clone(anchor.class.Request)
			both.AddCapped(l.class.Request, 1)
			return both
		}
	}
	return anchor.class.Request
}

// choose tries offers that hold the need for the anchor, and leaves the best one's filling in k.best.
func (k *packer) choose(anchor *lot, need model.Vector) int {
	best, bestScore := model.None, math.Inf(-1)
	k.tried = k.tried[:0]
	for len(k.tried) < k.trials || best == model.None {
		i := k.nextToTry(anchor, need, bestScore)
		if i == model.None {
			break
		}
		mark := k.Mark()
		score, used := k.try(i, anchor)
		k.tried, k.letdown[k.kind[i]] = append(k.tried, i), max(0, k.promise[i]-score)
		if score += k.bonus(used); len(k.taken) > 0 && score > bestScore {
			best, bestScore, k.best = used, score, append(k.best[:0], k.taken...)
		}
		k.putBack()
		k.Rollback(mark)
	}
	for kind := range k.letdown {
		k.letdown[kind] *= 1 - min(0.5, 0.02*float64(k.trials)) // the pods left change, so old results fade
	}
	return best
}

// bonus favours the offers that the relaxation still wants a whole machine of.
func (k *packer) bonus(offer int) float64 {
	if k.quoted.buy[offer] >= 0.75 {
		return mostBonus
	}
	return 0
}

const mostBonus = 0.004

// nextToTry returns the offer that is expected to score highest, or None if none is expected to beat the best so far.
func (k *packer) nextToTry(anchor *lot, need model.Vector, toBeat float64) int {
	next := model.None
	toBeat += 0.002
	for _, i := range k.ranking {
		if k.promise[i]+mostBonus <= toBeat {
			break
		}
		site, expected := k.offers[i], k.promise[i]+k.bonus(i)-k.letdown[k.kind[i]]
		if expected > toBeat && anchor.aisle.sites.Has(site) && k.Sites[site].Room.Holds(need) && !k.Launchable(site).Refused() && !slices.Contains(k.tried, i) {
			next, toBeat = i, expected
		}
	}
	k.Steps += len(k.ranking) / 16
	return next
}

// try fills one machine of an offer. It returns what the load is worth for its cost, on the offer
// that holds it most cheaply.
func (k *packer) try(offer int, anchor *lot) (score float64, used int) {
	h := k.Launch(k.offers[offer])
	if !k.begin(h) || k.seat(anchor, 1) == 0 {
		return 0, offer
	}
	k.seatFirst(k.urgent)
	k.fill()
	worth := 0.0
	for _, t := range k.taken {
		worth += t.lot.class.Request.Worth(t.lot.aisle.price) * float64(t.pods)
	}
	for _, b := range k.terrain.basins {
		if price := b.price[len(b.price)-1]; price > 0 && b.sites.Has(h.Site) {
			pods := 0
			for _, t := range k.taken {
				if t.lot.crowd != nil && t.lot.crowd.rule == b.rule {
					pods += t.pods
				}
			}
			worth += price * float64(pods) / float64(b.rule.most)
		}
	}
	used = offer
	if cost := k.quoted.cost; worth < 0.98*cost[offer] {
		for i, site := range k.offers[:offer] {
			if cost[i] < cost[used] && k.Sites[site].Room[model.CPU] >= k.Sites[h.Site].Room[model.CPU]-h.Free[model.CPU] && k.Retypable(h, site, nil) {
				used = i
			}
		}
		k.Steps += offer / 8
	}
	return (worth + 1) / (k.quoted.cost[used] + 1), used
}

// commit launches the best filling, and again while the relaxation wants more of the kind.
func (k *packer) commit(offer int) bool {
	q, site := k.quoted, k.offers[offer]
	for first := true; ; first = false {
		if !k.launchWith(site, k.best) {
			return !first
		}
		for _, a := range k.aisles {
			if a.sites.Has(site) {
				a.hosts--
			}
		}
		if q.buy[offer]--; q.buy[offer] < 0.75 && q.buy[offer] > -0.25 {
			k.due = math.Inf(1)
		}
		if k.size() < k.due || k.Launchable(site).Refused() || !k.inStock(k.best) || k.expired() {
			return true
		}
	}
}

func (k *packer) inStock(takes []take) bool {
	enough := true
	for _, t := range takes {
		t.lot.left -= t.pods
		enough = enough && t.lot.left >= 0
	}
	for _, t := range takes {
		t.lot.left += t.pods
	}
	return enough
}

// launchWith opens a machine and seats on it as many of the pods as it takes, if it takes any.
func (k *packer) launchWith(site int, takes []take) bool {
	mark := k.Mark()
	k.fills++
	k.host = k.Launch(site)
	for _, t := range takes {
		for want := t.pods; want > 0 && t.lot.left > 0; {
			n := k.seat(t.lot, want)
			if want -= n; n == 0 {
				break
			}
		}
	}
	if len(k.taken) == 0 {
		k.Rollback(mark)
		return false
	}
	k.launched, k.taken = append(k.launched, k.host), k.taken[:0]
	return true
}
