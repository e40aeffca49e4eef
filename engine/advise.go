package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// AdviseOptions say what [Advise] may propose.
type AdviseOptions struct {
	Options
	MaxTypes     int    // 0 means 3; more are taken only if some pod fits none of those
	CapacityType string // empty means on-demand
}

// Advice names a few node groups for all of a cluster's pods. The message of the same name in the stowage.v1 API documents every field.
type Advice struct {
	Groups                                                          []AdvisedGroup
	CurrentPerHour, RepackedPerHour, AdvisedPerHour, AnyTypePerHour float64
	PodsUnplaced, PodsUnplacedNow                                   int
	Warnings                                                        []Warning
	CutShort                                                        bool
}

// An AdvisedGroup has machines of one type in one zone.
type AdvisedGroup struct {
	InstanceType, Zone, CapacityType string
	Size                             int
	PricePerHour                     float64 // of all its machines
	Labels                           map[string]string
	Taints                           []corev1.Taint
}

const (
	defaultTypes, mostTypes = 3, 10
	// candidateTypes are tried beside today's: those on which a plan with every type spends most.
	candidateTypes = 24
	// worthAType is the share of the price that one more type must save.
	worthAType = 0.01
)

// burstable matches the types of EC2, Azure and GCE that cannot keep up the CPUs that they show.
var burstable = regexp.MustCompile(`^(t\d[a-z]*\.|Standard_B|e2-(micro|small|medium)$|f1-micro$|g1-small$)`)

// An adviser plans all pods afresh, on some of the catalogue's types.
type adviser struct {
	*job
	rest  []intake.Entry // the input without instance types, and with roles for its provisioners and groups
	types map[string]*manifest.InstanceType
	roles map[string]*manifest.NodePool
	nodes []string
	tried map[string]*trial
}

type trial struct {
	types    []string // in order
	unplaced int
	price    float64
}

func (t *trial) beats(other *trial, by float64) bool {
	return t.unplaced < other.unplaced || t.unplaced == other.unplaced && t.price < other.price*(1-by)
}

// Advise finds the few instance types that would run all of the input's pods cheapest.
func Advise(ctx context.Context, in *Input, opts AdviseOptions) (*Advice, error) {
	faults := opts.refuseScenarios("advice")
	faults.within("max_types", opts.MaxTypes, mostTypes)
	j, err := begin(ctx, in, opts.Options, compile.Options{}, faults)
	if err != nil {
		return nil, err
	}
	now, err := j.plan()
	if err != nil {
		return nil, err
	}
	purchase := cmp.Or(opts.CapacityType, "on-demand")
	a := newAdviser(j, purchase)
	if len(a.types) == 0 {
		faults.add("capacity_type", "is %q, of which the catalogue has no offering in the cluster's zones; advice needs instance types with prices", purchase)
		return nil, faults.err()
	}
	advice := &Advice{Warnings: j.warnings(), PodsUnplacedNow: len(now.unplaced())}
	nodes, unpriced := now.priceOfNodes()
	if advice.CurrentPerHour = roundPrice(nodes + now.plan.Summary.PricePerHour); unpriced > 0 {
		advice.Warnings = joinWarnings(advice.Warnings, []Warning{{intake.WarnEstimated,
			fmt.Sprintf("%d nodes name no offering of the catalogue, so the current price leaves them out", unpriced)}})
	}
	if err := a.advise(advice, cmp.Or(opts.MaxTypes, defaultTypes)); err != nil {
		return nil, err
	}
	if err := j.endSearch(); err != nil {
		return nil, err
	}
	advice.CutShort = j.cutShort
	return advice, nil
}

