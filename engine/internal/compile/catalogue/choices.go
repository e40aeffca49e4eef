package catalogue

import (
	"maps"
	"slices"
	"strconv"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/value"
	"github.com/stowage-project/stowage/internal/labelkey"
)

// mostChoices bounds the sets of values that one provisioner's own keys are tried with.
const mostChoices = match.MostValues

// Choices holds, by provisioner, the sets of values that its own keys are tried with.
type Choices [][]map[string]string

// Choices depend on what is asked.
func (c *Catalogue) Choices(asked match.Asked) Choices {
	all := make(Choices, len(c.setups))
	for i, s := range c.setups {
		if s.launches() && s.pool.Group == nil {
			all[i] = c.choices(s, asked)
		}
	}
	return all
}

// choices returns the ways to fill in the keys that a provisioner requires and nothing else settles.
// A key that no pod cares about gets one value.
func (c *Catalogue) choices(s *setup, asked match.Asked) []map[string]string {
	choices, done := []map[string]string{nil}, map[string]bool{}
	for _, r := range s.requirements {
		if done[r.Key] || !c.isChosen(s, r.Key) {
			continue
		}
		done[r.Key] = true
		values, optional, matters := valuesFor(r.Key, s.requirements, asked)
		var more []map[string]string
		if optional {
			more = slices.Clone(choices)
		}
		for _, option := range values {
			if len(more) > 0 && (!matters || len(more)+len(choices) > mostChoices) {
				break
			}
			for _, chosen := range choices {
				more = append(more, value.Overlaid(chosen, map[string]string{r.Key: option}))
			}
		}
		choices = more
	}
	return choices
}

func (c *Catalogue) isChosen(s *setup, key string) bool {
	_, stated := s.stated[key]
	_, imposed := s.imposed[key]
	return key == s.option || labelkey.OwnerOf(key) == labelkey.User && !stated && !imposed && !c.carries(key)
}

// valuesFor returns the values worth giving a key, whether it may be left out, and whether
// anything reads it.
func valuesFor(key string, requirements []match.Requirement, asked match.Asked) (values []string, optional, matters bool) {
	own := slices.DeleteFunc(slices.Clone(requirements), func(r match.Requirement) bool { return r.Key != key })
	var named []string
	for _, other := range slices.Sorted(maps.Keys(asked)) {
		if match.Modern(other) == key {
			named, matters = append(named, asked[other]...), true
		}
	}
	slices.Sort(named)
	for _, r := range own {
		values = append(values, r.Values...)
	}
	values = slices.Concat(values, named, []string{"0"})
	for _, text := range slices.Clip(values) { // the neighbours of a bound
		if n, err := strconv.Atoi(text); err == nil && text != "0" {
			values = append(values, strconv.Itoa(n+1), strconv.Itoa(max(n-1, 0)))
		}
	}
	values = append(values, "1")
	seen := map[string]bool{}
	values = slices.DeleteFunc(values, func(value string) bool {
		known := seen[value]
		seen[value] = true
		return known || !match.AllAllow(own, map[string]string{key: value})
	})
	return values, match.AllAllow(own, nil), matters
}
