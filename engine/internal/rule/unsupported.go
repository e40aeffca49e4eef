package rule

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// unsupported refuses a pod with a hard constraint that no rule models.
func unsupported() classes.Rule {
	return classes.Rule{Ask: func(x *sites.Index, d *classes.Draft) {
		if feature := unmodelled(d.Shape.Rules); feature != "" {
			d.Screen(x.Refusal(model.Unsupported, "uses "+feature+", which is not modelled"))
		}
	}}
}

func unmodelled(s *corev1.PodSpec) string {
	for i := range s.Volumes {
		// kube-scheduler has conflict and attach rules for these.
		switch v := &s.Volumes[i].VolumeSource; {
		case v.AWSElasticBlockStore != nil, v.GCEPersistentDisk != nil, v.AzureDisk != nil, v.Cinder != nil,
			v.ISCSI != nil, v.RBD != nil, v.VsphereVolume != nil, v.PortworxVolume != nil:
			return "a disk named inline in spec.volumes, without a claim"
		}
	}
	return ""
}