func newAdviser(j *job, purchase string) *adviser {
	a := &adviser{job: j, types: map[string]*manifest.InstanceType{}, roles: map[string]*manifest.NodePool{}, tried: map[string]*trial{}}
	for _, e := range j.objects.Others() {
		switch o := e.Value.(type) {
		case *manifest.InstanceType, *manifest.NodePool, *manifest.Provisioner, *manifest.NodeClaim,
			*manifest.NodeGroup, *manifest.MachineGroup, *manifest.AutoscalerStatus:
			continue
		case *corev1.Node:
			a.nodes = append(a.nodes, o.Name)
		}
		a.rest = append(a.rest, e)
	}
	seen := map[string]bool{}
	for _, pool := range j.Pools {
		role := a.roleOf(pool)
		if key := fmt.Sprint(role.Labels, role.Taints, role.Requirements, role.NodeClaimTemplate); !seen[key] {
			seen[key], a.roles[role.Name] = true, role
			a.rest = append(a.rest, intake.Entry{Object: manifest.Object{Value: role}})
		}
	}
	zones, bursts := map[string]bool{}, false
	for i, site := range j.Rules.Sites {
		zones[site.Zone], bursts = true, bursts || a.inUse(i) && burstable.MatchString(site.InstanceType)
	}
	for _, pool := range j.Pools {
		for _, o := range value.Of(pool.Group).Offerings {
			zones[o.Zone] = true
		}
	}
	elsewhere := func(o manifest.Offering) bool { return !zones[o.Zone] }
	// The cluster may have no zones, or other names for them.
	anywhere := !slices.ContainsFunc(j.Types, func(t *manifest.InstanceType) bool {
		return len(slices.DeleteFunc(slices.Clone(t.Offerings), elsewhere)) > 0
	})
	for _, t := range j.Types {
		offered := *t
		offered.Offerings = slices.DeleteFunc(slices.Clone(t.Offerings), func(o manifest.Offering) bool {
			return cmp.Or(o.CapacityType, "on-demand") != purchase || !anywhere && elsewhere(o)
		})
		if len(offered.Offerings) > 0 && (bursts || !burstable.MatchString(t.Name)) {
			a.types[t.Name] = &offered
		}
	}
	return a
}

// roleOf returns what a provisioner or a group is to pods, whatever its type and size: its taints, and the labels that they select.
func (a *adviser) roleOf(pool *manifest.NodePool) *manifest.NodePool {
	role := *pool
	role.Limits, role.Idle, role.Static, role.Weight, role.Group = nil, "", false, 0, nil
	if pool.Group != nil {
		role.Labels = maps.Clone(pool.Group.Machine.Labels)
		maps.DeleteFunc(role.Labels, func(key, _ string) bool {
			_, asked := a.Asked[key]
			return !asked || pool.Labels[key] == "" && labelkey.OwnerOf(match.Modern(key)) == labelkey.Cloud
		})
		for _, key := range []string{corev1.LabelArchStable, corev1.LabelOSStable} { // its pods' images may run on no other
			if text, has := pool.Group.Machine.Labels[key]; has && slices.ContainsFunc(a.Types, func(t *InstanceType) bool { return t.Labels[key] == text }) {
				role.Requirements = append(role.Requirements, Requirement{Key: key, Operator: "In", Values: []string{text}})
			}
		}
	}
	return &role
}

func (a *adviser) planWith(types []string, effort Effort) (*planned, error) {
	others := slices.Clone(a.rest)
	for _, name := range types {
		others = append(others, intake.Entry{Object: manifest.Object{Value: a.types[name]}})
	}
	next, err := a.on(a.objects.With(a.objects.Pods(), others), func(q *compile.Options) { q.Hosts.Drain = a.nodes })
	if err != nil {
		return nil, err
	}
	next.opts.Effort, next.opts.NoSpread = effort, next.opts.NoSpread || effort == EffortFast
	return next.plan()
}

func (a *adviser) try(types []string) (*trial, error) {
	types = slices.Compact(slices.Sorted(slices.Values(types)))
	key := strings.Join(types, " ")
	if a.tried[key] == nil {
		p, err := a.planWith(types, EffortFast)
		if err != nil {
			return nil, err
		}
		a.tried[key] = &trial{types, len(p.unplaced()), p.plan.Summary.PricePerHour}
	}
	return a.tried[key], nil
}

