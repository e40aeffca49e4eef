package manifest

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type gangPolicy struct {
	_    partial
	Gang *struct {
		_        partial
		MinCount int32 `json:"minCount"`
	} `json:"gang"`
}

func (p *gangPolicy) minCount(field string, f *findings) int32 {
	if p.Gang == nil {
		return 0
	}
	if p.Gang.MinCount < 1 {
		f.failField(0, field+".gang.minCount", atLeastProblem(int64(p.Gang.MinCount), 1))
	}
	return p.Gang.MinCount
}

// podGroupManifest reads the PodGroup of all three API groups.
type podGroupManifest struct {
	_ partial
	manifestHead
	Spec struct {
		_                     partial
		MinMember             int32            `json:"minMember"`
		MinTaskMember         map[string]int32 `json:"minTaskMember"`
		SchedulingPolicy      gangPolicy       `json:"schedulingPolicy"`
		SchedulingConstraints struct {
			_        partial
			Topology []ignored `json:"topology"`
		} `json:"schedulingConstraints"`
		ResourceClaims  []ignored `json:"resourceClaims"`
		Parent          string    `json:"parentCompositePodGroupName"`
		NetworkTopology *struct {
			_    partial
			Mode string `json:"mode"`
		} `json:"networkTopology"`
	} `json:"spec"`
}

func (m *podGroupManifest) convert(t typeMeta, f *findings) any {
	spec := &m.Spec
	group := &PodGroup{APIGroup: t.group(), Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, MinMember: spec.MinMember}
	switch group.APIGroup {
	case KubernetesGroup:
		group.MinMember = spec.SchedulingPolicy.minCount("spec.schedulingPolicy", f)
	case VolcanoGroup:
		group.MinTaskMember = spec.MinTaskMember
	default:
		group.APIGroup = SchedulerPluginsGroup // also under its former name
	}
	switch {
	case len(spec.SchedulingConstraints.Topology) > 0:
		group.Unsupported = "spec.schedulingConstraints.topology"
	case len(spec.ResourceClaims) > 0:
		group.Unsupported = "spec.resourceClaims"
	case spec.Parent != "":
		group.Unsupported = "spec.parentCompositePodGroupName"
	case spec.NetworkTopology != nil && spec.NetworkTopology.Mode != "soft":
		group.Unsupported = "spec.networkTopology"
	}
	return group
}

// workloadManifest reads the Workload of 1.35. Later ones hold only templates for PodGroups.
type workloadManifest struct {
	_ partial
	manifestHead
	Spec struct {
		_         partial
		PodGroups []struct {
			_      partial
			Name   string     `json:"name"`
			Policy gangPolicy `json:"policy"`
		} `json:"podGroups"`
	} `json:"spec"`
}

func (m *workloadManifest) convert(_ typeMeta, f *findings) any {
	workload := &Workload{Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, MinCounts: map[string]int32{}}
	for _, g := range m.Spec.PodGroups {
		field := "spec.podGroups[" + g.Name + "]"
		if _, found := workload.MinCounts[g.Name]; found {
			f.failField(0, field, "is given twice")
		}
		workload.MinCounts[g.Name] = g.Policy.minCount(field+".policy", f)
	}
	return workload
}

// A workloadRef is a pod's spec.workloadRef in Kubernetes 1.35.
type workloadRef struct {
	Name       string `json:"name"`
	PodGroup   string `json:"podGroup"`
	ReplicaKey string `json:"podGroupReplicaKey"`
}

func (r *workloadRef) annotate(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(meta, WorkloadRefAnnotation, r.Name+"/"+r.PodGroup+"/"+r.ReplicaKey)
}

func namespaceOf(meta *metav1.ObjectMeta) string {
	return cmp.Or(meta.Namespace, metav1.NamespaceDefault)
}
