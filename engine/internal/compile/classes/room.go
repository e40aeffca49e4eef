package classes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// deductRoom takes running pods, and DaemonSet pods that are due, out of each site's room.
func (f *Formed) deductRoom() {
	x, p := f.Index, f.Index.Problem
	requests := make([]model.Vector, len(f.pods.Daemons))
	for i, d := range f.pods.Daemons {
		f.DaemonSites, requests[i] = append(f.DaemonSites, f.dueSites(d)), f.request(d.Pod)
	}
	width, uncounted := len(p.Resources), f.uncountedResources()
	loads := make([][]int64, width)
	for r, name := range p.Resources {
		loads[r] = f.pods.Loads(name)
	}
	rooms := make(model.Vector, len(p.Sites)*width)
	for site := range p.Sites {
		room := rooms[site*width : (site+1)*width : (site+1)*width]
		copy(room, p.Sites[site].Allocatable)
		p.Sites[site].Room = room
		if p.IsNode(site) {
			for r := range room {
				room[r] = max(-model.Huge, room[r]-loads[r][site])
			}
			for _, rule := range f.sizers {
				for _, running := range f.pods.Running[site] {
					for _, draw := range rule.Request(running.Pod) {
						room[draw.On] = max(-model.Huge, room[draw.On]-draw.Amount)
					}
				}
			}
		}
		for i, due := range f.DaemonSites {
			if due.Has(site) {
				room.AddCapped(requests[i], -1)
			}
		}
		if !p.IsNode(site) && (slices.Min(room) < 0 || !f.holdsDaemons(site, uncounted)) {
			clear(room) // a machine that cannot run its DaemonSets is never launched
			f.warnOfLack(site, x.Offer(site))
		}
	}
}

func (f *Formed) dueSites(d *workload.Daemon) model.Set {
	due := f.Index.All
	for i := range f.Rules {
		if allowed := f.Rules[i].DaemonSites; allowed != nil {
			due = due.And(allowed(f.Index, d))
		}
	}
	served := model.NewSet(len(f.Index.Problem.Sites))
	for _, site := range d.Served {
		served.Add(site)
	}
	return due.Without(served)
}

// warnOfLack tells of a type that lacks a resource altogether, which is more often a gap in the catalogue than a fact.
func (f *Formed) warnOfLack(site int, o *catalogue.Offer) {
	for i, d := range f.pods.Daemons {
		for name, q := range d.Size.List {
			if has := o.Allocatable()[name]; f.DaemonSites[i].Has(site) && !q.IsZero() && has.IsZero() {
				f.Index.Warn(intake.WarnUnusableType, "instance type %s has no %s, which DaemonSet %s asks for, so it is never launched",
					o.Type.Name, name, d.Key())
			}
		}
	}
}

// uncountedResources lists what only DaemonSets ask for.
func (f *Formed) uncountedResources() []corev1.ResourceName {
	var names []corev1.ResourceName
	for _, d := range f.pods.Daemons {
		for name := range d.Size.List {
			if !slices.Contains(f.Index.Problem.Resources, string(name)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (f *Formed) holdsDaemons(site int, resources []corev1.ResourceName) bool {
	for _, name := range resources {
		left := model.Amount(name, f.Index.Offer(site).Allocatable()[name])
		for i, d := range f.pods.Daemons {
			if f.DaemonSites[i].Has(site) {
				left -= model.Amount(name, d.Size.List[name])
			}
			if left < 0 {
				return false
			}
		}
	}
	return true
}
