package sites

import (
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A column is every site's value for one key.
type column struct {
	*model.Label
	index map[string]int32
	sites func() [][]int32 // by value plus one
}

// A label is a column with what one compilation has made of it.
type label struct {
	*column
	having model.Set
	needed [model.Store + 1]*model.Screen // by the reason that needs the label
}

func (x *Index) label(key string) *label {
	if x.labels[key] == nil {
		x.labels[key] = &label{column: x.column(key)}
	}
	return x.labels[key]
}

// mostColumns bounds those that a layout keeps, since any call may name further keys.
const mostColumns = 64

func (x *layout) column(key string) *column {
	x.mu.Lock()
	defer x.mu.Unlock()
	if known := x.columns[key]; known != nil {
		return known
	}
	col := &column{index: map[string]int32{}, Label: &model.Label{
		Key: key, Of: make([]int32, 0, len(x.blank.Sites)), PerHost: key == corev1.LabelHostname || key == match.NameField,
		Advice: x.offered.Advice(key),
	}}
	col.sites = sync.OnceValue(func() [][]int32 {
		sites := make([][]int32, len(col.Values)+1)
		for site, value := range col.Of {
			sites[value+1] = append(sites[value+1], int32(site))
		}
		return sites
	})
	last := int32(model.None)
	add := func(value string, present bool) {
		if !present {
			col.Of = append(col.Of, model.None)
			return
		}
		if last == model.None || col.Values[last] != value {
			var known bool
			last, known = col.index[value]
			if !known {
				last = int32(len(col.Values))
				col.index[value], col.Values = last, append(col.Values, value)
			}
		}
		col.Of = append(col.Of, last)
	}
	for _, h := range x.Hosts {
		switch key {
		case match.NameField:
			add(h.Name, true)
		case match.Everywhere:
			add("", true)
		default:
			add(h.Label(key))
		}
	}
	for i, today := 0, match.Modern(key); i < len(x.Offers); i++ {
		add(x.Offers[i].Label(today))
	}
	if len(x.columns) < mostColumns {
		x.columns[key] = col
	}
	return col
}

// Matching returns the sites that meet a requirement.
func (x *Index) Matching(r match.Requirement) model.Set {
	key := r.Key + " " + r.String()
	if known, ok := x.matched[key]; ok {
		return known
	}
	col, set := x.label(r.Key), model.NewSet(len(x.Problem.Sites))
	sites := col.sites()
	include := func(value int32) {
		for _, site := range sites[value+1] {
			set.Add(int(site))
		}
	}
	if r.Allows("", false) {
		include(model.None)
	}
	if r.Operator == match.In {
		for _, value := range r.Values {
			if id, ok := col.index[value]; ok {
				include(id)
			}
		}
	} else {
		for id, value := range col.Values {
			if r.Allows(value, true) {
				include(int32(id))
			}
		}
	}
	x.matched[key] = x.Intern(set)
	return x.matched[key]
}

// Having returns the sites that have a label.
func (x *Index) Having(key string) model.Set {
	col := x.label(key)
	if col.having == nil {
		col.having = x.Matching(match.Requirement{Key: key, Operator: match.Exists})
	}
	return col.having
}

// MatchingAll returns the sites that meet every requirement.
func (x *Index) MatchingAll(requirements []match.Requirement) model.Set {
	set := x.All
	for _, r := range requirements {
		set = set.And(x.Matching(r))
	}
	return x.Intern(set)
}

// MatchingAny returns the sites that meet one of the terms.
func (x *Index) MatchingAny(terms [][]match.Requirement) model.Set {
	set := x.None
	for _, term := range terms {
		set = set.Or(x.MatchingAll(term))
	}
	return x.Intern(set)
}

// Both returns the intersection, as one object for equal sets.
func (x *Index) Both(a, b model.Set) model.Set { return x.Intern(a.And(b)) }

// Label returns every site's value for a key.
func (x *Index) Label(key string) *model.Label { return x.label(key).Label }
