package verify

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A cluster is the input as it stands before the plan.
type cluster struct {
	opts      Options
	in        *input
	admission *admission
	catalogue *catalogue
	storage   *storage
	hardware  *hardware

	hosts      []*host // without drained ones
	hostByName map[string]*host
	namespaces map[string]map[string]string

	pods        []*pod // finished ones too
	podByKey    map[string]*pod
	pending     []*pod // to be placed
	controllers []*controller
	daemons     []*daemonSet

	lostSelectors []labels.Selector
	removed       []*host // by a consolidation
	guess         guess
}

func (in *input) namespaceLabels() map[string]map[string]string {
	byName := map[string]map[string]string{}
	for _, ns := range in.namespaces {
		byName[ns.Name] = ns.Labels
	}
	return byName
}

func readCluster(objects []manifest.Object, opts Options) *cluster {
	in := sortInput(objects)
	c := &cluster{
		opts: opts, in: in, admission: newAdmission(in), catalogue: newCatalogue(in), storage: newStorage(in), hardware: newHardware(in),
		namespaces: in.namespaceLabels(), podByKey: make(map[string]*pod, len(in.pods)),
	}
	for _, o := range objects {
		if s, ok := o.Value.(*manifest.Snapshot); ok && opts.Now.IsZero() && s.TakenAt.After(c.opts.Now) {
			c.opts.Now = s.TakenAt
		}
	}
	c.readHosts()
	for _, obj := range in.pods {
		p := c.admission.admit(obj)
		c.pods = append(c.pods, p)
		c.podByKey[p.key] = p
		c.storage.expectClaims(p, nil)
	}
	c.readControllers()
	for _, p := range c.pods {
		switch h := c.hostByName[p.Spec.NodeName]; {
		case p.finished():
		case h != nil:
			p.holdsRoom = true
			h.running = append(h.running, p)
		case p.Spec.NodeName == "" && !p.terminating() && ownerOf(&p.ObjectMeta).Kind != "DaemonSet":
			c.pending = append(c.pending, p)
		}
	}
	return c
}

// labelsOfNamespace includes the label that the API server gives every namespace.
func (c *cluster) labelsOfNamespace(name string) labels.Set {
	return overlay(c.namespaces[name], map[string]string{corev1.LabelMetadataName: name})
}

// drain takes nodes out of the cluster or brings them down, and makes the pods that outlive them pending.
func (c *cluster) drain() error {
	drained, err := c.pick(c.opts.Drain, c.opts.DrainSelectors)
	if err != nil {
		return err
	}
	down, err := c.pick(c.opts.Outage, c.opts.OutageSelectors)
	if err != nil {
		return err
	}
	for _, h := range c.hosts {
		h.drained, h.down = h.deleting || drained[h], down[h]
		if !h.drained && !h.down {
			continue
		}
		movable := h.movable()
		for _, p := range movable {
			c.recreate(p)
			c.pending = append(c.pending, p)
		}
		if h.down {
			h.running = slices.DeleteFunc(h.running, func(p *pod) bool { return slices.Contains(movable, p) })
			h.taints = append(slices.Clip(h.taints), corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	c.hosts = slices.DeleteFunc(c.hosts, func(h *host) bool { return h.drained })
	return nil
}

func (c *cluster) pick(names, selectors []string) (map[*host]bool, error) {
	picked := map[*host]bool{}
	for _, name := range names {
		if picked[c.hostByName[name]] = true; c.hostByName[name] == nil {
			return nil, fmt.Errorf("the input has no node %q", name)
		}
	}
	for _, text := range selectors {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("selector %q: %w", text, err)
		}
		c.lostSelectors = append(c.lostSelectors, selector)
		for _, h := range c.hosts {
			picked[h] = picked[h] || selector.Matches(labels.Set(h.labels))
		}
	}
	return picked, nil
}

// recreate turns a running pod into the one that takes its place.
func (c *cluster) recreate(p *pod) {
	fresh := *p.Pod
	fresh.DeletionTimestamp = nil
	p.Pod, p.holdsRoom, p.again = &fresh, false, true
	c.storage.expectClaims(p, nil)
}

// lost reports whether the selector of a drain or an outage selects the host.
func (c *cluster) lost(h *host) bool {
	return slices.ContainsFunc(c.lostSelectors, func(s labels.Selector) bool { return s.Matches(labels.Set(h.labels)) })
}
