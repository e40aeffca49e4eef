package nodegroups

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
	"github.com/stowage-project/stowage/internal/labelkey"
	"github.com/stowage-project/stowage/internal/sizing"
)

// asPool works out what a group launches. What is stated comes first, then its nodes, then the catalogue.
func (f *finder) asPool(g *group) *manifest.NodePool {
	models := slices.DeleteFunc(slices.Clone(g.members), func(n *corev1.Node) bool { return f.starting(g, n) || len(roomOf(n)) == 0 })
	if sound := slices.DeleteFunc(slices.Clone(models), unready); len(sound) > 0 {
		models = sound
	}
	if g.Taints == nil {
		g.Taints = lastingTaints(models, g.members)
		for _, t := range g.hinted.Taints {
			if !slices.ContainsFunc(g.Taints, func(known corev1.Taint) bool { return known.MatchTaint(&t) }) {
				g.Taints = append(g.Taints, t)
			}
		}
	}
	// Cluster API's annotations are for when there is no node. They overstate what pods may use.
	if len(models) == 0 && g.InstanceType == "" && len(g.Capacity)+len(g.Allocatable) == 0 {
		if g.Capacity = g.hinted.Capacity; len(g.Capacity) == 0 {
			models = g.members
		}
	}
	if len(g.members)+len(g.Zones) == 0 {
		g.Zones = g.hinted.Zones
	}
	if g.InstanceType != "" {
		models = slices.DeleteFunc(slices.Clone(models), func(n *corev1.Node) bool { return cmp.Or(typeOf(n.Labels), g.InstanceType) != g.InstanceType })
	}
	made := &manifest.Group{ID: g.ID, Members: map[string]float64{}, Machine: f.machine(g, models)}
	pool := &manifest.NodePool{Group: made}
	pool.Name, pool.Taints, pool.Labels = g.Name, g.Taints, g.NodeSelector
	if len(pool.Labels) == 0 {
		pool.Labels = g.pool.selector
	}
	made.Machine.Labels = value.Overlaid(value.Overlaid(made.Machine.Labels, pool.Labels), g.Labels)
	switch {
	case len(made.Machine.Allocatable) > 0:
		f.offer(g, made)
		maps.DeleteFunc(made.Machine.Labels, func(key, _ string) bool {
			return made.SpansZones() && (strings.HasSuffix(key, "/zone") || strings.HasSuffix(key, "/zone-id")) ||
				slices.Contains([]string{corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelInstanceTypeStable}, match.Modern(key))
		})
	case made.Machine.Name != "":
		pool.Idle = "is of the instance type " + made.Machine.Name + ", which the catalogue lacks; add that, or state the group's spec.capacity"
	case g.status != nil && g.status.Registered > 0:
		pool.Idle = "has nodes that no label tells from others; " + howToState(g)
	default:
		pool.Idle = "has no node to show what it launches; " + howToState(g)
	}
	if pool.Idle == "" && g.status != nil {
		pool.Idle = g.status.Halted
	}
	if pool.Idle != "" {
		f.Warn(intake.WarnIdleProvisioner, "node group %s launches nothing: it %s", g.Name, pool.Idle)
	}
	return pool
}

func howToState(g *group) string {
	if g.origin != "" && g.origin != "NodeGroup" {
		return "annotate the " + g.origin + " with capacity.cluster-autoscaler.kubernetes.io/cpu and /memory"
	}
	return "state it in a file, as a NodeGroup of stowage.dev/v1 with id: " + strconv.Quote(g.ID) + " and its instanceType, zones, labels and taints"
}

