package validate

import (
	"fmt"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

func (c *checker) nodeGroup(g *manifest.NodeGroup) {
	c.subdomain("metadata.name", g.Name)
	c.in("spec")
	defer c.out()
	c.groupSpec(g)
	if g.Price != nil && !(*g.Price >= 0 && *g.Price < math.MaxInt32) {
		c.fail("price", fmt.Sprintf("is %v, must be from 0 to %d", *g.Price, math.MaxInt32))
	}
	if g.MinSize != nil {
		c.atLeast("maxSize", g.MaxSize, max(0, *g.MinSize))
	}
	for key, value := range g.NodeSelector {
		if label, both := g.Labels[key]; both && label != value {
			c.fail("nodeSelector", "picks nodes by a value that spec.labels contradicts")
			break
		}
	}
}

func (c *checker) groupSpec(g *manifest.NodeGroup) {
	c.labelValue("instanceType", g.InstanceType)
	c.labelValue("capacityType", g.CapacityType)
	c.each("zones", g.Zones, func(zone string) bool { return zone != "" && isLabelValue(zone) }, labelValueRule)
	if len(slices.Compact(slices.Sorted(slices.Values(g.Zones)))) < len(g.Zones) {
		c.fail("zones", "names a zone twice")
	}
	c.quantities("capacity", g.Capacity)
	c.quantities("allocatable", g.Allocatable)
	c.labels("labels", g.Labels)
	c.labels("nodeSelector", g.NodeSelector)
	c.taints("taints", g.Taints)
	c.atLeast("minSize", g.MinSize, 0)
	c.atLeast("maxSize", g.MaxSize, 0)
	c.atLeast("targetSize", g.TargetSize, 0)
}

func (c *checker) machineGroup(g *manifest.MachineGroup) {
	c.name(g.Namespace, g.Name)
	c.in("metadata.annotations")
	c.groupSpec(&g.Stated)
	c.out()
}

func (c *checker) capacityBuffer(b *manifest.CapacityBuffer) {
	c.name(b.Namespace, b.Name)
	c.atLeast("spec.replicas", b.Replicas, 0)
	c.atLeast("spec.percentage", b.Percentage, 0)
	c.quantities("spec.limits", b.Limits)
}
