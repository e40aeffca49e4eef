package rule

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// volumes knows the persistent volumes and storage classes.
type volumes struct {
	byName       map[string]*corev1.PersistentVolume
	unclaimed    map[string][]*corev1.PersistentVolume // by class, smallest first
	reserved     map[string]*corev1.PersistentVolume   // by the claim that they wait for
	given        map[*corev1.PersistentVolume]bool     // to a claim that has several users
	classes      map[string]*storagev1.StorageClass
	defaultClass *storagev1.StorageClass
}

func readVolumes(objects *intake.Inventory) *volumes {
	s := &volumes{
		byName: intake.Keyed(objects, (*corev1.PersistentVolume).GetName), classes: intake.Keyed(objects, (*storagev1.StorageClass).GetName),
		unclaimed: map[string][]*corev1.PersistentVolume{}, reserved: map[string]*corev1.PersistentVolume{},
		given: map[*corev1.PersistentVolume]bool{},
	}
	for _, class := range intake.All[storagev1.StorageClass](objects) {
		// Of several defaults, the API server takes the newest.
		if intake.IsDefault(class) && (s.defaultClass == nil || s.defaultClass.CreationTimestamp.Before(&class.CreationTimestamp)) {
			s.defaultClass = class
		}
	}
	for _, v := range intake.All[corev1.PersistentVolume](objects) {
		switch ref := v.Spec.ClaimRef; {
		case v.DeletionTimestamp != nil:
		case ref != nil:
			s.reserved[intake.Key(ref.Namespace, ref.Name)] = v
		case cmp.Or(v.Status.Phase, corev1.VolumeAvailable) == corev1.VolumeAvailable:
			s.unclaimed[classOfVolume(v)] = append(s.unclaimed[classOfVolume(v)], v)
		}
	}
	for _, list := range s.unclaimed {
		slices.SortStableFunc(list, func(a, b *corev1.PersistentVolume) int {
			return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
		})
	}
	return s
}

func classOfVolume(v *corev1.PersistentVolume) string {
	return cmp.Or(v.Annotations[corev1.BetaStorageClassAnnotation], v.Spec.StorageClassName)
}

// newClaim takes the claim of the input, or else the one that a controller has promised.
func (s *volumes) newClaim(key string, object *corev1.PersistentVolumeClaim, promised *corev1.PersistentVolumeClaimSpec) *claim {
	use := &claim{key: key, object: object, class: s.defaultClass}
	if object == nil && promised != nil {
		use.object, use.future = &corev1.PersistentVolumeClaim{Spec: *promised}, true
	}
	if use.object == nil {
		return use
	}
	if name, ok := use.object.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		use.class = s.classes[name]
	} else if name := use.object.Spec.StorageClassName; name != nil {
		use.class = s.classes[*name]
	}
	use.volume = s.byName[use.object.Spec.VolumeName]
	return use
}

func (s *volumes) give(v *corev1.PersistentVolume) { s.given[v] = true }

// choicesFor returns the volumes that an unbound claim could bind, smallest first.
func (s *volumes) choicesFor(use *claim) []*corev1.PersistentVolume {
	spec := &use.object.Spec
	if v := s.reserved[use.key]; v != nil && suits(v, spec) && classOfVolume(v) == use.class.Name {
		return []*corev1.PersistentVolume{v}
	}
	var selector []match.Requirement
	if spec.Selector != nil {
		selector = match.Selector(spec.Selector)
	}
	return slices.DeleteFunc(slices.Clone(s.unclaimed[use.class.Name]), func(v *corev1.PersistentVolume) bool {
		lacks := func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(v.Spec.AccessModes, mode) }
		return s.given[v] || !suits(v, spec) || slices.ContainsFunc(spec.AccessModes, lacks) || !match.AllAllow(selector, v.Labels)
	})
}

// suits reports whether a volume is large enough and of the right kind for a claim.
func suits(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaimSpec) bool {
	mode := func(m *corev1.PersistentVolumeMode) corev1.PersistentVolumeMode {
		return cmp.Or(value.Of(m), corev1.PersistentVolumeFilesystem)
	}
	return v.Spec.Capacity.Storage().Cmp(*claim.Resources.Requests.Storage()) >= 0 && mode(v.Spec.VolumeMode) == mode(claim.VolumeMode)
}

var anywhere = [][]match.Requirement{nil}

// provisionTerms returns where a class can make a volume; nil if nowhere.
func provisionTerms(class *storagev1.StorageClass) [][]match.Requirement {
	if class.Provisioner == "" || class.Provisioner == "kubernetes.io/no-provisioner" {
		return nil
	}
	if len(class.AllowedTopologies) == 0 {
		return anywhere
	}
	var terms [][]match.Requirement
	for _, allowed := range class.AllowedTopologies {
		var term []match.Requirement
		for _, e := range allowed.MatchLabelExpressions {
			term = append(term, match.Requirement{Key: e.Key, Operator: match.In, Values: e.Values})
		}
		if term != nil {
			terms = append(terms, term)
		}
	}
	return terms
}

func volumeTerms(v *corev1.PersistentVolume) [][]match.Requirement {
	required := value.Of(v.Spec.NodeAffinity).Required
	if required == nil {
		return anywhere
	}
	terms := match.NodeTerms(required)
	for _, term := range terms {
		for i := range term {
			if term[i].Key == match.NameField { // kube-scheduler shows a volume the node's labels but not its name
				term[i].Key = "field:hidden"
			}
		}
	}
	return terms
}
