package admit

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// storage knows the claims, volumes and classes.
type storage struct {
	volumes      map[string]*corev1.PersistentVolume
	unclaimed    map[string][]*corev1.PersistentVolume // by class, smallest first
	reserved     map[string]*corev1.PersistentVolume   // by the claim that they wait for
	settled      []*corev1.PersistentVolume            // given to a claim that has several users
	defaultClass *storagev1.StorageClass
	promised     map[string]*corev1.PersistentVolumeClaimSpec // claims that a controller will create

	users       map[string]int
	uses        map[string]*claimUse
	attachments map[[2]string]*attachment
	limited     map[string]bool // drivers that some machine has a limit for
	wanted      map[string]bool // those of them that a candidate uses
	reaches     map[string]*reach
	localIDs    map[*corev1.PersistentVolume]int
}

// An attachment is one volume as a CSI driver counts it.
type attachment struct {
	driver    string
	id, users int
}

func newStorage(inv *inventory) *storage {
	s := &storage{
		volumes: map[string]*corev1.PersistentVolume{}, unclaimed: map[string][]*corev1.PersistentVolume{},
		reserved: map[string]*corev1.PersistentVolume{}, promised: map[string]*corev1.PersistentVolumeClaimSpec{},
		users: map[string]int{}, uses: map[string]*claimUse{}, attachments: map[[2]string]*attachment{},
		limited: map[string]bool{}, wanted: map[string]bool{}, reaches: map[string]*reach{}, localIDs: map[*corev1.PersistentVolume]int{},
	}
	for _, name := range slices.Sorted(maps.Keys(inv.storageClasses)) {
		// Of several defaults, the API server takes the newest.
		if class := inv.storageClasses[name]; class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" &&
			(s.defaultClass == nil || s.defaultClass.CreationTimestamp.Before(&class.CreationTimestamp)) {
			s.defaultClass = class
		}
	}
	for _, v := range inv.volumes {
		s.volumes[v.Name] = v
		switch ref := v.Spec.ClaimRef; {
		case v.DeletionTimestamp != nil:
		case ref != nil:
			s.reserved[namespaceOr(ref.Namespace)+"/"+ref.Name] = v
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

func (s *storage) promise(key string, spec *corev1.PersistentVolumeClaimSpec) { s.promised[key] = spec }

func (s *storage) limitedDrivers() []string { return slices.Sorted(maps.Keys(s.wanted)) }

// claimKeys lists the claims that a pod mounts, and promises those of its ephemeral volumes.
func (s *storage) claimKeys(p *pod) []string {
	var keys []string
	for _, name := range p.claims {
		keys = append(keys, p.namespace+"/"+name)
	}
	for _, template := range p.spec.rules.ephemeral {
		key := p.key() + "-" + template.name
		keys, s.promised[key] = append(keys, key), template.spec
	}
	return keys
}

func (c *compiler) countClaimUsers() {
	s := c.storage
	count := func(p *pod, n int) {
		for _, key := range s.claimKeys(p) {
			if s.users[key]++; n > 1 && s.promised[key] == nil {
				s.users[key]++ // every replica will mount this one
			}
		}
	}
	for i := range c.candidates {
		switch cand := &c.candidates[i]; cand.role {
		case rolePending:
			count(cand.pod, 1)
		case roleSpare:
			count(cand.pod, 2)
		}
	}
	for _, d := range c.daemons {
		count(&d.pod, 2)
	}
	for _, h := range c.hosts {
		for _, p := range h.running {
			count(p, 1)
		}
		for driver := range h.attachLimits {
			s.limited[driver] = true
		}
	}
	for _, t := range c.types {
		for driver := range t.VolumeLimits {
			s.limited[driver] = true
		}
	}
}

// csiSuccessors names the drivers that have taken over from in-tree provisioners.
var csiSuccessors = map[string]string{
	"kubernetes.io/aws-ebs": "ebs.csi.aws.com", "kubernetes.io/gce-pd": "pd.csi.storage.gke.io", "kubernetes.io/azure-disk": "disk.csi.azure.com",
}

func driverOf(v *corev1.PersistentVolume) (driver, handle string) {
	switch source := &v.Spec.PersistentVolumeSource; {
	case source.CSI != nil:
		return source.CSI.Driver, source.CSI.VolumeHandle
	case source.AWSElasticBlockStore != nil:
		return csiSuccessors["kubernetes.io/aws-ebs"], source.AWSElasticBlockStore.VolumeID
	case source.GCEPersistentDisk != nil:
		return csiSuccessors["kubernetes.io/gce-pd"], source.GCEPersistentDisk.PDName
	case source.AzureDisk != nil:
		return csiSuccessors["kubernetes.io/azure-disk"], source.AzureDisk.DataDiskURI
	}
	return "", ""
}

// attach returns nil for a volume that no limit counts.
func (s *storage) attach(driver, handle string, users int) *attachment {
	if !s.limited[driver] {
		return nil
	}
	a := s.attachments[[2]string{driver, handle}]
	if a == nil {
		a = &attachment{driver: driver, id: len(s.attachments)}
		s.attachments[[2]string{driver, handle}] = a
	}
	a.users += users
	return a
}

// suits reports whether a volume is large enough and of the right kind for a claim.
func suits(v *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaimSpec) bool {
	mode := func(m *corev1.PersistentVolumeMode) corev1.PersistentVolumeMode {
		return cmp.Or(deref(m), corev1.PersistentVolumeFilesystem)
	}
	return v.Spec.Capacity.Storage().Cmp(*claim.Resources.Requests.Storage()) >= 0 && mode(v.Spec.VolumeMode) == mode(claim.VolumeMode)
}

// choicesFor returns the unclaimed volumes that a claim could bind, smallest first.
func (s *storage) choicesFor(class string, claim *corev1.PersistentVolumeClaimSpec) []*corev1.PersistentVolume {
	var selector []requirement
	if claim.Selector != nil {
		selector = selectorRequirements(claim.Selector)
	}
	return slices.DeleteFunc(slices.Clone(s.unclaimed[class]), func(v *corev1.PersistentVolume) bool {
		lacks := func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(v.Spec.AccessModes, mode) }
		return !suits(v, claim) || slices.ContainsFunc(claim.AccessModes, lacks) || !allAllow(selector, v.Labels)
	})
}
