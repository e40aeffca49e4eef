package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// hardware judges claims with kube-scheduler's own allocator.
type hardware struct {
	classes   classLister
	claims    map[string]*resourcev1.ResourceClaim
	templates map[string]*resourcev1.ResourceClaimTemplate
	byOwner   map[string][]*resourcev1.ResourceClaim
	byPool    map[string][]*resourcev1.ResourceClaim // those that are allocated, by driver and pool
	byNode    map[string][]*resourcev1.ResourceSlice // "" has those of no one node
	rules     []*resourcev1.DeviceTaintRule
	users     map[string]int // by claim

	stated   map[string][]Grant // by pod
	turn     map[string]int     // a pod's first place among the plan's devices
	networks map[string]grants  // by host: what its planned pods have of devices that others reach too
	sharedOn map[string]string  // the host on which a claim was allocated
	orders   map[string][]string
}

type grants = []resourcev1.DeviceRequestAllocationResult

type classLister map[string]*resourcev1.DeviceClass

func (l classLister) List() ([]*resourcev1.DeviceClass, error) {
	return slices.Collect(maps.Values(l)), nil
}

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	if l[name] == nil {
		return nil, errors.New("it is not in the input")
	}
	return l[name], nil
}

var deviceFeatures = structured.Features{
	AdminAccess: true, ConsumableCapacity: true, DeviceBindingAndStatus: true, DeviceTaints: true,
	FractionalCapacityRange: true, PartitionableDevices: true, PrioritizedList: true,
}

func newHardware(in *input) *hardware {
	w := &hardware{
		classes: classLister{}, claims: map[string]*resourcev1.ResourceClaim{}, templates: map[string]*resourcev1.ResourceClaimTemplate{},
		byOwner: map[string][]*resourcev1.ResourceClaim{}, byPool: map[string][]*resourcev1.ResourceClaim{}, byNode: map[string][]*resourcev1.ResourceSlice{},
		rules: in.taintRules, networks: map[string]grants{}, sharedOn: map[string]string{}, orders: map[string][]string{},
		stated: map[string][]Grant{}, turn: map[string]int{},
	}
	for _, class := range in.deviceClasses {
		w.classes[class.Name] = class
	}
	for _, t := range in.claimTemplates {
		w.templates[keyOf(t.Namespace, t.Name)] = t
	}
	for _, c := range in.deviceClaims {
		w.claims[keyOf(c.Namespace, c.Name)] = c
		if owner := ownerOf(&c.ObjectMeta); owner.Kind == "Pod" {
			w.byOwner[keyOf(c.Namespace, owner.Name)] = append(w.byOwner[keyOf(c.Namespace, owner.Name)], c)
		}
		for _, r := range ptr.Deref(c.Status.Allocation, resourcev1.AllocationResult{}).Devices.Results {
			if pool := r.Driver + "/" + r.Pool; !slices.Contains(w.byPool[pool], c) {
				w.byPool[pool] = append(w.byPool[pool], c)
			}
		}
	}
	for _, slice := range w.asPublished(in.slices) {
		node := ptr.Deref(slice.Spec.NodeName, "")
		w.byNode[node] = append(w.byNode[node], slice)
	}
	return w
}

// asPublished applies the taint rules, and puts slices in the form that the allocator takes: counters apart from devices,
// and with the size of their pool, which a file may leave out.
func (w *hardware) asPublished(stated []*resourcev1.ResourceSlice) (all []*resourcev1.ResourceSlice) {
	poolOf := func(s *resourcev1.ResourceSlice) string {
		return fmt.Sprint(s.Spec.Driver, "/", s.Spec.Pool.Name, "/", s.Spec.Pool.Generation)
	}
	given, added := map[string]int64{}, map[string]int64{}
	for _, slice := range stated {
		slice = slice.DeepCopy()
		given[poolOf(slice)]++
		if len(slice.Spec.Devices) > 0 && len(slice.Spec.SharedCounters) > 0 {
			counters := slice.DeepCopy()
			counters.Name, counters.Spec.Devices, slice.Spec.SharedCounters = slice.Name+"-counters", nil, nil
			all, added[poolOf(slice)] = append(all, counters), added[poolOf(slice)]+1
		}
		for i := range slice.Spec.Devices {
			d := &slice.Spec.Devices[i]
			for _, rule := range w.rules {
				if s := rule.Spec.DeviceSelector; s != nil && ptr.Deref(s.Driver, slice.Spec.Driver) == slice.Spec.Driver &&
					ptr.Deref(s.Pool, slice.Spec.Pool.Name) == slice.Spec.Pool.Name && ptr.Deref(s.Device, d.Name) == d.Name {
					d.Taints = append(d.Taints, rule.Spec.Taint)
				}
			}
		}
		all = append(all, slice)
	}
	for _, slice := range all {
		slice.Spec.Pool.ResourceSliceCount = cmp.Or(slice.Spec.Pool.ResourceSliceCount, given[poolOf(slice)]) + added[poolOf(slice)]
	}
	return all
}

