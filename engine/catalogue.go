package engine

import "github.com/stowage-project/stowage/engine/internal/manifest"

// The catalogue's types. The messages of the same names in the stowage.v1 API document every field.
type (
	// A Provisioner says what may be launched, and how much of it.
	Provisioner = manifest.Provisioner
	// A Requirement is a condition on one label of a machine.
	Requirement = manifest.Requirement
	// A NodeClaimTemplate is what a Karpenter NodeClaim must repeat of its NodePool.
	NodeClaimTemplate = manifest.NodeClaimTemplate
	// An InstanceType is a kind of machine.
	InstanceType = manifest.InstanceType
	// A NodeGroup is what has been stated of a group that Cluster Autoscaler scales. Its JSON is the spec of its manifest.
	NodeGroup = manifest.NodeGroup
	// An Offering is one way to buy an instance type.
	Offering = manifest.Offering
)
