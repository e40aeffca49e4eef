// Package nodegroups works out a cluster's node groups: from NodeGroups, Cluster Autoscaler's status,
// Cluster API's objects and the nodes themselves. It reads, and decides nothing about pods.
package nodegroups

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// Found is what the groups add to an input.
type Found struct {
	Pools []*manifest.NodePool
	// Claims are those of the input, with a group's completed, and one for each of the groups' machines that is starting.
	Claims []*manifest.NodeClaim
}

// A group is one in the making.
type group struct {
	manifest.NodeGroup
	origin  string // the kind that has stated it; empty if none has
	status  *manifest.GroupStatus
	hinted  manifest.NodeGroup // what Cluster API's annotations say
	pool    platformPool       // that its nodes' labels name
	members []*corev1.Node
	claims  []*manifest.NodeClaim

	extended map[string][]corev1.ResourceName // of its members, by type
}

type finder struct {
	*intake.Findings
	objects *intake.Inventory
	types   []*manifest.InstanceType // in order of name
	now     time.Time                // zero if it is not known
	nodes   []*corev1.Node
	zones   []string // of the nodes, in order
	groups  []*group
	stated  []*group // as NodeGroups
	byID    map[string]*group
	coming  int  // machines that have been made up so far
	silent  bool // there is a status, and it lists no groups
}

// Find returns the groups as provisioners. The types are in order of name.
func Find(objects *intake.Inventory, types []*manifest.InstanceType, findings *intake.Findings) Found {
	f := &finder{Findings: findings, objects: objects, types: types, nodes: intake.All[corev1.Node](objects), byID: map[string]*group{}}
	for _, stated := range intake.All[manifest.NodeGroup](objects) {
		id := cmp.Or(stated.ID, stated.Name)
		if other := f.byID[id]; other != nil {
			f.fault(stated.Name, "spec.id", "is also the id of NodeGroup "+other.Name)
		}
		g := f.add(id)
		g.NodeGroup, g.origin, g.ID = *stated, "NodeGroup", id
		for _, key := range poolLabels {
			if name := g.Labels[key]; name != "" && len(g.NodeSelector) == 0 {
				g.NodeSelector = map[string]string{key: name}
			}
		}
	}
	f.stated = slices.Clone(f.groups)
	reported := f.readStatus()
	f.readClusterAPI(reported)
	// Labels alone do not show that an autoscaler scales a group. They count only if nothing else says what may be launched.
	f.assignNodes(len(f.groups) == 0 && len(intake.All[manifest.NodePool](objects)) == 0)

	found := Found{Claims: intake.All[manifest.NodeClaim](objects)}
	if len(f.groups) == 0 {
		return found
	}
	f.now = cmp.Or(f.now, objects.Now())
	f.name()
	found.Claims = slices.DeleteFunc(found.Claims, f.assignClaim)
	for _, n := range f.nodes {
		f.zones = append(f.zones, zoneOf(n.Labels))
	}
	slices.Sort(f.zones)
	f.zones = slices.DeleteFunc(slices.Compact(f.zones), func(zone string) bool { return zone == "" })
	for _, g := range f.groups {
		pool := f.asPool(g)
		found.Pools, found.Claims = append(found.Pools, pool), append(found.Claims, f.count(g, pool)...)
	}
	return found
}

func (f *finder) add(id string) *group {
	if f.byID[id] == nil {
		f.byID[id] = &group{NodeGroup: manifest.NodeGroup{ID: id}}
		f.groups = append(f.groups, f.byID[id])
	}
	return f.byID[id]
}

func (f *finder) fault(name, field, problem string) {
	fault := manifest.Fault{Object: "NodeGroup " + name, Field: field, Problem: problem}
	if at := slices.IndexFunc(f.objects.Others(), func(e intake.Entry) bool { return e.ID() == fault.Object }); at >= 0 {
		fault.Origin = f.objects.Others()[at].Origin
	}
	f.Fault(fault)
}

// staleAfter is far longer than the autoscaler's loop, each of which writes the status.
const staleAfter = 10 * time.Minute

// readStatus reports whether there is a status that lists groups.
func (f *finder) readStatus() (reported bool) {
	for _, s := range intake.All[manifest.AutoscalerStatus](f.objects) {
		f.now = cmp.Or(f.now, f.objects.Now())
		if age := f.now.Sub(s.Time); !f.now.IsZero() && !s.Time.IsZero() && age > staleAfter {
			f.Warn(intake.WarnNodeGroup, "%s is %s old, so the groups' sizes may have changed; is the autoscaler running?",
				manifest.Describe(s), age.Round(time.Minute))
		}
		f.now, f.silent = cmp.Or(f.now, s.Time), len(s.Groups) == 0
		for i := range s.Groups {
			status := &s.Groups[i]
			g := f.byID[status.ID]
			if g == nil {
				g = f.statedFor(status.ID)
			}
			g.status, reported = status, true
			g.fillSizes(&status.Min, &status.Max, &status.Target)
		}
	}
	return reported
}

// statedFor returns the NodeGroup without an id whose name or pool an id goes by, or else a new group.
func (f *finder) statedFor(id string) *group {
	for _, name := range append(shortNames(id), id) {
		if at := slices.IndexFunc(f.stated, func(g *group) bool {
			return g.status == nil && g.ID == g.Name &&
				(g.Name == name || slices.ContainsFunc(poolLabels, func(key string) bool { return g.NodeSelector[key] == name }))
		}); at >= 0 {
			g := f.stated[at]
			delete(f.byID, g.ID)
			g.ID, f.byID[id] = id, g
			return g
		}
	}
	return f.add(id)
}

