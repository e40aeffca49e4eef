package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// Options say which pods there are to be.
type Options struct {
	NoInjection     bool
	MaxInjected     int
	SkipControllers []string
	Scale           Scale
	CronJobs        bool // each has one run

	Evicting bool // running pods may be evicted, so their order matters
	Moving   bool // running pods may need another place
	Failing  bool // with Moving: that would be because their node fails
	Spares   []SpareRequest
	Buffers  bool // CapacityBuffers get spares too, after those
	// OneMore names a pod that is pending, or a controller that is to have a pending replica.
	OneMore string
	// Displaced names the nominated pods that have been found to have no place on their nodes.
	Displaced map[string]bool
	// Only, if it is not nil, names the only pods that are to be placed.
	Only map[string]bool
	// Scaled holds how many pods of each controller ran before a change, by "Kind/namespace/name". An autoscaler keeps that count.
	Scaled map[string]int
	// Revisions holds the controllers whose templates a change alters, by "Kind/namespace/name".
	Revisions map[string]Revision
	Rolling   bool // their pods still run, and are to be replaced
}

// A SpareRequest asks for a class that has no pods yet, shaped by Like or else by Requests.
type SpareRequest struct {
	Field    string // the option that it comes from
	Like     string
	Requests corev1.ResourceList
}

type gatherer struct {
	*Pods
	*intake.Findings
	objects *intake.Inventory
	cluster *hosts.Cluster
	options Options

	runtimes    map[string]*nodev1.RuntimeClass
	priorities  []*schedulingv1.PriorityClass
	limitRanges map[string][]*corev1.LimitRange // by namespace
	quotas      map[string][]*quota             // likewise
	claims      map[string]*corev1.PersistentVolumeClaim
	charges     map[sizeKey]Charge
	overQuota   map[*intake.Pod]string

	templates             intake.Trusted
	lastReplica           map[string]int
	boundTo               map[*intake.Pod]string // injected pods whose template names a node
	sizes, runningSizes   recent[sizeKey, Size]
	shapes, runningShapes recent[Likeness, Shape]
	lastHost              *hosts.Host
	quotasRead            bool
}

// newDescriber returns a gatherer that can only put pods on hosts, and expects about so many.
func newDescriber(objects *intake.Inventory, cluster *hosts.Cluster, pods int) *gatherer {
	return &gatherer{
		Pods:    &Pods{Running: make([][]Running, len(cluster.Hosts)), sharing: make([]sharing, len(cluster.Hosts)), settled: new(settlement)},
		objects: objects, cluster: cluster,
		runtimes: intake.Keyed(objects, (*nodev1.RuntimeClass).GetName), priorities: intake.All[schedulingv1.PriorityClass](objects),
		runningSizes: newRecent[sizeKey, Size](pods), runningShapes: newRecent[Likeness, Shape](pods),
	}
}

func newGatherer(objects *intake.Inventory, cluster *hosts.Cluster, options Options, pods int, findings *intake.Findings) *gatherer {
	owners := newOwners(objects.Others(), options)
	pods += len(owners.list)
	c := newDescriber(objects, cluster, pods)
	c.Findings, c.options, c.owners = findings, options, owners
	c.shapes, c.sizes = newRecent[Likeness, Shape](pods), newRecent[sizeKey, Size](pods)
	c.Promised, c.Disrupting = map[string]*corev1.PersistentVolumeClaimSpec{}, options.Moving || options.Evicting
	c.limitRanges, c.charges, c.overQuota = limitRangesOf(objects), map[sizeKey]Charge{}, map[*intake.Pod]string{}
	c.templates, c.lastReplica, c.boundTo = intake.NewTrusted(), map[string]int{}, map[*intake.Pod]string{}
	return c
}

// Gather finds the pods of a problem.
func Gather(objects *intake.Inventory, cluster *hosts.Cluster, options Options, findings *intake.Findings) *Pods {
	settled, changes := intake.RememberPods(objects, cluster.Machines, func(objects *intake.Inventory, before *settlement, changes intake.Changes) *settlement {
		return settle(objects, cluster, before, changes)
	})
	expected := len(settled.loose) + len(changes.Added)
	if options.Moving {
		expected = objects.PodCount()
	}
	c := newGatherer(objects, cluster, options, expected, findings)
	loose := c.beginWith(settled, changes)
	c.count(loose)
	c.warnOfCronJobs()
	c.listQuotas()
	pending := c.sortPods(loose)
	c.chargeNewPods(pending)
	c.Injected = c.inject()
	pending = append(pending, c.Injected...)
	if options.Only != nil {
		pending = slices.DeleteFunc(pending, func(p *intake.Pod) bool { return !options.Only[p.Key()] })
	}
	if options.OneMore != "" {
		pending = c.withOneMore(pending)
	}
	c.Candidates = byName(pending)
	c.gatherSpares()
	c.gatherBuffers()
	if c.Disrupting {
		for site := range c.Running {
			slices.SortFunc(c.own(site, changed), func(a, b Running) int { return comparePods(a.Pod.Pod, b.Pod.Pod) })
		}
	}
	if options.Moving {
		c.gatherMovers()
	}
	if options.Rolling {
		c.gatherRollouts()
	}
	c.describeAll()
	c.admit()
	c.forgetTheGone()
	c.keepNominations()
	c.formGroups()
	c.findSeats()
	return c.Pods
}

