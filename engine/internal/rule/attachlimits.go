package rule

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// attachments counts volumes against their drivers' limits. Each driver is a resource. A volume with
// one user is part of that pod's request, and one with several is a token.
type attachments struct {
	claims  *claims
	byHost  []map[string]int32 // the limits of each
	byClaim map[*claim]*attachment
	drivers []string // those that have a limit somewhere, and that a pod to be placed uses
	first   int      // the resource of the first of them
}

// An attachment is one volume as a CSI driver counts it.
type attachment struct {
	driver string
	users  int
	token  *model.Token
}

func attachLimits(c *claims) classes.Rule {
	a := &attachments{claims: c, byClaim: map[*claim]*attachment{}}
	if len(c.list) > 0 {
		a.readVolumes(a.readLimits(c.in))
	}
	if len(a.drivers) == 0 {
		return classes.Rule{}
	}
	rule := classes.Rule{Prepare: a.prepare, Request: a.request, Ask: a.hold, Bring: a.hold}
	for _, driver := range a.drivers {
		rule.Resources = append(rule.Resources, model.AttachmentPrefix+driver)
	}
	return rule
}

// readLimits returns the drivers that have a limit on some machine.
func (a *attachments) readLimits(in *Input) map[string]int32 {
	limited, nodes := map[string]int32{}, intake.Keyed(in.Objects, (*storagev1.CSINode).GetName)
	for _, h := range in.Cluster.Hosts {
		limits := map[string]int32{}
		maps.Copy(limits, value.Of(h.Promised).VolumeLimits)
		for _, driver := range value.Of(nodes[h.Name]).Spec.Drivers {
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				limits[driver.Name] = *driver.Allocatable.Count
			}
		}
		a.byHost = append(a.byHost, limits)
		maps.Copy(limited, limits)
	}
	for _, t := range in.Catalogue.Types {
		maps.Copy(limited, t.VolumeLimits)
	}
	return limited
}

func (a *attachments) readVolumes(limited map[string]int32) {
	byHandle := map[[2]string]*attachment{}
	for _, use := range a.claims.list {
		var driver, handle string
		if use.volume != nil {
			driver, handle = driverOf(use.volume)
		} else if use.object != nil && use.class != nil {
			driver, handle = cmp.Or(csiSuccessors[use.class.Provisioner], use.class.Provisioner), "claim "+use.key
		}
		if _, counted := limited[driver]; !counted {
			continue
		}
		key := [2]string{driver, handle}
		byHandle[key] = cmp.Or(byHandle[key], &attachment{driver: driver})
		a.byClaim[use] = byHandle[key]
		a.byClaim[use].users += use.users
		if use.wanted && !slices.Contains(a.drivers, driver) {
			a.drivers = append(a.drivers, driver)
		}
	}
	slices.Sort(a.drivers)
	maps.DeleteFunc(a.byClaim, func(_ *claim, volume *attachment) bool { return !slices.Contains(a.drivers, volume.driver) })
}

// csiSuccessors names the drivers that have taken over from in-tree provisioners.
var csiSuccessors = map[string]string{
	"kubernetes.io/aws-ebs": "ebs.csi.aws.com", "kubernetes.io/gce-pd": "pd.csi.storage.gke.io",
	"kubernetes.io/azure-disk": "disk.csi.azure.com",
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

func (a *attachments) prepare(x *sites.Index, _ int) {
	a.first = slices.Index(x.Problem.Resources, model.AttachmentPrefix+a.drivers[0])
	for site := range x.Problem.Sites {
		var limits map[string]int32
		if x.Problem.IsNode(site) {
			limits = a.byHost[site]
		} else {
			limits = x.Offer(site).Type.VolumeLimits
		}
		room := x.Allocatable(site)[a.first:]
		for i, driver := range a.drivers {
			room[i] = model.Unlimited
			if limit, ok := limits[driver]; ok {
				room[i] = int64(limit)
			}
		}
	}
}

func (a *attachments) resourceOf(volume *attachment) int {
	return a.first + slices.Index(a.drivers, volume.driver)
}

func (a *attachments) request(p workload.Pod) (draws []model.Draw) {
	for _, use := range a.claims.of(p) {
		if volume := a.byClaim[use]; volume != nil && volume.users == 1 {
			draws = append(draws, model.Draw{On: a.resourceOf(volume), Amount: 1})
		}
	}
	return draws
}

func (a *attachments) hold(x *sites.Index, d *classes.Draft) {
	for _, use := range a.claims.mountedBy(d) {
		if volume := a.byClaim[use]; volume != nil && volume.users > 1 {
			if volume.token == nil {
				volume.token = new(x.NewToken(model.TokenUse{Resource: a.resourceOf(volume)}))
			}
			d.Hold(*volume.token)
		}
	}
}