// unpublished is the pool of devices that an instance type promises.
const unpublished = "(unpublished)"

// slicesOn adds to a host's slices those that its type promises, if it is new.
func (c *cluster) slicesOn(h *host) []*resourcev1.ResourceSlice {
	own, t := c.hardware.byNode[h.nodeName], c.catalogue.types[asRegistered(overlay(h.labels))[corev1.LabelInstanceTypeStable]]
	if h.group != nil {
		t = &h.group.Group.Machine
	}
	young := !h.created.IsZero() && !c.opts.Now.IsZero() && !c.opts.Now.After(h.created.Add(15*time.Minute))
	var promised []*resourcev1.ResourceSlice
	for i := 0; t != nil && i < len(t.ResourceSlices) && (h.offering != nil || h.starting || young); i++ {
		spec := t.ResourceSlices[i]
		if !slices.ContainsFunc(own, func(s *resourcev1.ResourceSlice) bool { return s.Spec.Driver == spec.Driver }) {
			spec.NodeName, spec.Pool = &h.nodeName, resourcev1.ResourcePool{Name: unpublished}
			promised = append(promised, &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%03d", i)}, Spec: spec})
		}
	}
	return slices.Concat(own, c.hardware.asPublished(promised), c.hardware.byNode[""])
}

// backer returns the class that gives a host's pods a resource, if no device plugin does.
func (w *hardware) backer(h *host, name corev1.ResourceName) (class *resourcev1.DeviceClass) {
	if h.allocatable[name] > 0 {
		return nil
	}
	for _, other := range w.classes {
		newer := class == nil || other.CreationTimestamp.After(class.CreationTimestamp.Time) || other.CreationTimestamp.Equal(&class.CreationTimestamp) && other.Name < class.Name
		if newer && (ptr.Deref(other.Spec.ExtendedResourceName, "") == string(name) || resourcev1.ResourceDeviceClassPrefix+other.Name == string(name)) {
			class = other
		}
	}
	return class
}

// consumerOf returns the one pod that a claim goes with, or nil.
func (c *cluster) consumerOf(claim *resourcev1.ResourceClaim) *pod {
	if owner := ownerOf(&claim.ObjectMeta); owner.Kind == "Pod" {
		return c.podByKey[keyOf(claim.Namespace, owner.Name)]
	}
	if reserved := claim.Status.ReservedFor; len(reserved) == 1 && reserved[0].Resource == "pods" && c.usersOf(claim) <= 1 {
		return c.podByKey[keyOf(claim.Namespace, reserved[0].Name)]
	}
	return nil
}

// usersOf counts the pods that name a claim.
func (c *cluster) usersOf(claim *resourcev1.ResourceClaim) int {
	if c.hardware.users == nil {
		c.hardware.users = map[string]int{}
		for _, p := range c.podByKey {
			for _, use := range p.Spec.ResourceClaims {
				c.hardware.users[keyOf(p.namespace, ptr.Deref(use.ResourceClaimName, ""))]++
			}
		}
	}
	return c.hardware.users[keyOf(claim.Namespace, claim.Name)]
}

// released reports whether a claim loses its devices, since its pod or its node goes.
func (c *cluster) released(claim *resourcev1.ResourceClaim) bool {
	for _, term := range ptr.Deref(claim.Status.Allocation.NodeSelector, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if h := c.hostByName[strings.Join(field.Values, ",")]; h != nil && (h.drained || h.down) {
				return true
			}
		}
	}
	p := c.consumerOf(claim)
	return p != nil && p.Spec.NodeName != "" && (p.again || c.hostByName[p.Spec.NodeName] != nil && slices.Contains(c.hostByName[p.Spec.NodeName].evicted, p))
}

