package lots

import (
	"cmp"
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/fingerprint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
)

// Merge returns one lot for all those of one size and set of sites, which are its Members. A host may
// take as many of it as of its members together, so whatever holds them holds it. The lots whose caps
// call for the most hosts stay alone, since those caps would be lost among the others.
func Merge(all []*Lot, sitesOf func(*Lot) model.Set) []*Lot {
	hosts := func(l *Lot) int { return (l.Left - 1) / cmp.Or(l.Variant.PerHost, l.Left) }
	all = slices.DeleteFunc(slices.Clone(all), func(l *Lot) bool { return l.Left == 0 })
	slices.SortStableFunc(all, func(a, b *Lot) int { return hosts(b) - hosts(a) })
	type likeness struct {
		size  string
		sites model.SetID
	}
	var merged []*Lot
	var size fingerprint.Print
	byLikeness := map[likeness]*Lot{}
	for i, l := range all {
		size.Reset()
		for _, amount := range l.Class.Request {
			size.Number(amount)
		}
		key := likeness{string(size.Bytes), sitesOf(l).ID()}
		m, alone := byLikeness[key], i < tuning.LoneCappedLots && hosts(l) > 0
		if m == nil || alone {
			m = &Lot{Class: l.Class, Variant: &constraint.Variant{}, Sites: sitesOf(l)}
			if merged = append(merged, m); !alone {
				byLikeness[key] = m
			}
		}
		m.Members, m.Left = append(m.Members, l), m.Left+l.Left
		m.Variant.PerHost += min(l.Left, cmp.Or(l.Variant.PerHost, l.Left))
	}
	return merged
}
