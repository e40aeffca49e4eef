package manifest

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// A ProvisioningRequest asks Cluster Autoscaler for room for a whole set of pods.
type ProvisioningRequest struct {
	Namespace, Name string
	Class           string
	Sets            []RequestedSet
	Answered        bool // the autoscaler has provided the room, or given up
}

// A RequestedSet is some pods of one PodTemplate.
type RequestedSet struct {
	Template string
	Count    int32
}

// A pod whose ProvisioningClassAnnotation is CheckCapacityClass gets no new machine.
const (
	ProvisioningClassAnnotation = "autoscaling.x-k8s.io/provisioning-class-name"
	CheckCapacityClass          = "check-capacity.autoscaling.x-k8s.io"
)

type nameRef struct {
	Name string `json:"name"`
}

type provisioningRequestManifest struct {
	manifestHead
	Spec struct {
		Class      string       `json:"provisioningClassName"`
		Parameters bind.Ignored `json:"parameters"`
		PodSets    []struct {
			Template nameRef `json:"podTemplateRef"`
			Count    int32   `json:"count"`
		} `json:"podSets"`
	} `json:"spec"`
	Status struct {
		_          bind.Partial
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

func (m *provisioningRequestManifest) convert(_ typeMeta, f *finding.List) any {
	r := &ProvisioningRequest{Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, Class: m.Spec.Class}
	r.Answered = m.Metadata.DeletionTimestamp != nil || slices.ContainsFunc(m.Status.Conditions, func(c metav1.Condition) bool {
		return c.Status == metav1.ConditionTrue && (c.Type == "Provisioned" || c.Type == "Failed")
	})
	const mostSets = 32
	if n := len(m.Spec.PodSets); n < 1 || n > mostSets {
		f.FailField("spec.podSets", fmt.Sprintf("has %d entries, must have from 1 to %d", n, mostSets))
	}
	for i, set := range m.Spec.PodSets {
		if set.Count < 1 {
			f.FailField(fmt.Sprintf("spec.podSets[%d].count", i), finding.TooSmall(int64(set.Count), 1))
		}
		r.Sets = append(r.Sets, RequestedSet{set.Template.Name, set.Count})
	}
	return r
}

// AsGang returns the request's pods, and the group that places them all or none. If a template is nil, it returns that one's name instead.
func (r *ProvisioningRequest) AsGang(template func(name string) *corev1.PodTemplate) (_ *Operated, _ *PodGroup, lacks string) {
	pods := &Operated{Group: "autoscaling.x-k8s.io", Kind: "ProvisioningRequest", Meta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}}
	gang := &PodGroup{APIGroup: VolcanoGroup, Namespace: r.Namespace, Name: r.Name}
	for i, set := range r.Sets {
		t := template(set.Template)
		if t == nil {
			return nil, nil, set.Template
		}
		made := PodSet{Name: r.Name, Template: t.Template, Replicas: &set.Count, Each: 1}
		if len(r.Sets) > 1 {
			made.Name = fmt.Sprintf("%s-%d", r.Name, i)
		}
		made.Template.Annotations = value.Overlaid(t.Template.Annotations,
			map[string]string{"scheduling.k8s.io/group-name": r.Name, ProvisioningClassAnnotation: r.Class})
		pods.Sets, gang.MinMember = append(pods.Sets, made), int32(min(int64(gang.MinMember)+int64(set.Count), math.MaxInt32))
	}
	return pods, gang, ""
}

// A CapacityBuffer asks Cluster Autoscaler for lasting spare room.
type CapacityBuffer struct {
	Namespace, Name    string
	LikeKind, LikeName string // a PodTemplate, or a controller
	// Its size is the least of those that are stated.
	Replicas, Percentage *int32
	Limits               corev1.ResourceList
}

type capacityBufferManifest struct {
	manifestHead
	Spec struct {
		Strategy   bind.Ignored        `json:"provisioningStrategy"`
		Template   *nameRef            `json:"podTemplateRef"`
		Scalable   *scaleTarget        `json:"scalableRef"`
		Replicas   *int32              `json:"replicas"`
		Percentage *int32              `json:"percentage"`
		Limits     corev1.ResourceList `json:"limits"`
	} `json:"spec"`
	Status bind.Ignored `json:"status"`
}

func (m *capacityBufferManifest) convert(_ typeMeta, f *finding.List) any {
	s := &m.Spec
	b := &CapacityBuffer{Namespace: namespaceOf(&m.Metadata), Name: m.Metadata.Name, Replicas: s.Replicas, Limits: s.Limits}
	switch {
	case (s.Template == nil) == (s.Scalable == nil):
		f.FailField("spec", "must have either podTemplateRef or scalableRef")
	case s.Template != nil:
		b.LikeKind, b.LikeName = "PodTemplate", s.Template.Name
	default:
		b.LikeKind, b.LikeName, b.Percentage = s.Scalable.Kind, s.Scalable.Name, s.Percentage
	}
	return b
}
