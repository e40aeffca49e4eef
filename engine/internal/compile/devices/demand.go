package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Demand is what one input's pods ask of its devices.
type Demand struct {
	Needs []*Need
	// Measures name the amounts that bound what a machine's devices can serve.
	Measures []string
	// Free holds the devices that many nodes reach, and that no claim has used up.
	Free map[*Device]bool

	cluster   *hosts.Cluster
	classes   map[string]*resourcev1.DeviceClass
	claims    map[string]*resourcev1.ResourceClaim
	templates map[string]*resourcev1.ResourceClaimTemplate
	extended  map[corev1.ResourceName]string // the class that backs it

	users    map[string]int                         // by claim
	owned    map[string][]*resourcev1.ResourceClaim // by pod
	held     map[string]Allocation                  // by running pod
	personal map[string]bool                        // the claims that go with their one running pod
	standing Allocation                             // of the others

	needs      map[needKey]*Need
	bySpelling map[string]*Need
	selections []*selection
	byAsk      map[string]*selection
	selectors  map[string]*selector
	attributes []string // that constraints name

	byHost   []*Stock
	byType   map[string]*Stock // by the type's name, or the node group's
	shapes   []*Shape
	measures []measure
}

// Read returns nil if no pod that may need a place asks for a device.
func Read(objects *intake.Inventory, offered *catalogue.Catalogue, cluster *hosts.Cluster, pods *workload.Pods, findings *intake.Findings) *Demand {
	d := &Demand{cluster: cluster, classes: intake.Keyed(objects, (*resourcev1.DeviceClass).GetName), extended: map[corev1.ResourceName]string{}}
	d.readExtended(pods)
	if len(d.extended) == 0 && !slices.ContainsFunc(pods.Unsettled(), func(s *workload.Shape) bool { return s.Placed && len(s.Rules.ResourceClaims) > 0 }) {
		return nil
	}
	d.claims = intake.Keyed(objects, claimKey)
	d.templates = intake.Keyed(objects, func(t *resourcev1.ResourceClaimTemplate) string { return intake.Key(t.Namespace, t.Name) })
	d.users, d.owned, d.held, d.personal = map[string]int{}, map[string][]*resourcev1.ResourceClaim{}, map[string]Allocation{}, map[string]bool{}
	d.needs, d.bySpelling, d.byAsk, d.selectors = map[needKey]*Need{}, map[string]*Need{}, map[string]*selection{}, map[string]*selector{}
	d.readClaims(pods)
	for p := range pods.All() {
		d.Use(p)
	}
	all := readPublished(objects, findings)
	d.readStocks(all, offered, findings)
	d.readRemote(all.remote)
	for _, daemon := range pods.Daemons {
		d.readDaemon(daemon)
	}
	d.readMeasures()
	d.warnOfLeaks(findings)
	return d
}

// warnOfLeaks tells of requests for which older schedulers keep the counters of a device that they have ruled out.
func (d *Demand) warnOfLeaks(findings *intake.Findings) {
	for _, n := range d.Needs {
		for _, s := range n.steps {
			for _, a := range s.request.asks {
				if slices.ContainsFunc(d.shapes, func(shape *Shape) bool {
					return slices.ContainsFunc(shape.options[a.id], func(o option) bool {
						return len(shape.parts[o.device].counters) > 0 && (o.tainted || len(a.constraints) > 0)
					})
				}) {
					findings.Warn(intake.WarnDevices, "the request %q picks among partitions by a constraint or a taint; "+
						"kube-scheduler up to 1.36 may find no room for it where there is some", s.request.Name)
					return
				}
			}
		}
	}
}

func (d *Demand) readDaemon(daemon *workload.Daemon) {
	_, need := d.Use(daemon.Pod)
	if need == nil {
		return
	}
	need.mayWait = slices.ContainsFunc(d.shapes, func(shape *Shape) bool { return !shape.CouldServe(need) })
	taken := slices.DeleteFunc(need.remote(), (*Device).Reusable)
	for _, n := range d.Needs {
		if slices.ContainsFunc(n.remote(), func(device *Device) bool { return slices.Contains(taken, device) }) {
			n.Unmodelled = "a device that many nodes reach and that DaemonSet " + daemon.Key() + " claims too"
		}
	}
}

