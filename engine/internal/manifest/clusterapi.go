package manifest

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/internal/quantity"
)

// A MachineGroup is a MachineDeployment, MachineSet or MachinePool of Cluster API.
type MachineGroup struct {
	Kind, Namespace, Name string
	Cluster               string
	Deployment            string // the MachineDeployment that owns it, if one does
	// Stated is what its spec and its annotations say. The autoscaler scales it only if its MaxSize is above 0.
	Stated NodeGroup
}

type machineGroupManifest struct {
	_ bind.Partial
	manifestHead
	Spec struct {
		_              bind.Partial
		ClusterName    string   `json:"clusterName"`
		Replicas       *int32   `json:"replicas"`
		FailureDomains []string `json:"failureDomains"`
		Template       struct {
			_    bind.Partial
			Spec struct {
				_             bind.Partial
				FailureDomain string `json:"failureDomain"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

const (
	sizeAnnotation     = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	capacityAnnotation = "capacity.cluster-autoscaler.kubernetes.io/"
)

func (m *machineGroupManifest) convert(t typeMeta, f *finding.List) any {
	g := &MachineGroup{Kind: t.kind, Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, Cluster: m.Spec.ClusterName}
	for _, owner := range m.Metadata.OwnerReferences {
		if owner.Kind == "MachineDeployment" {
			g.Deployment = owner.Name
		}
	}
	a := annotations{m.Metadata.Annotations, f}
	g.Stated = NodeGroup{
		ID: g.Kind + "/" + g.Namespace + "/" + g.Name, TargetSize: m.Spec.Replicas, Zones: m.Spec.FailureDomains,
		MinSize: a.count(sizeAnnotation + "min-size"), MaxSize: a.count(sizeAnnotation + "max-size"),
		Capacity: a.capacity(), Labels: a.labels(), Taints: a.taints(),
	}
	if zone := m.Spec.Template.Spec.FailureDomain; zone != "" {
		g.Stated.Zones = []string{zone}
	}
	return g
}

type annotations struct {
	values map[string]string
	found  *finding.List
}

func (a annotations) fail(key, must string) {
	a.found.FailField("metadata.annotations["+key+"]", "is "+finding.Quote(a.values[key])+", must be "+must)
}

func (a annotations) count(key string) *int32 {
	text, stated := a.values[key]
	if !stated {
		return nil
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		a.fail(key, "a whole number")
	}
	return new(int32(n))
}

// capacity is nil unless both CPU and memory are stated.
func (a annotations) capacity() corev1.ResourceList {
	list := corev1.ResourceList{}
	gpu := corev1.ResourceName(cmp.Or(a.values[capacityAnnotation+"gpu-type"], "nvidia.com/gpu"))
	for _, r := range []struct {
		key  string
		name corev1.ResourceName
	}{{"cpu", "cpu"}, {"memory", "memory"}, {"ephemeral-disk", "ephemeral-storage"}, {"maxPods", "pods"}, {"gpu-count", gpu}} {
		if text, stated := a.values[capacityAnnotation+r.key]; stated {
			var err error
			if list[r.name], err = quantity.Parse(text); err != nil {
				a.fail(capacityAnnotation+r.key, "a quantity")
			}
		}
	}
	if list.Cpu().IsZero() || list.Memory().IsZero() {
		return nil
	}
	return list
}

func (a annotations) items(key string) []string {
	return strings.FieldsFunc(a.values[key], func(r rune) bool { return r == ',' || r == ' ' })
}

func (a annotations) labels() map[string]string {
	labels := map[string]string{}
	for _, item := range a.items(capacityAnnotation + "labels") {
		key, value, _ := strings.Cut(item, "=")
		labels[key] = value
	}
	return labels
}

func (a annotations) taints() (taints []corev1.Taint) {
	for _, item := range a.items(capacityAnnotation + "taints") {
		pair, effect, _ := strings.Cut(item, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints
}