// claimsOf returns those that a pod has yet to be given on a host. Each bears the pod's name for it, and as its
// namespace the key of the claim that it shares, if it does.
func (c *cluster) claimsOf(p *pod, h *host) (claims []*resourcev1.ResourceClaim, err error) {
	w := c.hardware
	add := func(name, shared string, spec *resourcev1.ResourceClaimSpec) {
		claims = append(claims, &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: shared, Name: name}, Spec: *withDefaults(spec.DeepCopy())})
	}
	for _, use := range p.Spec.ResourceClaims {
		key := keyOf(p.namespace, *cmp.Or(use.ResourceClaimName, use.ResourceClaimTemplateName, new(string)))
		claim, template, shared := w.claims[key], w.templates[key], key
		if use.ResourceClaimName != nil {
			template = nil
		} else if claim, shared = nil, ""; !p.toCome {
			for _, own := range w.byOwner[p.key] {
				if own.Annotations["resource.kubernetes.io/pod-claim-name"] == use.Name && (template == nil || !p.again && own.Status.Allocation != nil) {
					claim = own
				}
			}
		}
		switch {
		case claim == nil && template == nil:
			return nil, fmt.Errorf("its claim %s is not in the input", key)
		case claim == nil:
			add(use.Name, "", &template.Spec.Spec)
		case claim.DeletionTimestamp != nil && !p.again:
			return nil, fmt.Errorf("its claim %s is being deleted", claim.Name)
		case claim.Status.Allocation == nil || c.released(claim):
			add(use.Name, shared, &claim.Spec)
		case claim.Status.Allocation.NodeSelector != nil:
			if reached, _ := nodeaffinity.NewLazyErrorNodeSelector(claim.Status.Allocation.NodeSelector).Match(h.asNode()); !reached {
				return nil, fmt.Errorf("the devices of its claim %s are out of reach", claim.Name)
			}
		}
	}
	for i, names := 0, w.backedOf(p, h); i < len(names); i++ {
		request := &resourcev1.ExactDeviceRequest{DeviceClassName: w.backer(h, names[i]).Name, Count: p.requests()[names[i]]}
		add(string(names[i]), "", &resourcev1.ResourceClaimSpec{Devices: resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{Name: string(names[i]), Exactly: request}}}})
	}
	return claims, nil
}

func (w *hardware) backedOf(p *pod, h *host) []corev1.ResourceName {
	if len(w.classes) == 0 {
		return nil
	}
	return slices.DeleteFunc(p.requests().names(), func(name corev1.ResourceName) bool { return p.requests()[name] == 0 || w.backer(h, name) == nil })
}

// withDefaults does what the API server would.
func withDefaults(spec *resourcev1.ResourceClaimSpec) *resourcev1.ResourceClaimSpec {
	fill := func(mode *resourcev1.DeviceAllocationMode, count *int64, tolerations []resourcev1.DeviceToleration) {
		if *mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			*count = max(*count, 1)
		}
		for i := range tolerations {
			tolerations[i].Operator = cmp.Or(tolerations[i].Operator, resourcev1.DeviceTolerationOpEqual)
		}
	}
	for _, r := range spec.Devices.Requests {
		if e := r.Exactly; e != nil {
			fill(&e.AllocationMode, &e.Count, e.Tolerations)
		}
		for i := range r.FirstAvailable {
			fill(&r.FirstAvailable[i].AllocationMode, &r.FirstAvailable[i].Count, r.FirstAvailable[i].Tolerations)
		}
	}
	return spec
}

// A claimant is a pod on its way to its devices.
type claimant struct {
	*pod
	claims  []*resourcev1.ResourceClaim
	planned bool
	got     []resourcev1.AllocationResult // by claim; without devices for one that another pod has been given
}

// A lineUp looks for an order in which a host's pods all get their devices.
type lineUp struct {
	*cluster
	host   *host
	slices []*resourcev1.ResourceSlice
	tries  int
	stuck  *claimant
	why    error
}

