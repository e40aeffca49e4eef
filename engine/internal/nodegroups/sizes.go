package nodegroups

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/value"
)

const (
	autoscalerDomain = "cluster-autoscaler.kubernetes.io/"
	// startLimit is how long the autoscaler waits for a node to become ready.
	startLimit = 15 * time.Minute
	// mostComing bounds the machines that are made up from target sizes. It is thrice the largest cluster that Kubernetes supports.
	mostComing = 15_000
)

func isStartup(t corev1.Taint) bool {
	return strings.HasPrefix(t.Key, "startup-taint."+autoscalerDomain) || strings.HasPrefix(t.Key, "ignore-taint."+autoscalerDomain) ||
		strings.HasSuffix(t.Key, "/agent-not-ready") // of Cilium and of AWS's storage drivers
}

func unready(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse
	})
}

// lacksDevices reports whether a node has none of an extended resource that another of its type in the group has.
func (g *group) lacksDevices(n *corev1.Node) bool {
	if g.extended == nil {
		g.extended = map[string][]corev1.ResourceName{}
		for _, member := range g.members {
			for name, q := range roomOf(member) {
				if t := typeOf(member.Labels); strings.Contains(string(name), "/") && !q.IsZero() && !slices.Contains(g.extended[t], name) {
					g.extended[t] = append(g.extended[t], name)
				}
			}
		}
	}
	return slices.ContainsFunc(g.extended[typeOf(n.Labels)], func(name corev1.ResourceName) bool { return new(roomOf(n)[name]).IsZero() })
}

// starting reports whether a node says that it is still booting, or is new and not yet ready or without its devices.
func (f *finder) starting(g *group, n *corev1.Node) bool {
	dated := !f.now.IsZero() && !n.CreationTimestamp.IsZero()
	young := dated && f.now.Sub(n.CreationTimestamp.Time) < startLimit
	return slices.ContainsFunc(n.Spec.Taints, isStartup) && (young || !dated) || young && (unready(n) || g.lacksDevices(n))
}

func going(n *corev1.Node) bool {
	return n.DeletionTimestamp != nil || slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "ToBeDeletedByClusterAutoscaler" })
}

// count gives a group its sizes, and returns a claim for each of its machines that is starting or on its way.
func (f *finder) count(g *group, pool *manifest.NodePool) (claims []*manifest.NodeClaim) {
	made := pool.Group
	made.Min, made.Max = int(value.Of(g.MinSize)), int(*cmp.Or(g.MaxSize, new(int32(manifest.NoMaximum))))
	switch {
	case g.MaxSize != nil && made.Min > made.Max && g.origin == "NodeGroup":
		f.fault(g.Name, "spec", fmt.Sprintf("has a minimum of %d and a maximum of %d, one of them the autoscaler's; state both or neither", made.Min, made.Max))
	case g.MaxSize != nil || pool.Idle != "":
	case f.silent:
		f.Warn(intake.WarnNodeGroup, "node group %s has no known maximum, since the autoscaler's status lists no groups yet", g.Name)
	default:
		f.Warn(intake.WarnNodeGroup, "node group %s has no known maximum; add the ConfigMap cluster-autoscaler-status to the input, or state maxSize in a NodeGroup", g.Name)
	}
	present := map[string]bool{}
	for _, n := range g.members {
		present[n.Name] = true
		if _, priced := made.Members[n.Name]; !priced {
			made.Members[n.Name] = 0
		}
		if !going(n) {
			made.Size++
		}
		if f.starting(g, n) && !going(n) && len(made.Offerings) > 0 {
			claim := promise(pool, manifest.NodeClaim{Name: n.Name, NodeName: n.Name})
			claim.Labels, claim.Taints, claim.Unzoned = nil, nil, false
			claim.StartupTaints = slices.DeleteFunc(slices.Clone(n.Spec.Taints), func(t corev1.Taint) bool { return !isStartup(t) })
			claims = append(claims, claim)
		}
	}
	expected, planned := int(value.Of(g.TargetSize))-len(g.members), 0
	for _, claim := range g.claims {
		switch {
		case present[claim.NodeName]:
			joined := *claim
			joined.Initialized = true // the node says whether it is
			claims = append(claims, &joined)
			continue
		case claim.Deleting || len(made.Offerings) == 0:
			continue
		case claim.Planned:
			planned++
		default:
			expected--
		}
		claims, made.Size = append(claims, promise(pool, *claim)), made.Size+1
	}
	if g.status != nil {
		expected -= int(g.status.Lost) + max(0, int(g.status.Registered)-len(g.members))
	}
	for i := 0; i < expected && pool.Idle == "" && f.coming < mostComing; i++ {
		claims = append(claims, promise(pool, manifest.NodeClaim{Name: fmt.Sprintf("%s-coming-%d", g.Name, i+1)}))
		made.Size, f.coming = made.Size+1, f.coming+1
	}
	made.Unseen = max(0, int(value.Of(g.TargetSize))+planned-made.Size)
	if made.Size += made.Unseen; made.Size < made.Min {
		f.Warn(intake.WarnNodeGroup, "node group %s has %d nodes, fewer than its minimum of %d; the plan adds only those that pods need", g.Name, made.Size, made.Min)
	}
	return claims
}

// promise completes a claim with what the group launches, and makes it a member.
func promise(pool *manifest.NodePool, claim manifest.NodeClaim) *manifest.NodeClaim {
	made := pool.Group
	m, o := &made.Machine, made.Offerings[0]
	claim.Labels = value.Overlaid(m.Labels, claim.Labels)
	for key, label := range map[string]string{corev1.LabelInstanceTypeStable: m.Name, corev1.LabelTopologyZone: o.Zone} {
		if label != "" {
			claim.Labels[key] = label
		}
	}
	claim.Taints, claim.Capacity, claim.Allocatable, claim.Unzoned = pool.Taints, m.Capacity, m.Allocatable, made.SpansZones()
	claim.ProviderID = cmp.Or(claim.ProviderID, "coming://"+claim.Name)
	if _, known := made.Members[claim.Name]; !known {
		made.Members[claim.Name] = o.Price
	}
	return &claim
}
