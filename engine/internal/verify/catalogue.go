package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A catalogue is what may be launched.
type catalogue struct {
	pools     []*manifest.NodePool
	types     map[string]*manifest.InstanceType
	offerings []*offering
	byType    map[string][]*offering
	byGroup   map[*manifest.NodePool][]*offering
	typeKeys  map[string]bool // label keys that some instance type carries
	launchers map[*manifest.NodePool]*launcher
	overlays  []*manifest.NodeOverlay
}

type offering struct {
	manifest.Offering
	of *manifest.InstanceType
}

func (o *offering) String() string {
	return fmt.Sprintf("%s (%s) in %s", o.of.Name, o.CapacityType, o.Zone)
}

func (o *offering) labels() map[string]string {
	return overlay(o.of.Labels, map[string]string{
		corev1.LabelInstanceTypeStable: o.of.Name, corev1.LabelTopologyZone: o.Zone, labelCapacityType: o.CapacityType,
	})
}

const onDemand = "on-demand"

func newCatalogue(in *input) *catalogue {
	c := &catalogue{
		pools: in.pools, types: map[string]*manifest.InstanceType{}, byType: map[string][]*offering{}, typeKeys: map[string]bool{},
		launchers: map[*manifest.NodePool]*launcher{}, overlays: in.overlays, byGroup: map[*manifest.NodePool][]*offering{},
	}
	if len(c.pools) == 0 {
		c.pools = []*manifest.NodePool{{Provisioner: manifest.Provisioner{Name: "default"}}}
	}
	for _, t := range in.instanceTypes {
		c.types[t.Name] = t
		for key := range t.Labels {
			c.typeKeys[modernKey(key)] = true
		}
		for _, o := range t.Offerings {
			o.CapacityType = cmp.Or(o.CapacityType, onDemand)
			c.byType[t.Name] = append(c.byType[t.Name], &offering{o, t})
		}
		c.offerings = append(c.offerings, c.byType[t.Name]...)
	}
	for _, pool := range c.pools {
		c.launchers[pool] = c.newLauncher(pool, in.nodeClasses)
		if pool.Group != nil {
			c.byGroup[pool] = groupOfferings(pool.Group)
		}
	}
	return c
}

func (c *catalogue) pool(name string) *manifest.NodePool {
	if i := slices.IndexFunc(c.pools, func(p *manifest.NodePool) bool { return p.Name == name }); i >= 0 {
		return c.pools[i]
	}
	return nil
}

// named returns the offerings of one type, zone and capacity type. There may be several, at different prices.
func (c *catalogue) named(instanceType, zone, capacityType string) []*offering {
	return slices.DeleteFunc(slices.Clone(c.byType[instanceType]), func(o *offering) bool {
		return o.Zone != zone || o.CapacityType != cmp.Or(capacityType, onDemand)
	})
}

// cheapestFor returns the offering that a claim which has not been launched will most likely get.
func (c *catalogue) cheapestFor(claim *manifest.NodeClaim, stated map[string]string) *offering {
	if claim.ProviderID != "" {
		return nil
	}
	var best *offering
	pool := c.poolOf(stated)
	for _, o := range c.offerings {
		if best != nil && c.price(pool, o) >= c.price(pool, best) || o.Available != nil && *o.Available == 0 {
			continue
		}
		h := c.promised(o, stated)
		labels := asRegistered(overlay(stated, h.labels))
		_, differs := firstDifference(stated, labels)
		differs = differs || unmet(labels, claim.Requirements) != nil || pool != nil && c.launchers[pool].classRefusal(o, labels) != ""
		for name, n := range amountsOf(claim.Requests) {
			differs = differs || n > h.allocatable[name]
		}
		if !differs {
			best = o
		}
	}
	return best
}

func (c *catalogue) poolOf(labels map[string]string) *manifest.NodePool {
	return c.pool(cmp.Or(labels[labelNodePool], labels[labelProvisioner]))
}

