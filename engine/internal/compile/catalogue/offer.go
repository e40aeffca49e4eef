package catalogue

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// An Offer is one machine that a provisioner could launch.
type Offer struct {
	*manifest.Offering                        // the catalogue's own, which provisioners share
	Price              float64                // with overlays applied
	Type               *manifest.InstanceType // in the size that the provisioner gives it
	Pool               *manifest.NodePool
	// These number its type and provisioner in the catalogue, and its set of chosen values.
	TypeIndex, PoolIndex, Choice int32

	setup  *setup
	chosen map[string]string // the values that it gives the provisioner's own keys
}

// offer is good for its labels. It has neither its price nor its size yet.
func (s *setup) offer(t *manifest.InstanceType, offering *manifest.Offering) Offer {
	return Offer{Offering: offering, Type: t, Pool: s.pool, setup: s}
}

const onDemand = "on-demand"

// Purchase returns the capacity type, which is on-demand if the offering states none.
func (o *Offer) Purchase() string { return cmp.Or(o.CapacityType, onDemand) }

// Label takes a key in today's spelling.
func (o *Offer) Label(key string) (string, bool) {
	if o.group() != nil {
		return o.groupLabel(key)
	}
	switch key {
	case corev1.LabelTopologyZone:
		return o.Zone, true
	case match.CapacityType:
		return o.Purchase(), true
	case corev1.LabelInstanceTypeStable:
		return o.Type.Name, true
	case match.Everywhere:
		return "", true
	case corev1.LabelHostname, match.NameField:
		return match.Unnamed, true
	case match.Registered, match.Initialized:
		return "true", true
	case match.NodePool, match.Provisioner:
		if o.Pool != nil && (key == match.NodePool || o.Pool.Legacy) {
			return o.Pool.Name, true
		}
	}
	s := o.setup
	if value, ok := s.imposed[key]; ok {
		return value, true
	}
	if derive := offeringLabels[key]; derive != nil && derive(o) != "" {
		return derive(o), true
	}
	if value, ok := s.typeLabel(o.Type, key); ok {
		return value, true
	}
	if value, ok := s.stated[key]; ok {
		return value, true
	}
	value, ok := o.chosen[key]
	if !ok && key == s.option && key != "" {
		return labelkey.Options(key)[0], true
	}
	return value, ok
}

// OwnLabels returns the labels that tell the offering from others.
func (o *Offer) OwnLabels() map[string]string {
	return map[string]string{corev1.LabelInstanceTypeStable: o.Type.Name, corev1.LabelTopologyZone: o.Zone, match.CapacityType: o.Purchase()}
}

// typeLabels returns the type's, as the pool's machines have them.
func (o *Offer) typeLabels() map[string]string {
	labels := make(map[string]string, len(o.Type.Labels))
	for key := range o.Type.Labels {
		for _, spelt := range []string{key, otherSpelling(key)} {
			if value, ok := o.Label(match.Modern(spelt)); ok {
				labels[spelt] = value
			}
		}
	}
	return labels
}

// impliedLabels returns those that the cloud derives from the offering and the node class.
func (o *Offer) impliedLabels() map[string]string {
	labels := map[string]string{}
	for _, key := range slices.Concat(offeringKeys, slices.Collect(maps.Keys(o.setup.imposed)), []string{o.setup.option}) {
		if value, ok := o.Label(key); ok {
			labels[key] = value
		}
	}
	return labels
}

// Labels returns the machine's labels but its hostname. It lists those that are implied, and a label's
// other spellings, only if something asks for them.
func (o *Offer) Labels(asked match.Asked) map[string]string {
	if o.group() != nil {
		return o.groupLabels(asked)
	}
	labels := value.Overlaid(o.Pool.Labels, o.typeLabels())
	maps.Copy(labels, o.chosen)
	maps.Copy(labels, o.OwnLabels())
	labels[match.NodePool] = o.Pool.Name
	if o.Pool.Legacy {
		labels[match.Provisioner] = o.Pool.Name
	}
	delete(labels, o.setup.option)
	for key, value := range o.impliedLabels() {
		_, isAsked := asked[key]
		_, isStated := o.Pool.Labels[key]
		if isAsked || isStated || slices.ContainsFunc(o.Pool.Requirements, func(r manifest.Requirement) bool { return r.Key == key }) {
			labels[key] = value
		}
	}
	for key := range asked {
		if value, ok := o.Label(match.Modern(key)); ok && match.SpellingsOf(key) != nil {
			labels[key] = value
		}
	}
	return labels
}
