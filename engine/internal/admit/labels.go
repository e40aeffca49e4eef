package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/model"
)

const (
	labelNodePool     = "karpenter.sh/nodepool"
	labelProvisioner  = "karpenter.sh/provisioner-name"
	labelCapacityType = "karpenter.sh/capacity-type"
	labelRegistered   = "karpenter.sh/registered"
	labelInitialized  = "karpenter.sh/initialized"

	// everywhere is a key that all sites have one value for, and unnamed the name of a machine yet to
	// be launched. Neither is valid in Kubernetes, so no selector can mean them.
	everywhere = "field:cluster"
	unnamed    = "(new machine)"
)

// spellingsOf returns the keys that a real node carries with the same value, today's first.
func spellingsOf(key string) []string {
	for _, keys := range spellings {
		if slices.Contains(keys, key) {
			return keys
		}
	}
	return nil
}

var spellings = [][]string{
	{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, "topology.ebs.csi.aws.com/zone", "topology.gke.io/zone", "topology.disk.csi.azure.com/zone"},
	{corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion},
	{corev1.LabelInstanceTypeStable, corev1.LabelInstanceType},
	{corev1.LabelArchStable, "beta.kubernetes.io/arch"},
	{corev1.LabelOSStable, "beta.kubernetes.io/os"},
}

func modern(key string) string {
	if keys := spellingsOf(key); keys != nil {
		return keys[0]
	}
	return key
}

func anySpelling(labels map[string]string, key string) (string, bool) {
	if value, ok := labels[key]; ok || len(labels) == 0 {
		return value, ok
	}
	for _, other := range spellingsOf(key) {
		if value, ok := labels[other]; ok {
			return value, true
		}
	}
	return "", false
}

func allHold(requirements []requirement, label func(key string) (string, bool)) bool {
	for _, r := range requirements {
		if !r.allows(label(r.Key)) {
			return false
		}
	}
	return true
}

// reference notes the keys and values that something asks of a machine.
func (c *compiler) reference(requirements []requirement) {
	for _, r := range requirements {
		values := c.result.referenced[r.Key]
		for _, value := range r.Values {
			if len(values) < mostChoices && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		c.result.referenced[r.Key] = values
	}
}

// A siteIndex answers questions about all sites at once, each only once.
type siteIndex struct {
	all, none model.Set
	pool      model.SetPool
	columns   map[string]*column
	matching  map[string]model.Set // by requirement
	lost      [][]requirement      // the drain selectors

	screens       map[string]*model.Screen // by rule and text
	taints        []taintedSites
	byRules       map[*rules]*nodeRules
	byTolerations map[string]*tolerated
	general       []*model.Screen // for every pod
	memory        *model.Screen   // for BestEffort pods; nil if it bars nothing
}

type column struct {
	*model.Label
	index map[string]int32
	// The rest is made when first needed.
	sites  [][]int32 // by value
	having model.Set
	needed [model.Store + 1]*model.Screen // by the rule that needs the label
}

func (c *compiler) column(key string) *column {
	if known := c.sites.columns[key]; known != nil {
		return known
	}
	col := &column{index: map[string]int32{}, Label: &model.Label{
		Key: key, Of: make([]int32, 0, len(c.problem.Sites)), PerHost: key == corev1.LabelHostname || key == nameField,
	}}
	last := int32(model.None)
	add := func(value string, present bool) {
		if !present {
			col.Of = append(col.Of, model.None)
			return
		}
		if last == model.None || col.Values[last] != value {
			var known bool
			if last, known = col.index[value]; !known {
				last = int32(len(col.Values))
				col.index[value], col.Values = last, append(col.Values, value)
			}
		}
		col.Of = append(col.Of, last)
	}
	for _, h := range c.hosts {
		switch key {
		case nameField:
			add(h.name, true)
		case everywhere:
			add("", true)
		default:
			add(h.label(key))
		}
	}
	for i, today := 0, modern(key); i < len(c.result.offers); i++ {
		add(c.result.offers[i].label(today))
	}
	c.sites.columns[key] = col
	return col
}

// matching returns the sites that meet a requirement.
func (c *compiler) matching(r requirement) model.Set {
	key := r.Key + " " + r.String()
	if known, ok := c.sites.matching[key]; ok {
		return known
	}
	col, set := c.column(r.Key), model.NewSet(len(c.problem.Sites))
	if col.sites == nil {
		col.sites = make([][]int32, len(col.Values)+1)
		for site, value := range col.Of {
			col.sites[value+1] = append(col.sites[value+1], int32(site))
		}
	}
	include := func(value int32) {
		for _, site := range col.sites[value+1] {
			set.Add(int(site))
		}
	}
	if r.allows("", false) {
		include(model.None)
	}
	values := col.Values
	if r.Operator == opIn {
		values = r.Values
	}
	for _, value := range values {
		if id, ok := col.index[value]; ok && r.allows(value, true) {
			include(id)
		}
	}
	c.sites.matching[key] = c.sites.pool.Intern(set)
	return c.sites.matching[key]
}

func (c *compiler) having(key string) model.Set {
	col := c.column(key)
	if col.having == nil {
		col.having = c.matching(requirement{Key: key, Operator: opExists})
	}
	return col.having
}

func (c *compiler) matchingAll(requirements []requirement) model.Set {
	set := c.sites.all
	for _, r := range requirements {
		set = set.And(c.matching(r))
	}
	return c.sites.pool.Intern(set)
}

func (c *compiler) matchingAny(terms [][]requirement) model.Set {
	set := c.sites.none
	for _, term := range terms {
		set = set.Or(c.matchingAll(term))
	}
	return c.sites.pool.Intern(set)
}

func (c *compiler) both(a, b model.Set) model.Set { return c.sites.pool.Intern(a.And(b)) }
