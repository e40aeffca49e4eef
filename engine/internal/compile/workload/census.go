package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/intake"
)

// A Name names a workload by its controller, or else as a plan does.
type Name struct{ Namespace, Name string }

// NameOf returns the name of a pod's workload.
func (p *Pods) NameOf(pod *intake.Pod) Name {
	return Name{pod.Namespace, cmp.Or(p.ownerOf(pod).name, pod.Workload())}
}

// A Kind is equal for pods of one workload that ask the same of a machine, whatever problem they are in.
type Kind struct {
	Workload    Name
	Size, Rules string
}

// A Census counts the pods of a problem.
type Census struct {
	Pods     map[Kind]int                   // those that run or are pending; DaemonSets' pods aside
	Pending  map[string]Kind                // by name
	Daemons  []Kind                         // as in Pods.Daemons
	Requests map[string]corev1.ResourceList // by Kind.Size
}

// Census counts the pods.
func (p *Pods) Census() *Census {
	c := &Census{Pods: map[Kind]int{}, Pending: map[string]Kind{}, Requests: map[string]corev1.ResourceList{}}
	sizes, rules := make([]string, len(p.Sizes)), make([]string, len(p.Shapes))
	kindOf := func(pod Pod) Kind {
		size, shape := &sizes[pod.Size.Index], &rules[pod.Shape.Index]
		if *size == "" {
			*size = (&Workload{Requests: pod.Size.List}).ID()
			c.Requests[*size] = pod.Size.List
		}
		if *shape == "" {
			var f fingerprint.Print
			f.Number(int64(pod.Shape.Priority))
			f.Message(pod.Shape.Rules)
			*shape = string(f.Bytes)
		}
		return Kind{p.NameOf(pod.Pod), *size, *shape}
	}
	for i := range p.Candidates {
		if cand := &p.Candidates[i]; cand.Role == Pending {
			c.Pending[cand.FullName] = kindOf(cand.Pod)
			c.Pods[c.Pending[cand.FullName]]++
		}
	}
	for _, running := range p.Running {
		for i := range running {
			if !p.Stays(running[i].Pod.Pod) {
				c.Pods[kindOf(running[i].Pod)]++
			}
		}
	}
	for _, d := range p.Daemons {
		c.Daemons = append(c.Daemons, kindOf(d.Pod))
	}
	return c
}
