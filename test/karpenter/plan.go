package main

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	scheduler "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// A plan is the part of stowage.v1.Plan that Karpenter has an answer for.
type plan struct {
	Nominations []nomination `json:"nominations,omitempty"`
	Machines    []machine    `json:"machines,omitempty"`
	Errors      []podError   `json:"errors,omitempty"`
	Summary     summary      `json:"summary"`
}

type nomination struct {
	Node string   `json:"node"`
	Pods []string `json:"pods"`
}

type machine struct {
	Name         string            `json:"name"`
	Provisioner  string            `json:"provisioner"`
	InstanceType string            `json:"instanceType"`
	Zone         string            `json:"zone"`
	CapacityType string            `json:"capacityType"`
	PricePerHour float64           `json:"pricePerHour"`
	Labels       map[string]string `json:"labels"`
	Pods         []string          `json:"pods"`
}

type podError struct {
	Pod     string `json:"pod"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type summary struct {
	PricePerHour   float64 `json:"pricePerHour"`
	CutShort       bool    `json:"cutShort,omitempty"`
	PodsNominated  int     `json:"podsNominated"`
	PodsOnMachines int     `json:"podsOnMachines"`
	PodsUnplaced   int     `json:"podsUnplaced"`
	Machines       int     `json:"machines"`
}

func newPlan(c *cluster, r result) plan {
	p := plan{Summary: summary{CutShort: r.cutShort, Machines: len(r.NewNodeClaims)}}
	placed := map[string]bool{}
	place := func(pods []*corev1.Pod) (names []string) {
		for _, pod := range pods {
			names, placed[key(pod)] = append(names, key(pod)), true
		}
		return names
	}
	for _, node := range r.ExistingNodes {
		if len(node.Pods) > 0 {
			p.Nominations = append(p.Nominations, nomination{Node: node.Name(), Pods: place(node.Pods)})
			p.Summary.PodsNominated += len(node.Pods)
		}
	}
	for i, claim := range r.NewNodeClaims {
		m := cheapestMachine(claim)
		m.Name, m.Pods = fmt.Sprintf("karpenter-%d", i+1), place(claim.Pods)
		p.Machines = append(p.Machines, m)
		p.Summary.PricePerHour += m.PricePerHour
		p.Summary.PodsOnMachines += len(m.Pods)
	}

	refused := map[string]error{}
	for pod, err := range r.PodErrors {
		refused[key(pod)] = err
	}
	for _, pod := range c.pending {
		e := podError{Pod: key(pod), Reason: "REASON_DEADLINE", Message: "not reached in time"}
		switch {
		case placed[e.Pod]:
			continue
		case len(pod.Spec.SchedulingGates) > 0:
			e.Reason, e.Message = "REASON_GATED", "has scheduling gates"
		case refused[e.Pod] != nil:
			// Karpenter's errors are sentences, with nothing to map to a reason.
			e.Reason, e.Message = "REASON_UNSPECIFIED", fmt.Sprintf("%.200s", refused[e.Pod])
		}
		p.Errors = append(p.Errors, e)
	}
	p.Summary.PodsUnplaced = len(p.Errors)
	return p
}

// cheapestMachine is the best that a cloud could make of a claim.
func cheapestMachine(claim *scheduler.NodeClaim) machine {
	m := machine{Provisioner: claim.NodePoolName, Labels: map[string]string{}}
	for _, t := range claim.InstanceTypeOptions {
		for _, o := range t.Offerings {
			if (m.InstanceType == "" || o.Price < m.PricePerHour) &&
				claim.Requirements.IsCompatible(o.Requirements, scheduling.AllowUndefinedWellKnownLabels) {
				m.InstanceType, m.Zone, m.CapacityType, m.PricePerHour = t.Name, o.Zone(), o.CapacityType(), o.Price
			}
		}
	}
	// Keys that only the pool defines take a value that suits the claim's pods.
	for _, r := range claim.Spec.Requirements {
		chosen := claim.Requirements.Get(r.Key)
		if !karpv1.WellKnownLabels.Has(r.Key) && chosen.Operator() == corev1.NodeSelectorOpIn {
			m.Labels[r.Key] = slices.Min(chosen.Values())
		}
	}
	return m
}
