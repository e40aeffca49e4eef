package compile

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
)

func (r *Result) namePods(pods *workload.Pods, formed *classes.Formed, register *workload.Register) {
	all := make([]model.Pod, len(pods.Candidates))
	r.Pods = make([][]model.Pod, len(formed.Index.Problem.Classes))
	for _, class := range formed.Index.Problem.Classes {
		r.Pods[class.ID], all = all[:0:class.Pods], all[class.Pods:]
	}
	r.Groups, formed.Index.Problem.Groups = pods.Groups, len(pods.Groups)
	for site, running := range pods.Running {
		if !pods.Grouped(site) {
			continue
		}
		node := &formed.Index.Problem.Nodes[site]
		node.Replicas = make([]int32, len(running))
		for i := range running {
			node.Replicas[i] = int32(running[i].Group)
		}
	}
	r.Nominees = map[string]bool{}
	for _, i := range pods.Nominees {
		r.Nominees[pods.Candidates[i].FullName] = true
	}
	for i, class := range formed.Of {
		switch cand := &pods.Candidates[i]; cand.Role {
		case workload.Pending:
			r.Pods[class.ID] = append(r.Pods[class.ID], model.Pod{Name: cand.FullName, Workload: register.Of(cand.Pod), Group: cand.Group})
		case workload.Spare:
			r.Spares = append(r.Spares, SpareClass{class, pods.Spares[len(r.Spares)], cand.Size.List})
		}
	}
}

// A Machine describes what an offer launches.
type Machine struct {
	Price       float64
	Labels      map[string]string // all but the hostname
	Allocatable corev1.ResourceList
	Daemons     []corev1.ResourceList // what each DaemonSet pod asks of it
}

func (r *Result) offer(site int) *catalogue.Offer { return &r.offers[site-len(r.Rules.Nodes)] }

// Price returns an offer's price as the catalogue gives it.
func (r *Result) Price(site int) float64 { return r.offer(site).Price }

// Machine describes an offer.
func (r *Result) Machine(site int) Machine {
	o := r.offer(site)
	m := Machine{Price: o.Price, Labels: o.Labels(r.Asked), Allocatable: o.Allocatable()}
	for i, d := range r.daemons {
		if r.daemonSites[i].Has(site) {
			m.Daemons = append(m.Daemons, d.Size.List)
		}
	}
	return m
}

// Worth returns a function that says what a pod of some size costs on the type that suits it best, were the machine full of its like.
func (r *Result) Worth() func(corev1.ResourceList) float64 {
	var cheapest []*catalogue.Offer // of each type
	seen := map[int32]bool{}
	for _, site := range r.Rules.ByPrice {
		if o := r.offer(int(site)); !seen[o.TypeIndex] {
			cheapest, seen[o.TypeIndex] = append(cheapest, o), true
		}
	}
	return func(requests corev1.ResourceList) (worth float64) {
		for _, o := range cheapest {
			allocatable := o.Allocatable()
			share := 1 / float64(model.Amount(corev1.ResourcePods, allocatable[corev1.ResourcePods]))
			for name, q := range requests {
				if n := model.Amount(name, q); n > 0 {
					share = max(share, float64(n)/float64(model.Amount(name, allocatable[name])))
				}
			}
			if share <= 1 && (worth == 0 || share*o.Price < worth) {
				worth = share * o.Price
			}
		}
		return worth
	}
}
