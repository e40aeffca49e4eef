package admit

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// buildSites gives each host and offer its size, price and charge, with no pod on it yet.
func (c *compiler) buildSites() {
	p := c.problem
	p.Nodes, p.Sites = make([]model.Node, len(c.hosts)), make([]model.Site, len(c.hosts)+len(c.result.offers))
	c.sites.columns, c.sites.matching = map[string]*column{}, map[string]model.Set{}
	c.sites.none = c.sites.pool.Intern(model.NewSet(len(p.Sites)))
	c.sites.all = c.sites.pool.Intern(model.SetOf(len(p.Sites), func(int) bool { return true }))
	c.choosePriceScale()
	c.buildPools()
	c.buildNodeSites()
	c.buildOfferSites()
}

// choosePriceScale keeps twelve digits of the dearest price, which leaves room to add millions.
func (c *compiler) choosePriceScale() {
	dearest := 0.0
	for _, t := range c.types {
		for i := range t.Offerings {
			dearest = max(dearest, t.Offerings[i].Price)
		}
	}
	c.problem.PriceScale = 1
	if dearest > 0 {
		c.problem.PriceScale = math.Pow(10, min(100, math.Floor(12-math.Log10(dearest))))
	}
}

func (c *compiler) price(o *manifest.Offering) int64 {
	return int64(math.Round(o.Price * c.problem.PriceScale))
}

func (c *compiler) buildPools() {
	offered := make([]bool, len(c.pools))
	var weights []int32
	for i := range c.result.offers {
		if o := &c.result.offers[i]; !offered[o.poolIndex] {
			offered[o.poolIndex], weights = true, append(weights, -o.pool.Weight)
		}
	}
	slices.Sort(weights)
	weights = slices.Compact(weights)
	c.problem.Tiers = max(1, len(weights))
	for i, given := range c.pools {
		pool := model.Pool{Name: given.Name, Tier: max(0, slices.Index(weights, -given.Weight)), Idle: given.Idle}
		switch {
		case offered[i], pool.Idle != "":
		case given.Static:
			pool.Idle = "keeps a fixed number of nodes"
		case len(c.types) == 0:
			pool.Idle = "has no catalogue to launch from"
		case len(c.sites.lost) > 0:
			pool.Idle = "allows nothing in the catalogue that is not drained"
		default:
			pool.Idle = "allows nothing in the catalogue"
		}
		if pool.Idle != "" && len(c.types) > 0 && !given.Static {
			c.Warn(warnIdleProvisioner, "provisioner %s %s, so it launches nothing", pool.Name, pool.Idle)
		}
		for _, name := range slices.Sorted(maps.Keys(given.Limits)) {
			pool.Limited, pool.Limit = append(pool.Limited, string(name)), append(pool.Limit, amount(name, given.Limits[name]))
		}
		pool.Used = make(model.Vector, len(pool.Limit))
		for _, r := range given.Requirements {
			if r.MinValues > 1 {
				pool.MinValues = append(pool.MinValues, model.MinValues{Label: c.column(r.Key).Label, Count: int(r.MinValues)})
			}
		}
		c.problem.Pools = append(c.problem.Pools, pool)
	}
}

func charge(pool *model.Pool, capacity corev1.ResourceList) model.Vector {
	var charge model.Vector
	for _, name := range pool.Limited {
		if name == "nodes" {
			charge = append(charge, 1)
		} else {
			charge = append(charge, amount(corev1.ResourceName(name), capacity[corev1.ResourceName(name)]))
		}
	}
	return charge
}

func (c *compiler) buildNodeSites() {
	for i, h := range c.hosts {
		site := &c.problem.Sites[i]
		*site = model.Site{Name: h.name, Allocatable: c.room(h.allocatable, h.attachLimits), Price: model.None, Stock: model.None, Family: model.None}
		site.Room = slices.Clone(site.Allocatable)
		name := h.pool()
		if site.Pool = slices.IndexFunc(c.pools, func(p *manifest.NodePool) bool { return p.Name == name }); site.Pool != model.None && !h.deleting {
			pool := &c.problem.Pools[site.Pool]
			site.Charge = charge(pool, h.capacity)
			pool.Used.AddCapped(site.Charge, 1)
		}
		if c.options.Consolidate {
			if o := c.offeringOf(h); o != nil {
				site.Price = c.price(o)
			}
		}
		c.problem.Nodes[i].Starting = h.starting
	}
}

// offeringOf returns the cheapest offering that a host's labels name.
func (c *compiler) offeringOf(h *host) *manifest.Offering {
	name, _ := anySpelling(h.labels, corev1.LabelInstanceTypeStable)
	zone, _ := anySpelling(h.labels, corev1.LabelTopologyZone)
	var found *manifest.Offering
	for t, i := c.typeNamed(name), 0; t != nil && i < len(t.Offerings); i++ {
		o := &t.Offerings[i]
		if o.Zone == zone && cmp.Or(o.CapacityType, onDemand) == cmp.Or(h.labels[labelCapacityType], onDemand) && (found == nil || o.Price < found.Price) {
			found = o
		}
	}
	return found
}

func (c *compiler) buildOfferSites() {
	type familyKey struct {
		pool, choice int32
		zone         string
	}
	p := c.problem
	families, stocks := map[familyKey]int{}, map[*manifest.Offering]int{}
	sized := make([]*model.Site, len(c.pools)*len(c.types))
	for i := range c.result.offers {
		o, site := &c.result.offers[i], &p.Sites[len(c.hosts)+i]
		*site = model.Site{Name: o.of.Name, Zone: o.Zone, CapacityType: o.capacityType(), Price: c.price(o.Offering), Pool: int(o.poolIndex), Stock: model.None}
		if like := &sized[int(o.poolIndex)*len(c.types)+int(o.typeIndex)]; *like != nil {
			site.Allocatable, site.Charge = (*like).Allocatable, (*like).Charge
		} else {
			capacity, _ := eitherSize(o.of.Capacity, o.of.Allocatable)
			site.Allocatable, site.Charge, *like = c.room(o.allocatable(), o.of.VolumeLimits), charge(&p.Pools[site.Pool], capacity), site
		}
		if o.Available != nil {
			stock, known := stocks[o.Offering]
			if !known {
				stock, p.Stocks = len(p.Stocks), append(p.Stocks, int(*o.Available))
				stocks[o.Offering] = stock
			}
			site.Stock = stock
		}
		key := familyKey{o.poolIndex, o.choice, o.Zone}
		family, known := families[key]
		if !known {
			family, p.Families = len(p.Families), append(p.Families, nil)
			families[key] = family
		}
		site.Family, p.Families[family] = family, append(p.Families[family], len(c.hosts)+i)
	}
}