func (n *Need) remote() (all []*Device) {
	for _, claim := range n.Claims {
		for _, r := range claim.Requests {
			all = append(all, r.Remote()...)
		}
	}
	return all
}

// readExtended gives each resource that a pod asks for to the newest class that backs it.
func (d *Demand) readExtended(pods *workload.Pods) {
	backing := map[corev1.ResourceName]string{}
	for _, class := range slices.SortedFunc(maps.Values(d.classes), func(a, b *resourcev1.DeviceClass) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(b.Name, a.Name))
	}) {
		backing[corev1.ResourceName(value.Of(class.Spec.ExtendedResourceName))] = class.Name
		backing[corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix+class.Name)] = class.Name
	}
	for i := 0; i < len(pods.Sizes) && len(backing) > 0; i++ {
		for name := range pods.Sizes[i].List {
			if backing[name] != "" {
				d.extended[name] = backing[name]
			}
		}
	}
}

// Extended returns the resources that a class backs where no device plugin does.
func (d *Demand) Extended() []corev1.ResourceName { return slices.Sorted(maps.Keys(d.extended)) }

// OfHost returns the devices of a node, or of a machine on its way.
func (d *Demand) OfHost(h *hosts.Host) *Stock { return d.byHost[h.Site] }

// OfOffer returns those of a new machine.
func (d *Demand) OfOffer(o *catalogue.Offer) *Stock {
	if o.Pool.Group != nil {
		return d.byType["group "+o.Pool.Name]
	}
	return d.byType[o.Type.Name]
}

func (d *Demand) readStocks(all *published, offered *catalogue.Catalogue, findings *intake.Findings) {
	shapes := newShaper(d)
	d.byType = map[string]*Stock{}
	add := func(name string, t *manifest.InstanceType) {
		stock := &Stock{}
		if fault := all.promise(stock, t.ResourceSlices); fault != "" {
			findings.Warn(intake.WarnDevices, "the resourceSlices of %s are not used: their pool %s", name, fault)
		}
		_, allocatable := catalogue.EitherSize(t.Capacity, t.Allocatable)
		d.byType[name], stock.Shape = stock, shapes.of(stock, allocatable)
	}
	for _, t := range offered.Types {
		add(t.Name, t)
	}
	for _, pool := range offered.Pools {
		if pool.Group != nil {
			add("group "+pool.Name, &pool.Group.Machine)
		}
	}
	for _, h := range d.cluster.Hosts {
		stock := all.stockOf(h.Name)
		name, _ := match.AnySpelling(h.Labels, corev1.LabelInstanceTypeStable)
		promised := value.Of(offered.TypeNamed(name)).ResourceSlices
		if pool := offered.GroupOf(h.Name); pool != nil {
			promised = pool.Group.Machine.ResourceSlices
		}
		if h.Starting || d.cluster.IsYoung(h) {
			all.promise(stock, promised)
		} else if at := slices.IndexFunc(promised, func(s resourcev1.ResourceSliceSpec) bool { return !stock.drivers[s.Driver] }); at >= 0 && !HasPlugin(h.Allocatable) {
			findings.Warn(intake.WarnNodeStarting, "node %s has no ResourceSlice of %q, which its instance type has; check that driver, "+
				"since nothing shows that the node is new", h.Name, promised[at].Driver)
		}
		d.byHost, stock.Shape = append(d.byHost, stock), shapes.of(stock, h.Allocatable)
	}
}

// HasPlugin reports whether a list has GPUs as a device plugin offers them.
func HasPlugin(list corev1.ResourceList) bool {
	for name, q := range list {
		if strings.HasSuffix(string(name), "/gpu") && !q.IsZero() {
			return true
		}
	}
	return false
}