// mostLineUps bounds the allocations that are tried for one host, beyond those of the plan's own order.
const mostLineUps = 3000

func (c *cluster) checkDevices(h *host, r *Report) {
	w := c.hardware
	claims := func(p *pod) bool { return len(p.Spec.ResourceClaims) > 0 || len(w.backedOf(p, h)) > 0 }
	if !slices.ContainsFunc(h.planned, claims) {
		return
	}
	var pods []*claimant
	for i, p := range slices.Concat(h.running, h.planned) {
		planned := i >= len(h.running)
		wanted, err := c.claimsOf(p, h)
		allocated := slices.ContainsFunc(w.byOwner[p.key], func(claim *resourcev1.ResourceClaim) bool { return claim.Status.Allocation != nil })
		if err != nil && planned {
			r.add(RuleDevices, "%s on %s: %v", p.key, h.name, err)
			r.blame(p)
		} else if len(wanted) > 0 && (planned || !allocated) {
			pods = append(pods, &claimant{pod: p, claims: wanted, planned: planned})
		}
	}
	slices.SortStableFunc(pods, func(a, b *claimant) int { return w.turn[a.key] - w.turn[b.key] })
	l := &lineUp{cluster: c, host: h, slices: c.slicesOn(h), tries: 2*len(pods) + mostLineUps}
	inUse := l.inUse()
	pods = slices.DeleteFunc(pods, func(p *claimant) bool {
		if !p.daemon {
			return false
		}
		_, err := l.serve(p, nil, inUse)
		return err != nil // it stays pending
	})
	stated := slices.Clone(pods)
	switch met := l.next(pods, 0, inUse); {
	case met:
		c.noteGrants(h, pods, slices.Equal(pods, stated), r)
		checkDualGPUs(h, pods, r)
	case l.tries < 0 && len(w.stated[stated[len(stated)-1].key]) == 0:
		r.note("%s: no order was found in which its pods get their devices, and none ruled out", h.name)
	default:
		r.add(RuleDevices, "%s on %s: %v", l.stuck.key, h.name, l.why)
		r.blame(l.stuck.pod)
	}
}

// inUse returns the devices in the host's reach that claims have.
func (l *lineUp) inUse() (used grants) {
	seen := map[*resourcev1.ResourceClaim]bool{}
	for _, slice := range l.slices {
		for _, claim := range l.hardware.byPool[slice.Spec.Driver+"/"+slice.Spec.Pool.Name] {
			if !seen[claim] && !l.released(claim) {
				used = append(used, claim.Status.Allocation.Devices.Results...)
			}
			seen[claim] = true
		}
	}
	for name, others := range l.hardware.networks {
		if name != l.host.name {
			used = append(used, others...)
		}
	}
	return used
}

// next serves the pods from one on, and leaves them in the order that it found.
func (l *lineUp) next(pods []*claimant, at int, used grants) bool {
	if at == len(pods) {
		return true
	}
	for i := at; i < len(pods) && l.tries >= 0; i++ {
		if slices.ContainsFunc(pods[at:i], func(tried *claimant) bool { return fmt.Sprint(tried.claims) == fmt.Sprint(pods[i].claims) }) {
			continue
		}
		more, err := l.serve(pods[i], pods[:at], used)
		if err != nil { // nor will it be served later
			if l.stuck == nil {
				l.stuck, l.why = pods[i], err
			}
			return false
		}
		pods[at], pods[i] = pods[i], pods[at]
		if l.next(pods, at+1, slices.Concat(used, more)) {
			return true
		}
		pods[at], pods[i] = pods[i], pods[at]
	}
	return false
}

