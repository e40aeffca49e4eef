package catalogue

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// FromNodes makes an instance type of each that the cluster's nodes are labelled with and the table prices.
func FromNodes(cluster *Cluster, prices File, opts Options) (*Catalogue, error) {
	if len(cluster.nodes) == 0 {
		return nil, errors.New(`no nodes: give the output of "kubectl get nodes,csinodes -o json"`)
	}
	b := builder{Options: opts, zoneIDs: cluster.zoneIDs()}
	t, err := readTable(prices, &b)
	if err != nil {
		return nil, err
	}
	if err := t.requirePrices(); err != nil {
		return nil, err
	}
	rows, nodes := t.byName(), cluster.byType(&b)
	for _, name := range sortedKeys(nodes) {
		d, zones := cluster.draft(name, nodes[name], &b), opts.Zones
		if len(zones) == 0 {
			zones = cluster.zones(nodes[name])
		}
		d.offerings = t.offerings(rows[name], zones)
		b.add(d)
	}
	for _, name := range sortedKeys(rows) {
		if nodes[name] == nil {
			b.leaveOut(name, "with a price but no node")
		}
	}
	t.checkZones()
	return b.finish()
}

// byType returns the names of each instance type's nodes.
func (c *Cluster) byType(b *builder) map[string][]string {
	groups := map[string][]string{}
	for _, name := range sortedKeys(c.nodes) {
		labels := c.nodes[name].labels
		if instanceType := cmp.Or(labels[corev1.LabelInstanceTypeStable], labels[corev1.LabelInstanceType]); instanceType != "" {
			groups[instanceType] = append(groups[instanceType], name)
		} else {
			b.leaveOut(name, "nodes without the label "+corev1.LabelInstanceTypeStable)
		}
	}
	return groups
}

func (c *Cluster) zones(names []string) []string {
	var zones []string
	for _, name := range names {
		if zone := c.nodes[name].zone(); zone != "" {
			zones = append(zones, zone)
		}
	}
	return distinct(zones)
}

func (n *node) zone() string {
	return cmp.Or(n.labels[corev1.LabelTopologyZone], n.labels[corev1.LabelFailureDomainBetaZone])
}

func (c *Cluster) zoneIDs() map[string]string {
	ids := map[string]string{}
	for _, name := range sortedKeys(c.nodes) {
		if id := c.nodes[name].labels["topology.k8s.aws/zone-id"]; isLabelValue(id) && c.nodes[name].zone() != "" {
			ids[c.nodes[name].zone()] = id
		}
	}
	return ids
}

// prefer narrows names to those that pass, unless none does.
func (c *Cluster) prefer(names []string, passes func(*node) bool) []string {
	if passing := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !passes(c.nodes[name]) }); len(passing) > 0 {
		return passing
	}
	return names
}

// draft promises no more than every one of the nodes has.
func (c *Cluster) draft(instanceType string, names []string, b *builder) draft {
	names = c.prefer(names, func(n *node) bool { return n.labels[corev1.LabelOSStable] != "windows" })
	names = c.prefer(names, func(n *node) bool { return n.ready }) // one that is starting may lack its GPUs
	first := c.nodes[names[0]]
	d := draft{
		origin: first.origin, name: instanceType, labels: maps.Clone(first.labels),
		capacity: maps.Clone(first.capacity), allocatable: amounts{}, volumeLimits: map[string]int32{}, slices: c.slicesOf(names),
	}
	most := amounts{}
	for name := range d.capacity {
		d.allocatable[name] = first.allocatable[name]
	}
	for _, name := range names {
		n := c.nodes[name]
		maps.DeleteFunc(d.labels, func(key, value string) bool { return n.labels[key] != value || !b.describesHardware(key) })
		for resource := range d.capacity {
			d.capacity[resource] = min(d.capacity[resource], n.capacity[resource])
			d.allocatable[resource] = min(d.allocatable[resource], n.allocatable[resource])
		}
		for resource, amount := range n.allocatable {
			most[resource] = max(most[resource], amount)
		}
		for driver, limit := range c.volumeLimits[name] {
			if known, found := d.volumeLimits[driver]; !found || limit < known {
				d.volumeLimits[driver] = limit
			}
		}
	}
	for _, resource := range sortedKeys(most) {
		if d.allocatable[resource] < most[resource]-most[resource]/20 {
			b.warn("the nodes of %s differ by more than 5%% in allocatable %s; the least was taken", instanceType, resource)
		}
	}
	maps.DeleteFunc(d.capacity, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	maps.DeleteFunc(d.allocatable, func(resource corev1.ResourceName, _ int64) bool { return d.capacity[resource] == 0 })
	return d
}

// hardwareLabels are the beginnings of labels that come with an instance type. Any other that its
// nodes share may well come from their pool.
var hardwareLabels = []string{
	corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyRegion,
	awsLabelPrefix, enclavesLabel, autoModeLabelPrefix,
	azureLabelPrefix, aksLabelPrefix + "sku-", aksLabelPrefix + "accelerator",
	gcpLabelPrefix, diskTypeLabelPrefix,
	gkeLabelPrefix + "machine-family", gkeLabelPrefix + "gke-accelerator", gkeLabelPrefix + "gke-cpu-scaling-level",
	"nvidia.com/gpu.product",
}

func (o *Options) describesHardware(label string) bool {
	isHardware := slices.ContainsFunc(hardwareLabels, func(prefix string) bool { return strings.HasPrefix(label, prefix) })
	isChosen := strings.HasSuffix(label, "/instance-tenancy") // by a pool, for any type
	return isHardware && !isChosen || slices.Contains(o.KeepLabels, label)
}
