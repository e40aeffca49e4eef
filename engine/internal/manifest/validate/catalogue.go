package validate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/internal/quantity"
)

const (
	capacityTypeLabel = "karpenter.sh/capacity-type"
	onDemand          = "on-demand"
	maxPrice          = 1e9
)

// provisionerPaths says where each form of a provisioner keeps its fields.
type provisionerPaths struct{ name, labels, machine, weight, limits, kubelet string }

var (
	typedPaths    = provisionerPaths{"name", "labels", "", "weight", "limits", ""}
	nodePoolPaths = provisionerPaths{
		"metadata.name", "spec.template.metadata.labels", "spec.template.spec", "spec.weight", "spec.limits", "spec.template.spec.kubelet",
	}
	legacyPaths = provisionerPaths{
		"metadata.name", "spec.labels", "spec", "spec.weight", "spec.limits.resources", "spec.kubeletConfiguration",
	}
)

// labelName checks a name that becomes a label's value.
func (c *checker) labelName(name, value string) {
	c.rule(name, value, value != "" && isLabelValue(value), labelValueRule)
}

func (c *checker) provisioner(p *manifest.Provisioner, paths *provisionerPaths) {
	c.labelName(paths.name, p.Name)
	c.labels(paths.labels, p.Labels)
	before := c.mark()
	for key := range p.Labels {
		c.inKey(paths.labels, key)
		c.unreserved("", key)
		c.out()
	}
	c.sortSince(before)
	c.in(paths.machine)
	for i := range p.Requirements {
		c.inItem("requirements", i)
		c.requirement(&p.Requirements[i])
		c.unreserved("key", p.Requirements[i].Key)
		c.out()
	}
	c.taints("taints", p.Taints)
	c.taints("startupTaints", p.StartupTaints)
	c.out()
	c.between(paths.weight, p.Weight, 0, 100)
	c.quantities(paths.limits, p.Limits)
	before = c.mark()
	for name := range p.Limits {
		if likely := misspeltResource(name); likely != "" {
			c.inKey(paths.limits, string(name))
			c.warn(finding.CodeSuspiciousValue, "", "limits no resource that machines have; did you mean "+likely+"?")
			c.out()
		}
	}
	c.sortSince(before)
}

func misspeltResource(name corev1.ResourceName) string {
	switch name {
	case corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods, corev1.ResourceEphemeralStorage, "nodes":
		return ""
	case "gpu", "gpus":
		return "nvidia.com/gpu"
	}
	if strings.Contains(string(name), "/") {
		return ""
	}
	return finding.Nearest(string(name), []string{"cpu", "memory", "pods", "ephemeral-storage", "nodes"})
}

func (c *checker) unreserved(name, key string) {
	if key == corev1.LabelHostname || strings.HasPrefix(key, "karpenter.sh/") && key != capacityTypeLabel {
		c.fail(name, "a provisioner may not set or require the label "+finding.Quote(key))
	}
}

func (c *checker) requirements(name string, list []manifest.Requirement) {
	for i := range list {
		c.inItem(name, i)
		c.requirement(&list[i])
		c.out()
	}
}

func (c *checker) requirement(r *manifest.Requirement) {
	if r.Operator == "NotIn" && len(r.Values) == 0 { // Karpenter allows what Kubernetes does not
		c.labelKey("key", r.Key)
	} else {
		c.expression(r.Key, r.Operator, r.Values, "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte")
	}
	switch r.Operator {
	case "Gt", "Lt", "Gte", "Lte":
		c.each("values", r.Values, isCount, "must be a whole number of at least 0")
	default:
		c.each("values", r.Values, isLabelValue, labelValueRule)
	}
	c.between("minValues", r.MinValues, 0, 50)
	if r.Operator == "In" && len(r.Values) > 0 && int(r.MinValues) > len(r.Values) {
		c.fail("minValues", fmt.Sprintf("is %d, must be at most the number of values, %d", r.MinValues, len(r.Values)))
	}
}

func isCount(s string) bool {
	_, err := strconv.ParseUint(s, 10, 63)
	return err == nil
}

func (c *checker) nodePool(pool *manifest.NodePool) {
	paths := &nodePoolPaths
	if pool.Legacy {
		paths = &legacyPaths
	}
	if isLabelValue(pool.Name) && pool.Name != "" {
		c.subdomain(paths.name, pool.Name)
	}
	c.provisioner(&pool.Provisioner, paths)
	c.in(paths.kubelet)
	c.kubelet(&pool.Kubelet)
	c.out()
	for i, budget := range pool.Budgets {
		c.inItem("spec.disruption.budgets", i)
		c.rule("nodes", budget.Nodes, isPercent(budget.Nodes) || isCount(budget.Nodes), `must be a count, or a percentage from "0%" to "100%"`)
		for j, reason := range budget.Reasons {
			c.inItem("reasons", j)
			oneOf(c, "", reason, "Underutilized", "Empty", "Drifted")
			c.out()
		}
		c.out()
	}
}

