package rule

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// claims knows what the pods' persistent volume claims come to. The rules on volumes share it.
type claims struct {
	in      *Input
	list    []*claim // that some pod mounts
	byPod   map[mounter][]*claim
	byKey   map[string]*claim
	mounts  []bool // by shape
	volumes *volumes
}

// A mounter is a pod, or the successor that it gets if it is placed again.
type mounter struct {
	pod   *intake.Pod
	again bool
}

// A claim is one that some pod mounts.
type claim struct {
	key    string
	object *corev1.PersistentVolumeClaim // nil if there is none and none will come
	future bool                          // a controller has yet to create it
	class  *storagev1.StorageClass
	volume *corev1.PersistentVolume // that it is bound to
	users  int

	// The rest is worked out only if it is wanted: if a pod to be placed mounts it.
	wanted  bool
	refusal string // why it is of no use anywhere
	waits   bool   // it will be bound for its pod's node
	node    string // the node that its volume is being made for
	// A claim that waits has been given a volume, or takes one of its choices, or else gets a new one.
	given     *corev1.PersistentVolume
	choices   []*corev1.PersistentVolume
	provision [][]match.Requirement // where its class can make one; nil if nowhere
}

func readClaims(in *Input) *claims {
	c := &claims{in: in, byPod: map[mounter][]*claim{}, byKey: map[string]*claim{}}
	c.mounts = in.shapesWith(func(s *workload.Shape) bool {
		return s.HasClaims || slices.ContainsFunc(s.Rules.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil })
	})
	if !slices.Contains(c.mounts, true) {
		return c
	}
	c.volumes = readVolumes(in.Objects)
	c.countUsers()
	for i := range in.Pods.Candidates {
		for _, use := range c.of(in.Pods.Candidates[i].Pod) {
			if !use.wanted {
				c.judge(use)
			}
		}
	}
	return c
}

// of returns the claims that a pod mounts.
func (c *claims) of(p workload.Pod) []*claim {
	if !c.mounts[p.Shape.Index] {
		return nil
	}
	return c.byPod[mounter{p.Pod, p.Again}]
}

// mountedBy is of for a draft, which it leaves to be shared if it mounts none.
func (c *claims) mountedBy(d *classes.Draft) []*claim {
	if !c.mounts[d.Shape.Index] {
		return nil
	}
	return c.of(d.Pod())
}

func (c *claims) countUsers() {
	pods := c.in.Pods
	objects := intake.Keyed(c.in.Objects, func(o *corev1.PersistentVolumeClaim) string { return intake.Key(o.Namespace, o.Name) })
	// A pod that stands for many replicas counts twice for a claim that they will all mount, and a
	// mover or a namesake not at all, since it is among the running too.
	count := func(p workload.Pod, users int) {
		if !c.mounts[p.Shape.Index] {
			return
		}
		mount := func(key string, promised *corev1.PersistentVolumeClaimSpec, users int) {
			if c.byKey[key] == nil {
				c.byKey[key] = c.volumes.newClaim(key, objects[key], promised)
				c.list = append(c.list, c.byKey[key])
			}
			use, by := c.byKey[key], mounter{p.Pod, p.Again}
			if promised != nil {
				users = min(users, 1)
			}
			c.byPod[by], use.users = append(c.byPod[by], use), use.users+users
		}
		for _, name := range p.Claims {
			mount(p.Namespace+"/"+name, pods.Promised[p.Namespace+"/"+name], users)
		}
		for _, v := range p.Shape.Rules.Volumes {
			if key := p.Key() + "-" + v.Name; v.Ephemeral != nil {
				if p.Again {
					key += " (made again)" // the old claim is deleted with the old pod
				}
				mount(key, &v.Ephemeral.VolumeClaimTemplate.Spec, 1)
			}
		}
	}
	for i := range pods.Candidates {
		cand := &pods.Candidates[i]
		users := [...]int{workload.Pending: 1, workload.Mover: 0, workload.Spare: 2, workload.Replacement: 2}[cand.Role]
		if cand.Role == workload.Replacement && cand.Again {
			users = 0
		}
		count(cand.Pod, users)
	}
	for _, d := range pods.Daemons {
		count(d.Pod, 2)
	}
	for _, running := range pods.Running {
		for i := range running {
			count(running[i].Pod, 1)
		}
	}
}

func (c *claims) judge(use *claim) {
	use.wanted = true
	switch object := use.object; {
	case object == nil:
		use.refusal = "is not in the input"
		c.in.Warn(intake.WarnMissingObject, "PersistentVolumeClaim %s is not in the input, so its pods cannot be placed", use.key)
	case object.DeletionTimestamp != nil:
		use.refusal = "is being deleted"
	case object.Status.Phase == corev1.ClaimLost:
		use.refusal = "has lost its volume"
	case use.volume != nil:
	case object.Spec.VolumeName != "":
		use.refusal = "is bound to the volume " + object.Spec.VolumeName + ", which is not in the input"
		c.in.Warn(intake.WarnMissingObject, "PersistentVolume %s is not in the input, so its pods cannot be placed", object.Spec.VolumeName)
	case use.class != nil && value.Of(use.class.VolumeBindingMode) == storagev1.VolumeBindingWaitForFirstConsumer:
		c.judgeWaiting(use)
	case use.future:
		namespace, _, _ := strings.Cut(use.key, "/")
		c.in.Warn(intake.WarnVolumeZone, "claims yet to be made in namespace %s have no StorageClass that waits for its first consumer, "+
			"so their volumes may come up in another zone than planned", namespace)
	default:
		use.refusal = "is unbound, and has no StorageClass that waits for its first consumer"
	}
}

func (c *claims) judgeWaiting(use *claim) {
	use.waits, use.node, use.provision = true, use.object.Annotations["volume.kubernetes.io/selected-node"], provisionTerms(use.class)
	switch choices := c.volumes.choicesFor(use); {
	case len(choices) > 0 && use.users == 1:
		use.choices = choices
	case len(choices) > 0 && use.provision == nil:
		// One volume must serve all its users, so it is settled here, and no other claim may take it.
		use.given = choices[0]
		c.volumes.give(use.given)
	case use.provision == nil:
		use.refusal = "can get no volume: StorageClass " + use.class.Name + " makes none, and no unclaimed one suits it"
	}
}

func (use *claim) allows(mode corev1.PersistentVolumeAccessMode) bool {
	return use.object != nil && slices.Contains(use.object.Spec.AccessModes, mode)
}

func (use *claim) needText() string { return "needs a volume of StorageClass " + use.class.Name }