func (g *group) fillSizes(least, most, target *int32) {
	g.MinSize, g.MaxSize, g.TargetSize = cmp.Or(g.MinSize, least), cmp.Or(g.MaxSize, most), cmp.Or(g.TargetSize, target)
}

// readClusterAPI takes the objects that are this cluster's: a management cluster has those of others too.
func (f *finder) readClusterAPI(reported bool) {
	clusters := map[string]bool{}
	for _, n := range f.nodes {
		clusters[n.Annotations[capiNamespace]+"/"+n.Annotations[capiCluster]] = true
	}
	for _, m := range intake.All[manifest.MachineGroup](f.objects) {
		stated := &m.Stated
		ours := len(f.nodes) == 0 || clusters[m.Namespace+"/"+m.Cluster] || clusters[m.Namespace+"/"]
		scaled := !reported && ours && m.Deployment == "" && stated.MaxSize != nil && *stated.MaxSize > 0
		if f.byID[stated.ID] == nil && !scaled {
			continue
		}
		g := f.byID[stated.ID]
		if g == nil {
			g = f.statedFor(stated.ID)
		}
		g.fillSizes(stated.MinSize, stated.MaxSize, stated.TargetSize)
		if g.hinted, g.Labels = *stated, value.Overlaid(stated.Labels, g.Labels); g.origin == "" {
			g.origin, g.Zones = m.Kind, stated.Zones
			g.TargetSize = cmp.Or(stated.TargetSize, g.TargetSize) // it is the newer
		}
	}
}

var notInAName = regexp.MustCompile(`[^a-zA-Z0-9.]+`)

// name gives each group that has none the last part of its id, or the whole if another has that too.
func (f *finder) name() {
	taken := map[string]int{}
	for _, pool := range intake.All[manifest.NodePool](f.objects) {
		taken[pool.Name]++
	}
	spell := func(text string) string {
		return cmp.Or(strings.Trim(notInAName.ReplaceAllString(text, "-"), "-."), "group")
	}
	short := map[string]int{}
	for _, g := range f.groups {
		if g.Name != "" && taken[g.Name] > 0 {
			f.fault(g.Name, "metadata.name", "is also the name of a provisioner")
		}
		taken[g.Name]++
		short[spell(path.Base(g.ID))]++
	}
	for _, g := range f.groups {
		if g.Name != "" {
			continue
		}
		name := spell(path.Base(g.ID))
		if short[name] > 1 {
			name = spell(g.ID)
		}
		for g.Name = name; taken[g.Name] > 0; taken[name]++ {
			g.Name = fmt.Sprintf("%s-%d", name, taken[name]+1)
		}
		taken[g.Name]++
	}
}

// assignNodes gives each node to the NodeGroup that selects it, or else to the group that its platform says. With
// adopt, it makes a group for each pool of the platform.
func (f *finder) assignNodes(adopt bool) {
	selecting := slices.DeleteFunc(slices.Clone(f.stated), func(g *group) bool { return len(g.NodeSelector) == 0 })
	platform := newPlatform(f.objects, slices.Sorted(maps.Keys(f.byID)))
	for _, n := range f.nodes {
		if n.Labels["karpenter.sh/nodepool"] != "" || n.Labels["karpenter.sh/provisioner-name"] != "" {
			continue
		}
		pool := platform.poolOf(n)
		var owner *group
		for _, g := range selecting {
			switch {
			case !g.selects(n):
			case owner != nil:
				f.fault(g.Name, "spec.nodeSelector", fmt.Sprintf("picks node %s, as that of NodeGroup %s does", n.Name, owner.Name))
			default:
				owner = g
			}
		}
		switch actual := f.byID[platform.idOf(pool)]; {
		case owner == nil:
			owner = actual
		case actual != nil && actual != owner && (actual.status != nil || actual.hinted.ID != "") && owner.status == nil && owner.pool.id == "":
			f.fault(owner.Name, "spec.id", fmt.Sprintf("is not %q, although the autoscaler has its node %s in that group; "+
				"state one NodeGroup for each of the autoscaler's groups, with its id", actual.ID, n.Name))
		}
		if owner == nil && adopt && pool.id != "" {
			owner = f.add(pool.id)
		}
		if owner != nil {
			owner.members, owner.pool = append(owner.members, n), pool
		}
	}
}

// selects also goes by the zone, so that the groups of one pool may share a selector.
func (g *group) selects(n *corev1.Node) bool {
	for key, value := range g.NodeSelector {
		if has, ok := n.Labels[key]; !ok || has != value {
			return false
		}
	}
	zone := zoneOf(n.Labels)
	return len(g.Zones) == 0 || zone == "" || slices.Contains(g.Zones, zone)
}

func (f *finder) assignClaim(claim *manifest.NodeClaim) (taken bool) {
	name := claim.Annotations[manifest.NodeGroupAnnotation]
	at := slices.IndexFunc(f.groups, func(g *group) bool { return g.Name == name })
	if at >= 0 {
		f.groups[at].claims = append(f.groups[at].claims, claim)
	}
	return at >= 0
}

func zoneOf(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelTopologyZone], labels[corev1.LabelFailureDomainBetaZone])
}

func typeOf(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelInstanceTypeStable], labels[corev1.LabelInstanceType])
}