func (c *checker) kubelet(k *manifest.Kubelet) {
	c.atLeast("maxPods", k.MaxPods, 0)
	c.atLeast("podsPerCore", k.PodsPerCore, 0)
	c.quantities("kubeReserved", k.KubeReserved)
	c.quantities("systemReserved", k.SystemReserved)
	before := c.mark()
	for field, reserved := range map[string]corev1.ResourceList{"kubeReserved": k.KubeReserved, "systemReserved": k.SystemReserved} {
		for name := range reserved {
			c.inKey(field, string(name))
			c.knownToKubelet(string(name), "cpu", "memory", "ephemeral-storage", "pid")
			c.out()
		}
	}
	for signal, threshold := range k.EvictionHard {
		c.inKey("evictionHard", signal)
		c.knownToKubelet(signal, "memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree",
			"containerfs.available", "containerfs.inodesFree", "pid.available")
		c.rule("", threshold, isThreshold(threshold), `must be a quantity, or a percentage from "0%" to "100%"`)
		c.out()
	}
	c.sortSince(before)
}

func (c *checker) knownToKubelet(key string, known ...string) {
	if !slices.Contains(known, key) {
		c.warn(finding.CodeSuspiciousValue, "", "is no key that the kubelet takes; it takes "+finding.Either(known))
	}
}

func isThreshold(s string) bool {
	if number, found := strings.CutSuffix(s, "%"); found {
		x, err := strconv.ParseFloat(number, 64)
		return err == nil && x >= 0 && x <= 100
	}
	q, err := quantity.Parse(s)
	x, inRange := amount("", q)
	return err == nil && inRange && x >= 0 && s == strings.TrimSpace(s)
}

func (c *checker) nodeClaim(claim *manifest.NodeClaim) {
	c.subdomain("metadata.name", claim.Name)
	c.labels("metadata.labels", claim.Labels)
	c.requirements("spec.requirements", claim.Requirements)
	c.quantities("spec.resources.requests", claim.Requests)
	c.taints("spec.taints", claim.Taints)
	c.taints("spec.startupTaints", claim.StartupTaints)
	c.quantities("status.capacity", claim.Capacity)
	c.quantities("status.allocatable", claim.Allocatable)
}

func (c *checker) instanceType(it *manifest.InstanceType) {
	c.labelName("metadata.name", it.Name)
	c.labels("metadata.labels", it.Labels)
	if _, found := it.Labels[corev1.LabelHostname]; found {
		c.fail("metadata.labels["+corev1.LabelHostname+"]", "cannot be set, since each machine has its own")
	}
	if value, found := it.Labels[corev1.LabelInstanceTypeStable]; found && value != it.Name {
		c.fail("metadata.labels["+corev1.LabelInstanceTypeStable+"]", "is "+finding.Quote(value)+", must be the type's name")
	}
	const noPods = missing + "; without it a machine could run no pod"
	c.quantities("spec.capacity", it.Capacity)
	if _, found := it.Capacity[corev1.ResourcePods]; !found {
		c.fail("spec.capacity[pods]", noPods)
	}
	if len(it.Allocatable) > 0 {
		c.quantities("spec.allocatable", it.Allocatable)
		c.atMost("spec.allocatable", it.Allocatable, "capacity", it.Capacity)
		if _, found := it.Allocatable[corev1.ResourcePods]; !found {
			c.fail("spec.allocatable[pods]", noPods)
		}
		before := c.mark()
		for name := range it.Capacity {
			if _, found := it.Allocatable[name]; !found && name != corev1.ResourcePods {
				c.warn(finding.CodeSuspiciousValue, "spec.allocatable", "lacks "+finding.Quote(name)+", so pods can use none of that capacity")
			}
		}
		c.sortSince(before)
	}
	c.counts("spec.volumeLimits", it.VolumeLimits)
	c.zoneIDs(it.ZoneIDs)
	c.typeSlices(it.ResourceSlices)
	c.offerings(it)
}

func (c *checker) zoneIDs(ids map[string]string) {
	zones := map[string]string{}
	for _, zone := range slices.Sorted(maps.Keys(ids)) {
		field, id := "spec.zoneIDs["+zone+"]", ids[zone]
		c.labelName(field, id)
		other, taken := zones[id]
		c.rule(field, id, !taken || id == "", "which is also the id of "+finding.Quote(other))
		zones[id] = zone
	}
}

func (c *checker) offerings(it *manifest.InstanceType) {
	if len(it.Offerings) == 0 {
		c.warn(finding.CodeSuspiciousValue, "spec.offerings", "is empty, so the type cannot be launched")
	}
	zoneLabel, capacityLabel := it.Labels[corev1.LabelTopologyZone], it.Labels[capacityTypeLabel]
	var seen firstSeen[[2]string]
	for i := range it.Offerings {
		o := &it.Offerings[i]
		capacityType := cmp.Or(o.CapacityType, onDemand)
		c.inItem("spec.offerings", i)
		c.labelName("zone", o.Zone)
		c.labelValue("capacityType", o.CapacityType)
		c.rule("zone", o.Zone, zoneLabel == "" || o.Zone == "" || zoneLabel == o.Zone, "but the type's zone label says otherwise")
		c.rule("capacityType", capacityType, capacityLabel == "" || capacityLabel == capacityType,
			"but the type's capacity-type label says otherwise")
		if !(o.Price >= 0 && o.Price <= maxPrice) {
			c.fail("price", fmt.Sprintf("is %v, must be from 0 to 1e9", o.Price))
		}
		c.atLeast("available", o.Available, 0)
		// A plan names an offering by these two alone. Only an exact repeat with no count is harmless.
		j := seen.add([2]string{o.Zone, capacityType})
		if j >= 0 {
			if earlier := &it.Offerings[j]; earlier.Price != o.Price || earlier.Available != nil || o.Available != nil {
				c.fail("", fmt.Sprintf("repeats the zone and capacityType of offering %d; merge them", j))
			}
		}
		c.out()
	}
}