// bestWith returns the best of some types with each candidate added.
func (a *adviser) bestWith(types, candidates []string) (best *trial, err error) {
	for i := 0; i < len(candidates) && (best == nil || !a.expired()); i++ {
		t, err := a.try(append(slices.Clip(types), candidates[i]))
		if err != nil {
			return nil, err
		}
		if best == nil || t.beats(best, 0) {
			best = t
		}
	}
	return best, nil
}

// choose adds the best type while that pays, and then swaps each for a better one until none is.
func (a *adviser) choose(candidates []string, most int) (*trial, error) {
	best, err := a.bestWith(nil, candidates)
	for err == nil && !a.expired() {
		var more *trial
		if more, err = a.bestWith(best.types, candidates); err != nil || !more.beats(best, worthAType) || len(best.types) >= most && more.unplaced == best.unplaced {
			break
		}
		best = more
	}
	for i := 0; err == nil && i < len(best.types) && !a.expired(); i++ {
		var swapped *trial
		if swapped, err = a.bestWith(slices.Delete(slices.Clone(best.types), i, i+1), candidates); err == nil && swapped.beats(best, worthAType/10) {
			best, i = swapped, -1
		}
	}
	return best, err
}

func (a *adviser) advise(advice *Advice, most int) error {
	free, err := a.planWith(slices.Sorted(maps.Keys(a.types)), a.opts.Effort)
	if err != nil {
		return err
	}
	advice.AnyTypePerHour, advice.PodsUnplaced = free.plan.Summary.PricePerHour, len(free.unplaced())
	if len(free.plan.Machines) == 0 {
		return nil
	}
	today := a.typesInUse()
	if len(today) > 0 {
		repacked, err := a.planWith(today, a.opts.Effort)
		if err != nil {
			return err
		}
		if len(repacked.unplaced()) <= advice.PodsUnplaced {
			advice.RepackedPerHour = repacked.plan.Summary.PricePerHour
		}
	}
	best, err := a.choose(slices.Concat(dearestTypes(free.plan.Machines), today[:min(len(today), candidateTypes)]), most)
	if err != nil {
		return err
	}
	p, err := a.planWith(best.types, a.opts.Effort)
	if err != nil {
		return err
	}
	advice.AdvisedPerHour, advice.PodsUnplaced, advice.Groups = p.plan.Summary.PricePerHour, len(p.unplaced()), a.groupsOf(p.plan.Machines)
	advice.AnyTypePerHour = min(advice.AnyTypePerHour, advice.AdvisedPerHour)
	return nil
}

// inUse reports whether a site is a node, or what a node group launches.
func (a *adviser) inUse(site int) bool {
	return a.Rules.IsNode(site) || a.Pools[a.Rules.Sites[site].Pool].Group != nil
}

func (a *adviser) typesInUse() (names []string) {
	for i, site := range a.Rules.Sites {
		if a.types[site.InstanceType] != nil && a.inUse(i) {
			names = append(names, site.InstanceType)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func dearestTypes(machines []Machine) []string {
	spent := map[string]float64{}
	for i := range machines {
		spent[machines[i].InstanceType] += machines[i].PricePerHour
	}
	names := slices.SortedFunc(maps.Keys(spent), func(x, y string) int { return cmp.Or(cmp.Compare(spent[y], spent[x]), strings.Compare(x, y)) })
	return names[:min(len(names), candidateTypes)]
}

func (a *adviser) groupsOf(machines []Machine) (groups []AdvisedGroup) {
	compare := func(x, y Machine) int {
		return cmp.Or(strings.Compare(x.Provisioner, y.Provisioner), strings.Compare(x.InstanceType, y.InstanceType), strings.Compare(x.Zone, y.Zone))
	}
	slices.SortStableFunc(machines, compare)
	for i, m := range machines {
		if i == 0 || compare(machines[i-1], m) != 0 {
			role := a.roles[m.Provisioner]
			groups = append(groups, AdvisedGroup{InstanceType: m.InstanceType, Zone: m.Zone, CapacityType: m.CapacityType, Labels: role.Labels, Taints: role.Taints})
		}
		g := &groups[len(groups)-1]
		g.Size, g.PricePerHour = g.Size+1, roundPrice(g.PricePerHour+m.PricePerHour)
	}
	return groups
}
