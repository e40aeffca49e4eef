// Package lots holds pods in the form in which they are packed: lots, which have only the rules of
// one host left to mind, and the backlog that arranges them.
package lots

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/work"
)

// A Lot is like pods that may go on any of some sites, with no rule left to mind but those of one host.
type Lot struct {
	Class   *model.Class
	Variant *constraint.Variant
	Sites   model.Set
	Left    int
	// Parts makes it a bundle: one item, of pods that go together. Its class then has only a size.
	Parts []constraint.Seat
	// Members makes it stand for other lots; see Merge.
	Members []*Lot

	// These hold while it is in a backlog.
	Size   float64
	Group  *SiteGroup
	Cap    *CapGroup // nil if any number may share a host
	Barred int       // the fill in which the host last refused it
}

// A Take is some pods of a lot.
type Take struct {
	Lot  *Lot
	Pods int
}

// Of returns pods, counted by class, as lots under their hard rules alone.
func Of(s *constraint.State, pods []int) []*Lot {
	var lots []*Lot
	for _, c := range s.Classes {
		if pods[c.ID] > 0 {
			lots = append(lots, &Lot{Class: c, Variant: s.Loosest(c.Profile), Sites: c.Sites, Left: pods[c.ID]})
		}
	}
	return lots
}

// Unpack clears nodes, closes machines, and returns their pods as lots, each bound for the wide
// domains that it was in. Pods that must share a host are bundled into one item.
func Unpack(p *work.Planner, hosts []*constraint.Host) []*Lot {
	type lotKey struct {
		class   *model.Class
		variant *constraint.Variant
		sites   model.SetID
	}
	var lots []*Lot
	s, byKey := p.State, map[lotKey]*Lot{}
	for _, h := range hosts {
		var bundles []*Lot
		for _, seat := range h.Seats {
			sites := p.Index.CellAround(seat.Variant, h.Site)
			if p.Index.HasHostAffinity(seat.Class.Profile) {
				bundles = bundle(p, bundles, seat, sites)
				continue
			}
			key := lotKey{seat.Class, seat.Variant, sites.ID()}
			if byKey[key] == nil {
				byKey[key] = &Lot{Class: seat.Class, Variant: seat.Variant, Sites: sites}
				lots = append(lots, byKey[key])
			}
			byKey[key].Left += seat.Pods
		}
		lots = append(lots, bundles...)
		if s.IsNode(h.ID) {
			s.Clear(h)
		} else {
			s.Close(h)
		}
	}
	return lots
}

// bundle adds a seat to the bundle that it is tied to, or to a new one.
func bundle(p *work.Planner, bundles []*Lot, seat constraint.Seat, sites model.Set) []*Lot {
	at := slices.IndexFunc(bundles, func(b *Lot) bool { return b.Parts[0].Variant.Tied(seat.Variant) })
	if at < 0 {
		class := &model.Class{ID: model.None, Request: make(model.Vector, len(p.State.Resources))}
		at, bundles = len(bundles), append(bundles, &Lot{Class: class, Variant: &constraint.Variant{}, Sites: sites, Left: 1})
	}
	b := bundles[at]
	b.Parts, b.Sites = append(b.Parts, seat), p.Index.Both(b.Sites, sites)
	b.Class.Request.Add(seat.Class.Request, seat.Pods)
	return bundles
}
