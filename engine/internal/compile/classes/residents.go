package classes

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// runningProfile says what a pod that is never placed means to others.
func (f *Formed) runningProfile(p workload.Pod) (profile *model.Profile, shared bool) {
	if known := f.running[p.Shape.Index]; known != nil {
		return known, true
	}
	d := &f.scratch.Draft
	f.scratch.Profile = *inert
	*d = Draft{Profile: &f.scratch.Profile, Subject: Subject{Shape: p.Shape, Running: true}, pod: p}
	f.bring(d)
	if profile = inert; matters(d.Profile) {
		profile = new(*d.Profile)
	}
	if !d.unique {
		f.running[p.Shape.Index] = profile
	}
	return profile, !d.unique
}

// inert is the profile of most running pods.
var inert = &model.Profile{Index: model.None, Gang: model.None}

type runningKey struct {
	profile *model.Profile
	size    *workload.Size
}

// RunningClass describes a pod that is never placed.
func (f *Formed) RunningClass(p workload.Pod) *model.Class {
	profile, shared := f.runningProfile(p)
	key, request := runningKey{profile, p.Size}, f.request(p)
	class := f.classes[key]
	if class == nil || !slices.Equal(class.Request, request) {
		class = &model.Class{Profile: profile, ID: model.None, Request: request}
		if shared {
			f.classes[key] = class
		}
	}
	return class
}

func matters(p *model.Profile) bool { return len(p.Counts)+len(p.Holds) > 0 }

// telltale returns the shapes whose running pods may matter.
func (f *Formed) telltale() (shapes []*workload.Shape) {
	for i := range f.Rules {
		switch rule := &f.Rules[i]; {
		case rule.Bring == nil:
		case rule.Among == nil:
			return f.pods.Shapes
		default:
			shapes = append(shapes, rule.Among()...)
		}
	}
	slices.SortFunc(shapes, func(a, b *workload.Shape) int { return a.Index - b.Index })
	return slices.Compact(shapes)
}

// settleResidents lists on each site the pods that matter for more than their size.
func (f *Formed) settleResidents() {
	sites := f.Index.Problem.Sites
	for i, d := range f.pods.Daemons {
		if profile, _ := f.runningProfile(d.Pod); matters(profile) {
			f.telling = append(f.telling, f.DaemonSites[i])
			for site := range f.DaemonSites[i].All() {
				sites[site].Residents = append(sites[site].Residents, profile)
			}
		}
	}
	for site, awaited := range f.pods.Awaited {
		for _, p := range awaited {
			profile, _ := f.runningProfile(p)
			sticky := slices.DeleteFunc(slices.Clone(profile.Counts), func(id int) bool { return !f.Index.Problem.Tallies[id].Sticky })
			sites[site].Residents = append(sites[site].Residents, &model.Profile{Index: model.None, Gang: model.None, Counts: sticky})
		}
	}
	for _, shape := range f.telltale() {
		for site, i := range f.pods.RunningOf(shape) {
			profile, shared := f.runningProfile(f.pods.Running[site][i].Pod)
			if matters(profile) {
				sites[site].Residents = append(sites[site].Residents, profile)
			} else if shared {
				break
			}
		}
	}
}
