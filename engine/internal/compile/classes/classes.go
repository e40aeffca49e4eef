// Package classes has the rules draft a profile for each kind of pod, and gathers the pods that no rule
// can tell apart into classes.
package classes

import (
	"cmp"
	"math"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Formed holds the classes of a problem, and finds those of running pods.
type Formed struct {
	Index *sites.Index
	Rules []Rule
	Of    []*model.Class // by candidate
	// DaemonSites holds, for each of Pods.Daemons, where its pod is still due.
	DaemonSites []model.Set

	pods     *workload.Pods
	sizers   []*Rule
	requests []model.Vector   // by size
	running  []*model.Profile // by shape
	classes  map[runningKey]*model.Class
	scratch  struct {
		Draft   Draft
		Profile model.Profile
	}
	telling []model.Set // where each DaemonSet runs whose pods matter to others
}

// Form completes the index's problem with its profiles and classes, and puts the running pods on their sites.
func Form(pods *workload.Pods, x *sites.Index, rules []Rule) *Formed {
	f := &Formed{
		Index: x, Rules: rules, pods: pods, requests: make([]model.Vector, len(pods.Sizes)),
		running: make([]*model.Profile, len(pods.Shapes)), classes: map[runningKey]*model.Class{},
	}
	for place := range rules {
		if rules[place].Prepare != nil {
			rules[place].Prepare(x, place)
		}
		if rules[place].Request != nil {
			f.sizers = append(f.sizers, &rules[place])
		}
	}
	f.deductRoom()
	drafts, ofCandidate := f.draftCandidates()
	f.assignLevels(drafts)
	f.merge(drafts)
	f.formClasses(ofCandidate)
	f.settleResidents()
	return f
}

// Checks returns the parts of the rules that the search needs.
func (f *Formed) Checks() []constraint.Rule {
	checks := make([]constraint.Rule, len(f.Rules))
	for i := range f.Rules {
		checks[i] = f.Rules[i].Rule
	}
	return checks
}

func (f *Formed) draftCandidates() (drafts, ofCandidate []*Draft) {
	shared := make(map[Subject]*Draft, min(len(f.pods.Candidates), len(f.pods.Shapes)))
	ofCandidate = make([]*Draft, len(f.pods.Candidates))
	var d *Draft
	for i := range f.pods.Candidates {
		cand := &f.pods.Candidates[i]
		subject := Subject{Shape: cand.Shape, BestEffort: cand.Size.BestEffort, Standing: cand.Standing}
		if d == nil || d.unique || d.Subject != subject {
			d = shared[subject]
		}
		if d == nil {
			d = f.ask(subject, cand.Pod)
			drafts = append(drafts, d)
			if !d.unique {
				shared[subject] = d
			}
		}
		ofCandidate[i] = d
	}
	return drafts, ofCandidate
}

func (f *Formed) ask(subject Subject, pod workload.Pod) *Draft {
	p := &model.Profile{Gang: model.None, Priority: subject.Shape.Priority, Preempts: subject.Shape.Preempts}
	d := &Draft{Profile: p, Subject: subject, pod: pod}
	for place := range f.Rules {
		if ask := f.Rules[place].Ask; ask != nil {
			d.rule = place
			ask(f.Index, d)
		}
	}
	p.Sites = f.Index.Passing(p.Screens)
	slices.SortStableFunc(p.Preferences, func(a, b model.Preference) int { return cmp.Compare(b.Weight, a.Weight) })
	p.Preferences = p.Preferences[:min(len(p.Preferences), model.MaxPreferences)]
	return d
}

func (f *Formed) bring(d *Draft) {
	for place := range f.Rules {
		if bring := f.Rules[place].Bring; bring != nil {
			bring(f.Index, d)
		}
	}
	slices.Sort(d.Counts)
	d.Counts = slices.Compact(d.Counts)
}

// assignLevels serves pods by priority, those that hold a nomination before their equals, and spares last.
func (f *Formed) assignLevels(drafts []*Draft) {
	rank := func(d *Draft) int64 {
		switch {
		case d.Role == workload.Spare:
			return math.MaxInt64
		case d.Reserved != "":
			return -2*int64(d.Priority) - 1
		}
		return -2 * int64(d.Priority)
	}
	var ranks []int64
	for _, d := range drafts {
		ranks = append(ranks, rank(d))
	}
	slices.Sort(ranks)
	ranks = slices.Compact(ranks)
	for _, d := range drafts {
		d.Level, _ = slices.BinarySearch(ranks, rank(d))
	}
	f.Index.Problem.Levels = len(ranks)
}

// merge completes the drafts, and gives those that no rule can tell apart one profile.
func (f *Formed) merge(drafts []*Draft) {
	p, spelling := f.Index.Problem, profilePrint{ids: map[any]int64{}}
	profiles := make(map[string]*model.Profile, len(drafts))
	for _, d := range drafts {
		f.bring(d)
		key := spelling.of(d.Profile)
		if same := profiles[string(key)]; same != nil {
			d.Profile = same
			continue
		}
		d.Index, p.Profiles = len(p.Profiles), append(p.Profiles, d.Profile)
		profiles[string(key)] = d.Profile
	}
}

func (f *Formed) formClasses(drafts []*Draft) {
	p := f.Index.Problem
	var spelling fingerprint.Print
	var class *model.Class
	classes := make(map[string]*model.Class, len(f.pods.Sizes))
	f.Of = make([]*model.Class, len(drafts))
	for i, d := range drafts {
		cand := &f.pods.Candidates[i]
		if request := f.request(cand.Pod); class == nil || class.Profile != d.Profile || !slices.Equal(class.Request, request) {
			spelling.Reset()
			spelling.Number(int64(d.Index))
			for _, amount := range request {
				spelling.Number(amount)
			}
			class = classes[string(spelling.Bytes)]
			if class == nil {
				class = &model.Class{Profile: d.Profile, ID: len(p.Classes), Request: request}
				classes[string(spelling.Bytes)], p.Classes = class, append(p.Classes, class)
			}
		}
		f.Of[i] = class
		if cand.Role == workload.Pending {
			class.Pods++
		}
	}
}

// request returns a pod's size with what the rules add to it. Like pods share it if they add nothing.
func (f *Formed) request(p workload.Pod) model.Vector {
	request := f.requests[p.Size.Index]
	if request == nil {
		request = f.Index.Vector(p.Size.List)
		request[model.Pods], f.requests[p.Size.Index] = 1, request
	}
	for _, rule := range f.sizers {
		if more := rule.Request(p); len(more) > 0 {
			request = slices.Clone(request)
			for _, draw := range more {
				request[draw.On] += draw.Amount
			}
		}
	}
	return request
}