// Alone makes one pod the only candidate. Every other pod that names a host is on it, even if it has finished.
func Alone(objects *intake.Inventory, cluster *hosts.Cluster, pod *intake.Pod, findings *intake.Findings) *Pods {
	c := newGatherer(objects, cluster, Options{}, objects.PodCount(), findings)
	c.Candidates = byName([]*intake.Pod{pod})
	for _, other := range objects.Pods() {
		if h := cluster.ByName[other.Node]; h != nil && other != pod {
			c.run(other, h)
		}
	}
	c.describeAll()
	return c.Pods
}

// sortPods takes the pods that are not settled, and returns those that need a place.
func (c *gatherer) sortPods(loose []*intake.Pod) (pending []*intake.Pod) {
	for _, p := range loose {
		switch h := c.cluster.ByName[p.Node]; {
		case p.Finished():
		case p.Node != "" && h == nil:
			c.Warn(intake.WarnMissingObject, "node %s is not in the input, so the pods bound to it take no room", p.Node)
		case c.Stays(p):
			if h != nil && !h.Drained { // it is down
				c.run(p, h)
			}
		default:
			if p.Node != "" && h.Going {
				c.Warn(intake.WarnNodeGoing, "node %s is being deleted, so its pods are placed again", h.Name)
			} else if p.Node != "" && !h.Drained {
				c.warnOfDelay(p)
			}
			pending = append(pending, successor(p))
		}
	}
	c.gatherDaemons()
	return pending
}

// returns reports whether a terminating pod will be followed by one of its name. A StatefulSet makes
// that only once the pod is gone, so nothing else in the input stands for it.
func returns(p *intake.Pod, ctl *controller) bool {
	if p.Node == "" || p.Meta.OwnerKind != "StatefulSet" {
		return false
	}
	if ctl == nil {
		return true
	}
	ordinal := ctl.ordinalOf(p)
	return ordinal >= 0 && ordinal < ctl.wanted
}

func successor(p *intake.Pod) *intake.Pod {
	if !p.Terminating {
		return p
	}
	next := *p
	next.Terminating = false
	return &next
}

// gatherMovers makes a candidate of each pod that would need a place if its node went.
func (c *gatherer) gatherMovers() {
	for _, running := range c.Running {
		for i := range running {
			if r := &running[i]; !c.Stays(r.Pod.Pod) {
				if c.options.Failing {
					c.warnOfDelay(r.Pod.Pod)
				}
				r.Mover, c.Candidates = len(c.Candidates), append(c.Candidates, Candidate{Pod: Pod{Pod: successor(r.Pod.Pod)}, Standing: Standing{Role: Mover}})
			}
		}
	}
}

func (c *gatherer) describeAll() {
	for i := range c.Candidates {
		cand := &c.Candidates[i]
		c.describe(&cand.Pod, false)
		if cand.Role == Replacement {
			cand.Again = c.objects.Pod(cand.Namespace, cand.Name) != nil
		}
		if !cand.Shape.Placed {
			cand.Shape.Placed = true
			c.warnOfMissingClasses(cand.Shape)
		}
		if cand.Node == "" {
			cand.BoundTo = c.boundTo[cand.Pod.Pod]
		} else if ctl := c.owners.of(cand.Pod.Pod); ctl != nil {
			cand.BoundTo = ctl.template.Spec.NodeName // its replacement will go there or nowhere
		}
	}
	for _, d := range c.Daemons {
		c.describe(&d.Pod, false)
		d.Shape.Daemonic = true
	}
}

func (c *gatherer) describe(p *Pod, running bool) {
	like, shapes := LikenessOf(p.Pod), &c.shapes
	p.Again, p.Group, p.Size = !running && p.Node != "", model.None, c.sizeOf(p.Pod, running)
	if running {
		shapes, p.Shape = &c.runningShapes, c.settled.byLikeness.get(p.Labels.Serial, like)
	}
	if p.Shape == nil {
		p.Shape = shapes.get(p.Labels.Serial, like)
	}
	if p.Shape == nil {
		p.Shape = &Shape{Likeness: like, Index: len(c.Shapes), Runtime: c.runtimes[value.Of(like.Rules.RuntimeClassName)]}
		c.prioritize(p.Shape)
		c.Shapes = append(c.Shapes, p.Shape)
		shapes.put(p.Labels.Serial, like, p.Shape)
	}
}

func (c *gatherer) warnOfMissingClasses(s *Shape) {
	if !c.prioritize(s) {
		c.Warn(intake.WarnMissingObject, "PriorityClass %s is not in the input, so its pods have priority 0", s.Rules.PriorityClassName)
	}
	if name := value.Of(s.Rules.RuntimeClassName); name != "" && s.Runtime == nil && !s.Meta.Admitted {
		c.Warn(intake.WarnMissingObject, "RuntimeClass %s is not in the input, so it adds no overhead or node selector", name)
	}
}
