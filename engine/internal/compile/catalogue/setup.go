package catalogue

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// A setup is what one provisioner, with its node class and the overlays, makes of the catalogue's types.
type setup struct {
	pool     *manifest.NodePool
	class    *manifest.NodeClass // if the input lacks it, just what the pool says of it
	hasClass bool
	cloud    string // one of the API groups of node classes, or empty if there is no telling
	overlays []overlay

	imposed map[string]string // labels that win over a type's
	stated  map[string]string // those of the pool's labels that are its to set
	option  string            // the cloud's key whose value is the pool's to choose, if any

	requirements []match.Requirement // of the pool and its class, in today's spelling
	images       [][]match.Requirement
}

// bare is the setup of a machine that no provisioner of the input owns.
var bare = &setup{class: &manifest.NodeClass{}}

func (c *Catalogue) newSetup(pool *manifest.NodePool, classes []*manifest.NodeClass, overlays []overlay) *setup {
	if pool.Group != nil {
		return &setup{pool: pool, class: bare.class}
	}
	ref := &pool.NodeClaimTemplate
	s := &setup{
		pool: pool, overlays: overlays, stated: maps.Clone(pool.Labels),
		class: &manifest.NodeClass{Group: ref.NodeClassGroup, Kind: ref.NodeClassKind, Name: ref.NodeClassName},
	}
	// v1beta1 lets a reference leave out the group and the kind.
	if at := slices.IndexFunc(classes, func(class *manifest.NodeClass) bool {
		return class.Name == ref.NodeClassName && class.Group == cmp.Or(ref.NodeClassGroup, class.Group) &&
			class.Kind == cmp.Or(ref.NodeClassKind, class.Kind)
	}); at >= 0 {
		s.class, s.hasClass = classes[at], true
	}
	s.cloud = s.class.Group
	if !manifest.IsNodeClassGroup(s.cloud) {
		s.cloud = c.cloud
	}
	s.imposed = classLabels(s.class)
	maps.DeleteFunc(s.stated, func(key, _ string) bool { return labelkey.OwnerOf(key) == labelkey.Cloud })

	own := append(match.Equalities(pool.Labels), modern(pool.Requirements)...)
	for i := range own {
		own[i].Key = match.Modern(own[i].Key)
	}
	if s.option = c.optionOf(s.cloud, own); s.option != "" {
		s.requirements = []match.Requirement{{Key: s.option, Operator: match.In, Values: labelkey.Options(s.option)}}
	}
	s.requirements = append(s.requirements, own...)
	if s.class.NitroOnly {
		s.requirements = append(s.requirements, match.Equals(labelkey.AWS+"instance-hypervisor", "nitro"))
	}
	if isWindows(s.class) {
		s.requirements = append(s.requirements, match.Equals(corev1.LabelArchStable, "amd64"))
	}
	for _, image := range s.class.Images {
		s.images = append(s.images, modern(image))
	}
	return s
}

func modern(requirements []manifest.Requirement) []match.Requirement {
	all := make([]match.Requirement, len(requirements))
	for i, r := range requirements {
		all[i], all[i].Key = match.Requirement(r), match.Modern(r.Key)
	}
	return all
}

// optionOf returns the key that a cloud leaves to the pool, unless the catalogue settles it.
func (c *Catalogue) optionOf(cloud string, requirements []match.Requirement) string {
	key := optionKeys[cloud]
	if at := slices.IndexFunc(requirements, func(r match.Requirement) bool { return labelkey.Options(r.Key) != nil }); key == "" && at >= 0 {
		key = requirements[at].Key
	}
	if key == "" || c.carries(key) || c.carries(otherSpelling(key)) {
		return ""
	}
	return key
}

func (s *setup) launches() bool { return s.pool.Idle == "" && !s.pool.Static && s.class.Idle == "" }

// boots reports whether the node class can start the offer's type.
func (o *Offer) boots() bool {
	s := o.setup
	switch {
	case s.class.Family == "AL2023" && strings.HasPrefix(o.Type.Name, "a1."):
		return false
	case s.class.Group == manifest.AutoModeGroup && o.isTiny():
		return false
	case s.class.Interfaces != nil && s.fabricAdapters() > amount(o.Type.Capacity, fabricAdapter):
		return false
	}
	return s.images == nil || slices.ContainsFunc(s.images, func(image []match.Requirement) bool { return match.AllHold(image, o.Label) })
}

func (o *Offer) isTiny() bool {
	size, _ := o.Label(labelkey.AutoMode + "instance-size")
	return size == "nano" || size == "micro" || size == "small" || amount(o.Capacity(), corev1.ResourceCPU) <= 1000
}

// reachable reports whether the node class has a subnet for the offering, and a reservation if it takes one.
func (o *Offer) reachable() bool {
	class := o.setup.class
	if _, hasSubnet := class.Zones[o.Zone]; class.Zones != nil && !hasSubnet {
		return false
	}
	return o.CapacityType != reserved || !o.setup.hasClass || !isAWS(class.Group) || class.ReservationsUnknown || o.reservation() != nil
}

const reserved = "reserved"

// reservation returns the class's reservation that the offering stands for, or nil.
func (o *Offer) reservation() *manifest.Reservation {
	all := o.setup.class.Reservations
	for i := range all {
		if o.CapacityType == reserved && all[i].InstanceType == o.Type.Name && all[i].Zone == o.Zone {
			return &all[i]
		}
	}
	return nil
}

func isAWS(group string) bool { return group == manifest.EC2Group || group == manifest.AutoModeGroup }

func isWindows(class *manifest.NodeClass) bool {
	return class.Group == manifest.EC2Group && strings.HasPrefix(class.Family, "Windows")
}
