package devices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A Need is what like pods claim.
type Need struct {
	ID     int
	Claims []*Claim // that have yet to be allocated
	Bound  []Bound
	// Lacks and Unmodelled say why no pod with the need can be placed, if that is so.
	Lacks, Unmodelled string
	// Plain says that counting devices decides whether such pods fit.
	Plain bool

	steps   []step // its requests for a machine's own devices
	mayWait bool   // a DaemonSet has it, whose pod stays pending on some machines
}

// GPUResource returns the resource under which a device plugin offers a driver's devices, if those are GPUs.
func GPUResource(driver string) (_ corev1.ResourceName, isGPU bool) {
	vendor, isGPU := strings.CutPrefix(driver, "gpu.")
	return corev1.ResourceName(vendor + "/gpu"), isGPU
}

// ClaimsGPU reports whether a pod has GPUs to itself, or will, by a claim.
func (d *Demand) ClaimsGPU(p workload.Pod) bool {
	held, need := d.Use(p)
	for _, s := range value.Of(need).steps {
		for _, a := range s.request.asks {
			for driver := range a.drivers {
				if _, isGPU := GPUResource(driver); isGPU && !a.admin && s.claim.Extended == "" {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(held, func(r resourcev1.DeviceRequestAllocationResult) bool {
		_, isGPU := GPUResource(r.Driver)
		return isGPU && !value.Of(r.AdminAccess)
	})
}

// A Bound claim has its devices, and takes its pods to where those can be reached.
type Bound struct {
	Key   string
	Reach [][]match.Requirement
}

// A Claim is one that has yet to be allocated.
type Claim struct {
	Name     string // as the pod calls it
	Shared   string // its key, if several pods use it
	Extended corev1.ResourceName
	Requests []*Request

	constraints []constraint
}

// A Request is met by the first of its asks that can be.
type Request struct {
	Name string
	asks []ask
}

type ask struct {
	*selection
	name        string // with the request's, if it is an alternative
	count       int    // 0 for all that there are
	admin       bool
	constraints []int // of its claim, that bind it
}

type constraint struct {
	attribute int // in Demand.attributes
	distinct  bool
}

type step struct {
	claim   *Claim
	request *Request
}

// An Allocation is the devices that a claim has.
type Allocation []resourcev1.DeviceRequestAllocationResult

type needKey struct {
	namespace string
	rules     *corev1.PodSpec
	size      *workload.Size // nil unless it asks for a resource that a class backs
	again     bool
	pod       string // empty unless it has claims of its own
}

func claimKey(c *resourcev1.ResourceClaim) string { return intake.Key(c.Namespace, c.Name) }

// readClaims finds out which pod each claim is of, and which claims are shared.
func (d *Demand) readClaims(pods *workload.Pods) {
	running, displaced := map[string]bool{}, map[string]bool{}
	for p := range pods.All() {
		vacates := p.Again && d.cluster.ByName[p.Node].Vacated()
		if vacates {
			displaced[p.Key()] = true
		}
		for _, use := range p.Shape.Rules.ResourceClaims {
			if use.ResourceClaimName != nil && (!p.Again || vacates) {
				d.users[intake.Key(p.Namespace, *use.ResourceClaimName)]++
			}
		}
	}
	for _, p := range pods.Candidates {
		for _, use := range p.Shape.Rules.ResourceClaims {
			if use.ResourceClaimName != nil && (p.Role == workload.Spare || p.Role == workload.Replacement) { // it stands for many
				d.users[intake.Key(p.Namespace, *use.ResourceClaimName)]++
			}
		}
	}
	for _, p := range slices.Concat(pods.Running...) {
		running[p.Key()] = true
	}
	for _, key := range slices.Sorted(maps.Keys(d.claims)) {
		c, consumer := d.claims[key], ""
		if owner := intake.OwnerOf(&c.ObjectMeta); owner != nil && owner.Kind == "Pod" {
			consumer = intake.Key(c.Namespace, owner.Name)
			d.owned[consumer] = append(d.owned[consumer], c)
		} else if reserved := c.Status.ReservedFor; len(reserved) == 1 && reserved[0].Resource == "pods" && d.users[key] <= 1 {
			consumer = intake.Key(c.Namespace, reserved[0].Name)
		}
		switch {
		case c.Status.Allocation == nil:
		case running[consumer]:
			d.held[consumer] = append(d.held[consumer], c.Status.Allocation.Devices.Results...)
			d.personal[key] = true
		case displaced[consumer]:
			d.personal[key] = true
		default:
			d.standing = append(d.standing, c.Status.Allocation.Devices.Results...)
		}
	}
}

// Use returns what a pod has been allocated, if it runs, or else what it needs. Both are nil for a pod without devices.
func (d *Demand) Use(p workload.Pod) (Allocation, *Need) {
	key := needKey{namespace: p.Namespace, rules: p.Shape.Rules, again: p.Again}
	if len(d.extended) > 0 && len(d.extendedOf(p.Size)) > 0 {
		key.size = p.Size
	}
	if key.size == nil && len(key.rules.ResourceClaims) == 0 {
		return nil, nil
	}
	if len(d.held)+len(d.owned) > 0 {
		name := p.Key()
		if held, has := d.held[name]; has && !p.Again {
			return held, nil
		}
		if slices.ContainsFunc(d.owned[name], func(c *resourcev1.ResourceClaim) bool { return d.stands(c, &key) }) {
			key.pod = name
		}
	}
	if d.needs[key] == nil {
		d.needs[key] = d.newNeed(key)
	}
	return nil, d.needs[key]
}

const podClaimName = "resource.kubernetes.io/pod-claim-name"

// stands reports whether a claim that was made for a pod says more than its template.
func (d *Demand) stands(c *resourcev1.ResourceClaim, key *needKey) bool {
	return c.Status.Allocation != nil && !key.again || slices.ContainsFunc(key.rules.ResourceClaims, func(use corev1.PodResourceClaim) bool {
		return use.Name == c.Annotations[podClaimName] && d.templates[intake.Key(key.namespace, value.Of(use.ResourceClaimTemplateName))] == nil
	})
}

func (d *Demand) extendedOf(size *workload.Size) (names []corev1.ResourceName) {
	for name, q := range size.List {
		if d.extended[name] != "" && !q.IsZero() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// newNeed returns one value for pods that need the same, whatever else their rules say.
func (d *Demand) newNeed(key needKey) *Need {
	n, spelling := &Need{ID: len(d.Needs)}, &fingerprint.Print{}
	for _, use := range key.rules.ResourceClaims {
		d.addClaim(n, key, use, spelling)
	}
	for _, name := range d.extendedOf(cmp.Or(key.size, &workload.Size{})) {
		spec := &resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{{
			Name: string(name), Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: d.extended[name], Count: key.size.Amount(string(name))},
		}}}
		spelling.Message(spec)
		n.Claims = append(n.Claims, d.newClaim(n, Claim{Name: string(name), Extended: name}, spec))
	}
	if spelling.Text(n.Lacks); d.bySpelling[string(spelling.Bytes)] == nil {
		d.bySpelling[string(spelling.Bytes)], d.Needs = n, append(d.Needs, n)
	}
	return d.bySpelling[string(spelling.Bytes)]
}

func (d *Demand) addClaim(n *Need, key needKey, use corev1.PodResourceClaim, spelling *fingerprint.Print) {
	name := intake.Key(key.namespace, value.Of(cmp.Or(use.ResourceClaimName, use.ResourceClaimTemplateName)))
	claim, object := Claim{Name: use.Name}, d.claims[name]
	if use.ResourceClaimName == nil {
		object = nil
		if at := slices.IndexFunc(d.owned[key.pod], func(c *resourcev1.ResourceClaim) bool { return c.Annotations[podClaimName] == use.Name }); at >= 0 {
			object = d.owned[key.pod][at]
		}
	} else if d.users[name] > 1 {
		claim.Shared = name
	}
	var spec *resourcev1.DeviceClaim
	switch template := d.templates[name]; {
	case object == nil && use.ResourceClaimName != nil:
		n.Lacks = "uses the ResourceClaim " + name + ", which is not in the input"
	case object == nil && template == nil:
		n.Lacks = "uses the ResourceClaimTemplate " + name + ", which is not in the input"
	case object == nil:
		spec = &template.Spec.Spec.Devices
	case object.DeletionTimestamp != nil && !key.again:
		n.Lacks = "uses the ResourceClaim " + claimKey(object) + ", which is being deleted"
	case object.Status.Allocation == nil, key.again && (use.ResourceClaimName == nil || d.personal[name]), d.orphaned(object):
		spec = &object.Spec.Devices
	default:
		bound := Bound{claimKey(object), [][]match.Requirement{{}}}
		if selector := object.Status.Allocation.NodeSelector; selector != nil {
			bound.Reach = match.NodeTerms(selector)
		}
		n.Bound = append(n.Bound, bound)
		spelling.Text("bound", bound.Key)
	}
	if spec != nil {
		spelling.Text(claim.Name, claim.Shared)
		spelling.Message(spec)
		n.Claims = append(n.Claims, d.newClaim(n, claim, spec))
	}
}

// orphaned reports whether a claim's devices are those of a node that goes, so that it will be allocated afresh.
func (d *Demand) orphaned(c *resourcev1.ResourceClaim) bool {
	for _, term := range value.Of(c.Status.Allocation.NodeSelector).NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if len(field.Values) == 1 && d.cluster.ByName[field.Values[0]].Vacated() {
				return true
			}
		}
	}
	return false
}

func (d *Demand) newClaim(n *Need, claim Claim, spec *resourcev1.DeviceClaim) *Claim {
	for _, c := range spec.Constraints {
		name := string(value.Of(cmp.Or(c.MatchAttribute, c.DistinctAttribute)))
		if !slices.Contains(d.attributes, name) {
			d.attributes = append(d.attributes, name)
		}
		claim.constraints = append(claim.constraints, constraint{slices.Index(d.attributes, name), c.DistinctAttribute != nil})
	}
	for _, stated := range spec.Requests {
		request, alternatives := &Request{Name: stated.Name}, stated.FirstAvailable
		if e := stated.Exactly; e != nil {
			alternatives = []resourcev1.DeviceSubRequest{{
				DeviceClassName: e.DeviceClassName, Selectors: e.Selectors, AllocationMode: e.AllocationMode, Count: e.Count,
				Tolerations: e.Tolerations, Capacity: e.Capacity, DerivedAttributes: e.DerivedAttributes,
			}}
		}
		for _, sub := range alternatives {
			a := ask{
				selection: d.selectionOf(&sub), name: strings.TrimSuffix(stated.Name+"/"+sub.Name, "/"), count: int(max(sub.Count, 1)),
				admin: value.Of(value.Of(stated.Exactly).AdminAccess),
			}
			if sub.AllocationMode == resourcev1.DeviceAllocationModeAll {
				a.count = 0
			}
			for i, c := range spec.Constraints {
				if len(c.Requests) == 0 || slices.Contains(c.Requests, stated.Name) || slices.Contains(c.Requests, a.name) {
					a.constraints = append(a.constraints, i)
				}
			}
			if d.classes[sub.DeviceClassName] == nil {
				n.Lacks = fmt.Sprintf("asks in its request %q for the DeviceClass %s, which is not in the input", a.name, sub.DeviceClassName)
			}
			if len(sub.DerivedAttributes) > 0 {
				n.Unmodelled = fmt.Sprintf("derivedAttributes in its request %q", a.name)
			}
			request.asks = append(request.asks, a)
		}
		claim.Requests = append(claim.Requests, request)
	}
	return &claim
}

func (d *Demand) selectionOf(sub *resourcev1.DeviceSubRequest) *selection {
	var key fingerprint.Print
	key.Message(&resourcev1.DeviceSubRequest{DeviceClassName: sub.DeviceClassName, Selectors: sub.Selectors, Tolerations: sub.Tolerations, Capacity: sub.Capacity})
	if known := d.byAsk[string(key.Bytes)]; known != nil {
		return known
	}
	ofClass := value.Of(d.classes[sub.DeviceClassName]).Spec.Selectors
	s := &selection{
		id: len(d.selections), class: sub.DeviceClassName, ofClass: len(ofClass), capacity: value.Of(sub.Capacity).Requests, drivers: map[string]bool{},
	}
	for _, t := range sub.Tolerations {
		t.Operator = cmp.Or(t.Operator, resourcev1.DeviceTolerationOpEqual)
		s.tolerations = append(s.tolerations, t)
	}
	for _, stated := range slices.Concat(ofClass, sub.Selectors) {
		expression := stated.CEL.Expression
		if d.selectors[expression] == nil {
			d.selectors[expression] = newSelector(expression)
		}
		s.selectors = append(s.selectors, d.selectors[expression])
	}
	d.byAsk[string(key.Bytes)], d.selections = s, append(d.selections, s)
	return s
}