// readRemote takes out of each need's steps the requests for devices that many nodes reach.
func (d *Demand) readRemote(remote []*Device) {
	d.Free = map[*Device]bool{}
	taken := map[ID]bool{}
	for _, r := range slices.Concat(append(slices.Collect(maps.Values(d.held)), d.standing)...) {
		taken[ID{r.Driver, r.Pool, r.Device}] = taken[ID{r.Driver, r.Pool, r.Device}] || !value.Of(r.AdminAccess)
	}
	local, scratch := map[*selection]bool{}, newShaper(d)
	for _, s := range d.selections {
		local[s] = len(s.drivers) > 0
		for _, device := range remote {
			d.Free[device] = !taken[device.ID] || device.shared()
			if f, err := s.try(device, &scratch.kind); err != nil {
				s.failure = err
			} else if f != nil && !f.tainted {
				s.remote = append(s.remote, device)
			}
		}
	}
	for _, n := range d.Needs {
		for _, claim := range n.Claims {
			for _, r := range claim.Requests {
				if feature := r.unmodelled(claim, local); feature != "" {
					n.Unmodelled = fmt.Sprintf("%s in its request %q", feature, r.Name)
				}
				if at := slices.IndexFunc(r.asks, func(a ask) bool { return a.failure != nil }); at >= 0 {
					n.Lacks = r.Failing(r.asks[at].failure)
				}
				if r.Remote() == nil {
					n.steps = append(n.steps, step{claim, r})
				}
			}
		}
	}
}

func (r *Request) unmodelled(claim *Claim, local map[*selection]bool) string {
	const many = " of devices that many nodes reach"
	for _, a := range r.asks {
		switch {
		case a.unmodelled != "":
			return a.unmodelled
		case a.remote == nil:
		case local[a.selection]:
			return "a choice between a node's own devices and those that many nodes reach"
		case len(r.asks) > 1:
			return "alternatives" + many
		case len(a.constraints) > 0:
			return "a constraint on a set" + many
		case a.count == 0 || a.admin:
			return "all, or admin access to any," + many
		case claim.Shared != "":
			return "a shared claim" + many
		}
	}
	return ""
}

// Remote returns the devices that would meet the request, if they are of those that many nodes reach.
func (r *Request) Remote() []*Device { return r.asks[0].remote }

// Count is how many devices its first alternative takes.
func (r *Request) Count() int { return r.asks[0].count }

// Reusable reports whether any number of claims may have the device.
func (d *Device) Reusable() bool { return d.shared() && len(d.Capacity) == 0 }

// Failing words an error on which kube-scheduler gives a pod up.
func (r *Request) Failing(err error) string {
	return fmt.Sprintf("cannot be given devices for its request %q: %v", r.Name, err)
}

// Describe says what the request asks for, and if no machine at all can give that, why not.
func (d *Demand) Describe(claim *Claim, r *Request) string {
	var parts []string
	for _, a := range r.asks {
		part := fmt.Sprintf("%d devices of class %s", a.count, a.class)
		switch a.count {
		case 0:
			part = "all of a node's devices of class " + a.class
		case 1:
			part = "a device of class " + a.class
		}
		most := len(a.remote)
		for _, shape := range d.shapes {
			most = max(most, shape.usable(a.selection))
		}
		if why := a.whyNone(); why != "" {
			part += " (" + why + ")"
		} else if most < a.count {
			part += fmt.Sprintf(" (no machine has more than %d)", most)
		} else if own := a.selectors[a.ofClass:]; len(own) > 0 {
			part += fmt.Sprintf(" where %q", own[len(own)-1].expression)
		}
		for _, id := range a.constraints {
			part += " with " + d.bond(claim.constraints[id])
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("needs, for its request %q, %s", r.Name, strings.Join(parts, ", or else "))
}

// DescribeAll names a need's requests for a machine's own devices, with their constraints.
func (d *Demand) DescribeAll(n *Need) string {
	var names, bonds []string
	for _, s := range n.steps {
		names = append(names, fmt.Sprintf("%q", s.request.Name))
		for _, c := range s.claim.constraints {
			bonds = append(bonds, d.bond(c))
		}
	}
	text := "devices for its request " + strings.Join(names, " and ")
	if bonds != nil {
		text += ", with " + strings.Join(slices.Compact(slices.Sorted(slices.Values(bonds))), " and ")
	}
	return text
}

func (d *Demand) bond(c constraint) string {
	if c.distinct {
		return "distinct " + d.attributes[c.attribute]
	}
	return "the same " + d.attributes[c.attribute]
}
