package expander

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/labelkey"
	"github.com/stowage-project/stowage/internal/sizing"
)

const labelNodePool = "karpenter.sh/nodepool"

// An abstention is why the expander leaves a choice to the next one.
type abstention struct {
	cause, text string
}

// Causes are those of every abstention.
var Causes = []string{noTemplate, unknownType, noPrice}

const (
	noTemplate  = "no_template"
	unknownType = "unknown_type"
	noPrice     = "no_price"
)

func abstain(cause string, g *group, format string, args ...any) *abstention {
	return &abstention{cause, fmt.Sprintf("node group %q ", g.id) + fmt.Sprintf(format, args...)}
}

// A catalogue holds what prices a group.
type catalogue struct {
	types  map[string]*engine.InstanceType
	stated map[string]*engine.NodeGroup // by id
}

// priceAll ranks groups by their size if none has a type, as on a cluster's own hardware.
func (c catalogue) priceAll(groups []*group) *abstention {
	var first *abstention
	typeless := 0
	for _, g := range groups {
		why := c.price(g)
		if first = cmp.Or(first, why); why != nil && why.cause == unknownType && !new(g.size()).Cpu().IsZero() {
			typeless++
		}
	}
	if typeless < len(groups) {
		return first
	}
	for _, g := range groups {
		g.pricePerNode = sizing.Price(g.size())
	}
	return nil
}

// price goes by a NodeGroup, else by the labels of the template, else by the cheapest type of its size.
func (c catalogue) price(g *group) *abstention {
	if g.template == nil {
		return abstain(noTemplate, g, "has no template node")
	}
	labels, stated := g.template.Labels, cmp.Or(c.stated[g.id], &engine.NodeGroup{})
	if stated.Price != nil {
		g.pricePerNode = *stated.Price
		return nil
	}
	zone, capacityType := zoneOf(labels), cmp.Or(stated.CapacityType, labelkey.CapacityTypeOf(labels))
	if name := cmp.Or(stated.InstanceType, labels[corev1.LabelInstanceTypeStable], labels[corev1.LabelInstanceType]); name != "" {
		var listed bool
		if g.pricePerNode, g.soldOut, listed = quote(c.types[name], zone, capacityType); !listed {
			return abstain(noPrice, g, "is of %s %s in %s, for which the catalogue has no price", capacityType, name, cmp.Or(zone, "any zone"))
		}
		return nil
	}
	found := false
	for _, t := range c.types {
		if price, _, listed := quote(t, "", capacityType); listed && sizing.Alike(t.Capacity, g.size()) && (!found || price < g.pricePerNode) {
			g.pricePerNode, found = price, true
		}
	}
	if !found {
		return abstain(unknownType, g, "has no label %s, and no instance type is of its size; state its instanceType or price in a NodeGroup",
			corev1.LabelInstanceTypeStable)
	}
	return nil
}

// quote charges the dearest zone where there is none, or only AKS's number of a fault domain.
func quote(t *engine.InstanceType, zone, capacityType string) (price float64, soldOut, listed bool) {
	if t == nil {
		return 0, false, false
	}
	anywhere := strings.Trim(zone, "0123456789") == "" && !slices.ContainsFunc(t.Offerings, func(o engine.Offering) bool { return o.Zone == zone })
	soldOut = true
	for _, o := range t.Offerings {
		if cmp.Or(o.CapacityType, "on-demand") == capacityType && (anywhere || o.Zone == zone) {
			price, soldOut, listed = max(price, o.Price), soldOut && o.Available != nil && *o.Available == 0, true
		}
	}
	return price, soldOut, listed
}

func (g *group) size() corev1.ResourceList {
	if len(g.template.Status.Capacity) == 0 {
		return g.template.Status.Allocatable
	}
	return g.template.Status.Capacity
}

func zoneOf(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelTopologyZone], labels[corev1.LabelFailureDomainBetaZone])
}