// machine promises no more than each of the group's nodes has.
func (f *finder) machine(g *group, models []*corev1.Node) (m manifest.InstanceType) {
	m.Name = cmp.Or(g.InstanceType, typeOf(g.Labels))
	if len(models) > 0 {
		m.Labels, m.Capacity, m.Allocatable = maps.Clone(models[0].Labels), models[0].Status.Capacity, roomOf(models[0])
		for _, n := range models[1:] {
			maps.DeleteFunc(m.Labels, func(key, value string) bool { other, ok := n.Labels[key]; return !ok || other != value })
			m.Capacity, m.Allocatable = least(m.Capacity, n.Status.Capacity), least(m.Allocatable, roomOf(n))
		}
		if m.Name = cmp.Or(m.Name, typeOf(m.Labels)); m.Name == "" && typeOf(models[0].Labels) != "" {
			f.Warn(intake.WarnNodeGroup, "node group %s has nodes of several types, so a new one is taken to have the room of the smallest "+
				"and the price of the dearest", g.Name)
		}
	}
	if len(g.Capacity)+len(g.Allocatable) > 0 {
		m.Capacity, m.Allocatable = withPods(g.Capacity), withPods(g.Allocatable)
	}
	if t := manifest.TypeNamed(f.types, m.Name); t != nil {
		if m.VolumeLimits, m.ResourceSlices = t.VolumeLimits, t.ResourceSlices; len(m.Capacity)+len(m.Allocatable) == 0 {
			m.Capacity, m.Allocatable = t.Capacity, t.Allocatable
		}
		if len(models) == 0 {
			m.Labels = maps.Clone(t.Labels)
			maps.DeleteFunc(m.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "karpenter.") })
		}
	}
	if len(m.Allocatable) == 0 {
		m.Allocatable = m.Capacity
	} else if len(m.Capacity) == 0 {
		m.Capacity = m.Allocatable
	}
	if len(m.Labels) == 0 { // as the autoscaler's own templates have it
		m.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	}
	return m
}

// withPods gives a size the kubelet's default number of pods.
func withPods(list corev1.ResourceList) corev1.ResourceList {
	if len(list) == 0 {
		return nil
	}
	return value.Overlaid(corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")}, list)
}

func least(a, b corev1.ResourceList) corev1.ResourceList {
	both := corev1.ResourceList{}
	for name, q := range a {
		if other, has := b[name]; has && other.Cmp(q) < 0 {
			both[name] = other
		} else if has {
			both[name] = q
		}
	}
	return both
}

// lastingTaints returns those that all the nodes have, or else all the others, but for the ones that tell of a node's state.
func lastingTaints(nodes, others []*corev1.Node) []corev1.Taint {
	if len(nodes) == 0 {
		nodes = others
	}
	if len(nodes) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(nodes[0].Spec.Taints), func(t corev1.Taint) bool {
		return isStartup(t) || strings.HasSuffix(t.Key, "ClusterAutoscaler") || strings.HasPrefix(t.Key, "status-taint."+autoscalerDomain) ||
			strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/") ||
			strings.HasPrefix(t.Key, "aws-node-termination-handler/") || t.Key == "cloud.google.com/impending-node-termination" ||
			slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
				return !slices.ContainsFunc(n.Spec.Taints, func(other corev1.Taint) bool { return other.MatchTaint(&t) })
			})
	})
}

// offer gives a group its offerings, and its nodes their prices.
func (f *finder) offer(g *group, made *manifest.Group) {
	m := &made.Machine
	purchase := cmp.Or(g.CapacityType, labelkey.CapacityTypeOf(m.Labels))
	zones := f.zonesOf(g, m, purchase)
	price, known := 0.0, false
	for _, zone := range zones {
		if o := f.listed(m.Name, zone, purchase); o != nil {
			price, known = max(price, o.Price), true
		}
	}
	for _, n := range g.members {
		if o := f.listed(typeOf(n.Labels), zoneOf(n.Labels), cmp.Or(g.CapacityType, labelkey.CapacityTypeOf(n.Labels))); o != nil && g.Price == nil {
			if made.Members[n.Name] = o.Price; m.Name == "" {
				price, known = max(price, o.Price), true
			}
		}
	}
	switch {
	case g.Price != nil:
		price = *g.Price
	case !known:
		var like string
		if like, price = f.likeType(m.Capacity, purchase); like == "" {
			like, price = "a typical machine", sizing.Price(m.Capacity)
		}
		f.Warn(intake.WarnEstimated, "node group %s has no price in the catalogue (%s, %s), so it is priced as %s of its size; "+
			"give a catalogue that has it, or state its spec.price", g.Name, cmp.Or(m.Name, "type unknown"), purchase, like)
	}
	for _, n := range g.members {
		if _, has := made.Members[n.Name]; !has {
			made.Members[n.Name] = price
		}
	}

	stock, counted := int64(0), true
	for _, zone := range zones {
		o := f.listed(m.Name, zone, purchase)
		if counted = counted && o != nil && o.Available != nil; counted {
			stock += int64(*o.Available)
		}
		if o == nil || len(zones) > 1 || o.Zone != zone || o.Price != price { // else it shares the catalogue's count
			o = &manifest.Offering{Zone: zone, CapacityType: purchase, Price: price}
		}
		made.Offerings = append(made.Offerings, o)
	}
	for _, o := range made.Offerings {
		if counted && o.Available == nil {
			o.Available = new(int32(min(stock, math.MaxInt32)))
		}
	}
}

