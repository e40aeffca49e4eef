package manifest

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const tidbTopologyKeyAnnotation = "pingcap.com/ha-topology-key"

type tidbClusterManifest struct {
	_ partial
	manifestHead
	Spec struct {
		_    partial
		PD   tidbComponentSpec `json:"pd"`
		TiKV tidbComponentSpec `json:"tikv"`
	} `json:"spec"`
	Status struct {
		_    partial
		PD   tidbComponentStatus `json:"pd"`
		TiKV tidbComponentStatus `json:"tikv"`
		TiDB struct {
			_       partial
			Members map[string]struct {
				_    partial
				Node string `json:"node"`
			} `json:"members"`
		} `json:"tidb"`
	} `json:"status"`
}

type tidbComponentSpec struct {
	_             partial
	Replicas      int32  `json:"replicas"`
	SpareReplicas *int32 `json:"spareVolReplaceReplicas"`
}

type tidbComponentStatus struct {
	_                partial
	FailureMembers   map[string]tidbFailure `json:"failureMembers"` // pd
	FailureStores    map[string]tidbFailure `json:"failureStores"`  // tikv
	ReplacingVolumes bool                   `json:"volReplaceInProgress"`
}

type tidbFailure struct {
	_             partial
	PodName       string `json:"podName"`
	MemberDeleted bool   `json:"memberDeleted"`
}

func (m *tidbClusterManifest) convert(_ typeMeta, f *findings) any {
	cluster := &TidbCluster{
		Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name,
		TopologyKey:   cmp.Or(m.Metadata.Annotations[tidbTopologyKeyAnnotation], corev1.LabelHostname),
		PD:            m.component("pd", &m.Spec.PD, &m.Status.PD, f),
		TiKV:          m.component("tikv", &m.Spec.TiKV, &m.Status.TiKV, f),
		PreviousNodes: map[string]string{},
	}
	for pod, status := range m.Status.TiDB.Members {
		if status.Node != "" {
			cluster.PreviousNodes[pod] = status.Node
		}
	}
	return cluster
}

func (m *tidbClusterManifest) component(name string, spec *tidbComponentSpec, status *tidbComponentStatus, f *findings) TidbComponent {
	var c TidbComponent
	replicas := int64(spec.Replicas)
	if replicas < 0 {
		f.failField(0, "spec."+name+".replicas", atLeastProblem(replicas, 0))
	}
	for _, failure := range status.FailureMembers {
		c.FailedPods = append(c.FailedPods, failure.PodName)
		if failure.MemberDeleted {
			replicas++
		}
	}
	for _, failure := range status.FailureStores {
		c.FailedPods = append(c.FailedPods, failure.PodName)
		replicas++
	}
	slices.Sort(c.FailedPods)
	if status.ReplacingVolumes {
		replicas += int64(*cmp.Or(spec.SpareReplicas, new(int32(1))))
	}
	c.Replicas = int32(min(replicas, math.MaxInt32))

	key := name + ".tidb.pingcap.com/delete-slots"
	if slots := m.Metadata.Annotations[key]; slots != "" && json.Unmarshal([]byte(slots), &c.DeleteSlots) != nil {
		f.failField(0, "metadata.annotations["+key+"]", "is "+quote(slots)+`, must be a list of ordinals such as "[1, 3]"`)
	}
	return c
}
