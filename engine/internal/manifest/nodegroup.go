package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

// A NodeGroup is what someone has stated of a group of like nodes. What it leaves out may follow from the cluster.
type NodeGroup struct {
	Name string `json:"-"`
	ID   string `json:"id"` // the autoscaler's name for it, if that is another

	InstanceType string              `json:"instanceType"`
	CapacityType string              `json:"capacityType"`
	Zones        []string            `json:"zones"`
	Capacity     corev1.ResourceList `json:"capacity"`
	Allocatable  corev1.ResourceList `json:"allocatable"`
	Price        *float64            `json:"price"`
	Labels       map[string]string   `json:"labels"`
	Taints       []corev1.Taint      `json:"taints"`
	NodeSelector map[string]string   `json:"nodeSelector"` // picks its nodes

	MinSize    *int32 `json:"minSize"`
	MaxSize    *int32 `json:"maxSize"`
	TargetSize *int32 `json:"targetSize"`
}

type nodeGroupManifest struct {
	manifestHead
	Spec NodeGroup `json:"spec"`
}

func (m *nodeGroupManifest) convert(typeMeta, *finding.List) any {
	m.Spec.Name = m.Metadata.Name
	return &m.Spec
}

// A Group is all that is known of a node group. It makes a NodePool one that Cluster Autoscaler scales.
type Group struct {
	ID       string
	Min, Max int // Max is NoMaximum if none is known
	Size     int // with the machines on their way
	Unseen   int // the part of Size that no Node or NodeClaim stands for, such as machines that never joined

	// Members has the price of each Node and NodeClaim, by name.
	Members map[string]float64
	// Machine is what it launches. Its name is empty if the type is not known, and its offerings are not set.
	Machine InstanceType
	// Offerings has one for each zone, all at one price. The first stands for all, if there are several.
	Offerings []*Offering
}

// NoMaximum is the Max of a group for which none is known.
const NoMaximum = -1

// SpansZones reports whether it is the cloud that picks a new machine's zone. A nil group does not.
func (g *Group) SpansZones() bool { return g != nil && len(g.Offerings) > 1 }

// NodeGroupAnnotation names the group that a NodeClaim's machine will be of.
const NodeGroupAnnotation = "stowage.dev/node-group"