// listed returns the catalogue's cheapest offering in a zone. Where there is no zone, or only AKS's number of a fault
// domain, it returns the dearest of any zone.
func (f *finder) listed(instanceType, zone, purchase string) (found *manifest.Offering) {
	anywhere := strings.Trim(zone, "0123456789") == ""
	for t, i := manifest.TypeNamed(f.types, instanceType), 0; t != nil && i < len(t.Offerings); i++ {
		o := &t.Offerings[i]
		switch {
		case cmp.Or(o.CapacityType, "on-demand") != purchase:
		case o.Zone == zone:
			if found == nil || found.Zone != zone || o.Price < found.Price {
				found = o
			}
		case anywhere && (found == nil || found.Zone != zone && o.Price > found.Price):
			found = o
		}
	}
	return found
}

// zonesOf returns where a new machine may come up. A zone without nodes is first: there it would change the most for spread.
func (f *finder) zonesOf(g *group, m *manifest.InstanceType, purchase string) []string {
	zones := slices.Clone(g.Zones)
	if zone := zoneOf(value.Overlaid(g.NodeSelector, g.Labels)); zone != "" && len(zones) == 0 {
		zones = []string{zone}
	}
	if len(g.members) > 0 && (len(zones) == 0 || g.origin != "NodeGroup") { // a failure domain need not be spelled as a zone
		zones = nil
		for _, n := range g.members {
			zones = append(zones, zoneOf(n.Labels))
		}
		// With more nodes than there are zones, it is no chance that they share one.
		if zones = slices.Compact(zones); len(zones) == 1 && len(f.zones) >= max(2, len(g.members)) && !g.pool.oneZone && len(g.Zones) != 1 && strings.Trim(zones[0], "0123456789") != "" {
			f.Warn(intake.WarnNodeGroup, "node group %s is taken to launch in %s, where its few nodes are; if it has other zones, state them in a NodeGroup",
				g.Name, zones[0])
		}
		if len(g.Zones) > 1 {
			zones = append(zones, g.Zones...)
		}
	}
	if t := manifest.TypeNamed(f.types, m.Name); len(zones) == 0 && t != nil {
		for _, o := range t.Offerings {
			if cmp.Or(o.CapacityType, "on-demand") == purchase {
				zones = append(zones, o.Zone)
			}
		}
	}
	if len(zones) == 0 {
		zones = slices.Clone(f.zones)
	}
	if len(zones) == 0 {
		return []string{""}
	}
	slices.Sort(zones)
	zones = slices.Compact(zones)
	if at := slices.IndexFunc(zones, func(zone string) bool { return !slices.Contains(f.zones, zone) }); at > 0 {
		zones[0], zones[at] = zones[at], zones[0]
	}
	return zones
}

// likeType returns the cheapest type of a size, or nothing.
func (f *finder) likeType(size corev1.ResourceList, purchase string) (name string, price float64) {
	for _, t := range f.types {
		if o := f.listed(t.Name, "", purchase); o != nil && sizing.Alike(t.Capacity, size) && (name == "" || o.Price < price) {
			name, price = t.Name, o.Price
		}
	}
	return name, price
}

// roomOf defaults what is allocatable as the API server does.
func roomOf(n *corev1.Node) corev1.ResourceList {
	if len(n.Status.Allocatable) == 0 {
		return n.Status.Capacity
	}
	return n.Status.Allocatable
}
