// Package sites numbers the places that pods could stand on, and answers questions about all of them at once.
package sites

import (
	"fmt"
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// An Index is a problem's sites, with no pod on them yet. It remembers each answer, and serves one
// compilation, which completes its Problem.
type Index struct {
	*layout
	*intake.Findings
	Problem   *model.Problem
	All, None model.Set

	sharesModels bool
	sets         model.SetPool
	labels       map[string]*label
	matched      map[string]model.Set // by requirement
	screens      map[screenKey]*model.Screen
	scopes       map[scopeKey]int
}

// A layout is what of an Index follows from the machines alone. Calls may share it.
type layout struct {
	Hosts  []*hosts.Host     // the first sites
	Offers []catalogue.Offer // the others
	Pools  []*manifest.NodePool

	offered *catalogue.Catalogue
	blank   *model.Problem
	all     model.Set

	mu       sync.Mutex
	columns  map[string]*column
	unbarred map[string]model.Set // by the text of the screen
}

// Build gives each host and offer its price, and its size in the given resources.
func Build(
	objects *intake.Inventory, offered *catalogue.Catalogue, cluster *hosts.Cluster, asked match.Asked, resources []string, findings *intake.Findings,
) *Index {
	type key struct {
		offered  *catalogue.Catalogue
		machines *hosts.Machines
		rest     string
	}
	choices := offered.Choices(asked)
	l := intake.Remember(objects, key{offered, cluster.Machines, fmt.Sprintf("%q %q", resources, choices)}, findings,
		func(_ *intake.Inventory, findings *intake.Findings) *layout {
			return layOut(offered, cluster.Machines, offered.Offers(choices, cluster.Lost, findings), resources, findings)
		})
	if len(l.Offers) > 0 {
		offered.WarnOfAsked(asked, findings)
	}
	x := &Index{
		layout: l, Findings: findings, Problem: l.blank, sharesModels: objects.Remembers(),
		labels: map[string]*label{}, matched: map[string]model.Set{}, screens: map[screenKey]*model.Screen{}, scopes: map[scopeKey]int{},
	}
	if x.sharesModels {
		x.Problem = new(*l.blank)
		x.Problem.Sites, x.Problem.Nodes = slices.Clone(l.blank.Sites), slices.Clone(l.blank.Nodes)
	}
	p := x.Problem
	x.None, x.All = x.Intern(model.NewSet(len(p.Sites))), x.Intern(l.all)
	p.Zone = x.Label(corev1.LabelTopologyZone)
	return x
}

func layOut(offered *catalogue.Catalogue, cluster *hosts.Machines, offers []catalogue.Offer, resources []string, findings *intake.Findings) *layout {
	sites := len(cluster.Hosts) + len(offers)
	x := &layout{
		Hosts: cluster.Hosts, Offers: offers, Pools: offered.Pools, offered: offered, columns: map[string]*column{}, unbarred: map[string]model.Set{},
		blank: &model.Problem{Resources: resources, PriceScale: priceScale(offered, offers, cluster), Sites: make([]model.Site, sites), Nodes: make([]model.Node, len(cluster.Hosts))},
		all:   model.SetOf(sites, func(int) bool { return true }),
	}
	x.buildPools(offered, len(cluster.Lost) > 0, findings)
	x.buildNodes(offered)
	x.buildOffers()
	return x
}

// Allocatable returns a site's, for a rule to fill in. Offers of one type get the same.
func (x *Index) Allocatable(site int) model.Vector {
	if x.sharesModels {
		x.sharesModels = false
		own := map[*model.Model]*model.Model{}
		for i := range x.Problem.Sites {
			m := &x.Problem.Sites[i].Model
			if own[*m] == nil {
				own[*m] = new(**m)
				own[*m].Allocatable = slices.Clone((*m).Allocatable)
			}
			*m = own[*m]
		}
	}
	return x.Problem.Sites[site].Allocatable
}

// Intern returns one object for equal sets.
func (x *Index) Intern(s model.Set) model.Set { return x.sets.Intern(s) }

// Offer returns the offer of a site that is no node.
func (x *layout) Offer(site int) *catalogue.Offer { return &x.Offers[site-len(x.Hosts)] }

// Vector returns the amounts of the problem's resources in a list.
func (x *layout) Vector(list corev1.ResourceList) model.Vector {
	v := make(model.Vector, len(x.blank.Resources))
	for r, name := range x.blank.Resources {
		if q, ok := list[corev1.ResourceName(name)]; ok {
			v[r] = model.Amount(corev1.ResourceName(name), q)
		}
	}
	return v
}

// room returns what pods may use of a machine.
func (x *layout) room(allocatable corev1.ResourceList) model.Vector {
	room := x.Vector(allocatable)
	for r, amount := range room {
		room[r] = min(amount, model.Huge-1) // so that a request that was cut to Huge fits nowhere
	}
	return room
}

// priceScale keeps twelve digits of the dearest price, which leaves room to add millions.
func priceScale(offered *catalogue.Catalogue, offers []catalogue.Offer, cluster *hosts.Machines) float64 {
	dearest := 0.0
	for _, t := range offered.Types {
		for i := range t.Offerings {
			dearest = max(dearest, t.Offerings[i].Price)
		}
	}
	// An overlay may raise a price.
	for i := range offers {
		dearest = max(dearest, offers[i].Price)
	}
	for _, h := range cluster.Hosts {
		price, _ := offered.PriceOf(h.Name, h.Labels)
		dearest = max(dearest, price)
	}
	if dearest == 0 {
		return 1
	}
	return math.Pow(10, min(100, math.Floor(12-math.Log10(dearest))))
}

func (x *layout) price(perHour float64) int64 {
	return int64(math.Round(perHour * x.blank.PriceScale))
}

func (x *layout) buildPools(offered *catalogue.Catalogue, anyLost bool, findings *intake.Findings) {
	launches := make([]bool, len(x.Pools))
	var weights []int32
	for i := range x.Offers {
		if o := &x.Offers[i]; !launches[o.PoolIndex] {
			launches[o.PoolIndex], weights = true, append(weights, -o.Pool.Weight)
		}
	}
	slices.Sort(weights)
	weights = slices.Compact(weights)
	x.blank.Tiers = max(1, len(weights))
	for i, given := range x.Pools {
		pool := model.Pool{Name: given.Name, Tier: max(0, slices.Index(weights, -given.Weight)), Idle: given.Idle}
		switch {
		case launches[i], pool.Idle != "":
		case len(offered.Types) == 0 && given.Group == nil:
			pool.Idle = "has no catalogue to launch from"
		default:
			pool.Idle, pool.LacksLabel = offered.WhyNothing(i, anyLost)
		}
		if pool.Idle != "" && len(offered.Types) > 0 && !given.Static && given.Group == nil {
			findings.Warn(intake.WarnIdleProvisioner, "provisioner %s %s, so it launches nothing", pool.Name, pool.Idle)
		}
		x.blank.Pools = append(x.blank.Pools, pool)
	}
}

func (x *layout) buildNodes(offered *catalogue.Catalogue) {
	for i, h := range x.Hosts {
		name := h.Pool()
		site := model.Site{
			Model: &model.Model{Name: h.Name, Allocatable: x.room(h.Allocatable)}, Price: model.None, Family: model.None,
			Pool: slices.IndexFunc(x.Pools, func(p *manifest.NodePool) bool { return p.Name == name }),
		}
		site.InstanceType, _ = match.AnySpelling(h.Labels, corev1.LabelInstanceTypeStable)
		site.Zone, _ = match.AnySpelling(h.Labels, corev1.LabelTopologyZone)
		site.CapacityType = labelkey.CapacityTypeOf(h.Labels)
		if price, known := offered.PriceOf(h.Name, h.Labels); known {
			site.Price = x.price(price)
		}
		x.blank.Sites[i], x.blank.Nodes[i] = site, model.Node{Starting: h.Starting, Down: h.Down}
	}
}

func (x *layout) buildOffers() {
	type familyKey struct {
		pool, choice int32
		zone         string
	}
	p := x.blank
	type modelKey struct {
		*manifest.InstanceType
		*manifest.Offering
	}
	families, rooms, models := map[familyKey]int{}, map[*manifest.InstanceType]model.Vector{}, map[modelKey]*model.Model{}
	p.ByPrice = catalogue.ByPrice(x.Offers)
	for i := range x.Offers {
		o := &x.Offers[i]
		p.ByPrice[i] += int32(len(x.Hosts))
		m := models[modelKey{o.Type, o.Offering}]
		if m == nil {
			if rooms[o.Type] == nil {
				rooms[o.Type] = x.room(o.Allocatable())
			}
			m = &model.Model{Name: o.Type.Name, InstanceType: o.Type.Name, Zone: o.PromisedZone(), CapacityType: o.Purchase(), Allocatable: rooms[o.Type]}
			models[modelKey{o.Type, o.Offering}] = m
		}
		key := familyKey{o.PoolIndex, o.Choice, o.Zone}
		family, known := families[key]
		if !known {
			family, p.Families = len(p.Families), append(p.Families, nil)
			families[key] = family
		}
		p.Families[family] = append(p.Families[family], len(x.Hosts)+i)
		p.Sites[len(x.Hosts)+i] = model.Site{Model: m, Price: x.price(o.Price), Pool: int(o.PoolIndex), Family: family}
	}
}