// promised returns the size of a claim's machine, and the labels that the cloud gives it.
func (c *catalogue) promised(o *offering, stated map[string]string) *host {
	pool := c.poolOf(stated)
	l := cmp.Or(c.launchers[pool], &launcher{pool: &manifest.NodePool{}})
	h := &host{labels: l.cloudLabels(o), attachLimits: o.of.VolumeLimits}
	if l.option != "" {
		h.labels[l.option] = cmp.Or(stated[l.option], launchOptions[l.option][0])
	}
	h.setSize(o.of.Capacity, o.of.Allocatable)
	l.resize(h)
	c.addOverlaid(h, pool, o.of)
	return h
}

// firstDifference returns a key of want for which got has another value, or none.
func firstDifference(want, got map[string]string) (string, bool) {
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if value, ok := got[key]; !ok || value != want[key] {
			return key, true
		}
	}
	return "", false
}

// settledLabels are those that follow from a pool and an offering alone.
func (l *launcher) settledLabels(o *offering) map[string]string {
	pool, labels := l.pool, overlay(l.ownLabels, asRegistered(l.cloudLabels(o)))
	if l.option != "" {
		labels[l.option] = launchOptions[l.option][0]
	}
	labels[labelNodePool] = pool.Name
	if pool.Legacy {
		labels[labelProvisioner] = pool.Name
	}
	return labels
}

// mayChoose reports whether a pool can give its machines a value for a key that nothing settles.
func (c *catalogue) mayChoose(pool *manifest.NodePool, key string) bool {
	return key == c.launchers[pool].option ||
		slices.ContainsFunc(pool.Requirements, func(r manifest.Requirement) bool { return r.Key == key }) &&
			!c.typeKeys[key] && !cloudKey.MatchString(key) && !reservedKey.MatchString(key)
}

// build returns the host that a pool would launch from an offering, with those of the chosen
// labels that are the pool's to choose.
func (c *catalogue) build(name string, pool *manifest.NodePool, o *offering, chosen map[string]string) *host {
	if pool.Group != nil {
		return buildMember(name, pool, o)
	}
	l := c.launchers[pool]
	labels := l.settledLabels(o)
	for key, value := range overlay(soleValues(pool.Requirements), pool.Labels, chosen) {
		_, settled := labels[key]
		if slices.Contains(launchOptions[l.option], value) && key == l.option || !settled && c.mayChoose(pool, key) {
			labels[key] = value
		}
	}
	// The real node will have a name of the provider's choosing, so no selector may rely on this one.
	nodeName := "new machine " + name
	labels[corev1.LabelHostname] = nodeName
	h := &host{
		name: name, nodeName: nodeName, labels: asRegistered(labels), taints: pool.Taints,
		attachLimits: o.of.VolumeLimits, pool: pool, offering: o,
	}
	h.setSize(o.of.Capacity, o.of.Allocatable)
	l.resize(h)
	c.addOverlaid(h, pool, o.of)
	return h
}

// poolRefusal says why the machine's own pool would not launch it, limits aside.
func (c *catalogue) poolRefusal(h *host) string {
	switch {
	case h.pool.Idle != "":
		return fmt.Sprintf("provisioner %s %s", h.pool.Name, h.pool.Idle)
	case h.pool.Static:
		return fmt.Sprintf("provisioner %s keeps a fixed number of nodes", h.pool.Name)
	case h.pool.Group != nil:
		return ""
	}
	if key, differs := firstDifference(h.pool.Labels, h.labels); differs {
		return fmt.Sprintf("provisioner %s sets %s=%s, and %s has %q", h.pool.Name, key, h.pool.Labels[key], h.offering, h.labels[key])
	}
	if r := unmet(h.labels, h.pool.Requirements); r != nil {
		return fmt.Sprintf("provisioner %s requires %s %s %v, and the machine has %q",
			h.pool.Name, r.Key, r.Operator, r.Values, h.labels[r.Key])
	}
	if why := c.launchers[h.pool].classRefusal(h.offering, h.labels); why != "" {
		return fmt.Sprintf("the node class of provisioner %s %s", h.pool.Name, why)
	}
	return ""
}