func (l *lineUp) serve(p *claimant, before []*claimant, used grants) (more grants, err error) {
	state := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	for _, r := range used {
		switch id := structured.MakeDeviceID(r.Driver, r.Pool, r.Device); {
		case ptr.Deref(r.AdminAccess, false):
		case r.ShareID == nil:
			state.AllocatedDevices.Insert(id)
		default:
			state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, r.ShareID))
			state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, r.ConsumedCapacity))
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(p.claims), func(claim *resourcev1.ResourceClaim) bool {
		same := func(other *resourcev1.ResourceClaim) bool { return other.Namespace == claim.Namespace }
		return claim.Namespace != "" && slices.ContainsFunc(before, func(other *claimant) bool { return slices.ContainsFunc(other.claims, same) })
	})
	if p.got, l.tries = nil, l.tries-1; len(wanted) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second) // as kube-scheduler's filter has
	defer cancel()
	allocator, err := structured.NewAllocator(ctx, deviceFeatures, state, l.hardware.classes, l.slices, manifest.Selectors())
	if err == nil {
		p.got, err = allocator.Allocate(ctx, l.host.asNode(), wanted)
	}
	if err == nil && p.got == nil {
		err = errors.New("its claims cannot be allocated")
	}
	for _, result := range p.got {
		more = append(more, result.Devices.Results...)
	}
	return more, err
}

// noteGrants records what bears on other hosts, and holds the plan to the devices that it expects.
func (c *cluster) noteGrants(h *host, pods []*claimant, asStated bool, r *Report) {
	w := c.hardware
	if _, known := w.orders[h.name]; known || h.name == "" { // it is a stand-in or a spare
		return
	}
	w.orders[h.name] = nil
	local := func(driver, pool string) bool {
		return !slices.ContainsFunc(w.byNode[""], func(s *resourcev1.ResourceSlice) bool { return s.Spec.Driver == driver && s.Spec.Pool.Name == pool })
	}
	for _, p := range pods {
		var got, expected []string
		for _, result := range p.got {
			for _, g := range result.Devices.Results {
				if local(g.Driver, g.Pool) {
					got = append(got, g.Request+"="+g.Device)
				} else {
					w.networks[h.name] = append(w.networks[h.name], g)
				}
			}
		}
		for _, g := range w.stated[p.key] {
			if local(g.Driver, g.Pool) {
				expected = append(expected, g.Request+"="+g.Device)
			}
		}
		if expected != nil && !slices.ContainsFunc(pods, func(p *claimant) bool { return !p.planned }) && (!asStated || !slices.Equal(got, expected)) {
			r.add(RuleDevices, "%s on %s: in the plan's order it does not get the devices %v", p.key, h.name, expected)
		}
		for _, claim := range p.claims {
			if other := cmp.Or(w.sharedOn[claim.Namespace], h.name); claim.Namespace != "" && other != h.name {
				r.add(RuleDevices, "%s on %s: its claim %s is allocated on %s", p.key, h.name, claim.Namespace, other)
			}
			w.sharedOn[claim.Namespace] = h.name
		}
		if p.planned && slices.ContainsFunc(pods, func(other *claimant) bool { return other.claims[0].Spec.String() != p.claims[0].Spec.String() }) {
			w.orders[h.name] = append(w.orders[h.name], p.key)
		}
	}
}

// checkDualGPUs is for a new machine whose type lists its GPUs both as a resource and as devices.
func checkDualGPUs(h *host, pods []*claimant, r *Report) {
	for _, p := range pods {
		for _, result := range p.got {
			for _, g := range result.Devices.Results {
				vendor, isGPU := strings.CutPrefix(g.Driver, "gpu.")
				name := corev1.ResourceName(vendor + "/gpu")
				if isGPU && g.Pool == unpublished && !ptr.Deref(g.AdminAccess, false) && h.allocatable[name] > 0 &&
					totalRequests(slices.Concat(h.running, h.planned))[name] > p.requests()[name] && slices.ContainsFunc(h.planned, func(other *pod) bool {
					return other == p.pod || other.requests()[name] > 0
				}) {
					r.add(RuleDevices, "%s gives out its GPUs both as %s and to claims", h.name, name)
					return
				}
			}
		}
	}
}

// chain makes one chain of a host's pods whose order decides their devices, as far as no other rule has ordered them.
func (w *hardware) chain(chains [][]string) [][]string {
	alone := map[string]bool{}
	for _, chain := range chains {
		alone[chain[0]] = len(chain) == 1
	}
	for _, name := range slices.Sorted(maps.Keys(w.orders)) {
		if order := slices.DeleteFunc(w.orders[name], func(key string) bool { return !alone[key] }); len(order) > 1 {
			chains = append(slices.DeleteFunc(chains, func(chain []string) bool { return slices.Contains(order, chain[0]) }), order)
		}
	}
	return chains
}
