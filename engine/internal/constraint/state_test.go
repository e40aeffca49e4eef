package constraint

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stowage-project/stowage/engine/internal/model"
)

// testBook has two nodes and two offers in two zones, and classes that use every kind of state.
func testBook() *Book {
	all := model.SetOf(4, func(int) bool { return true })
	zone := &model.Label{Key: "zone", Values: []string{"a", "b"}, Of: []int32{0, 1, 0, 1}}
	host := &model.Label{Key: "host", Values: []string{"n0", "n1", "new"}, Of: []int32{0, 1, 2, 2}, PerHost: true}
	p := &model.Problem{
		Resources: []string{"pods", "cpu", "memory", "volumes"}, Levels: 1, Tiers: 1, PriceScale: 1,
		Pools: []model.Pool{{Limited: []string{"nodes"}, Limit: model.Vector{5}, Used: model.Vector{2}}}, Stocks: []int{2},
		Scopes: []model.Scope{{Label: zone, Sites: all}, {Label: host, Sites: all}}, Tallies: []model.Tally{{Scope: 0}, {Scope: 1}},
		Shortlist: []int{2, 3}, LocalVolumes: []model.Set{all},
	}
	for i, profile := range []*model.Profile{
		{},
		{Counts: []int{0}, Guards: []model.Guard{{Rule: model.Spread, Tally: 0, Self: true, Limit: 1}}},
		{Counts: []int{1}, Guards: []model.Guard{{Rule: model.AntiAffinity, Tally: 1, Self: true}}},
		{Ports: []model.Port{{Number: 80}}, Shared: []model.SharedVolume{{Resource: 3}}},
		{Claims: []model.LocalClaim{{Volumes: []int{0}, Provisioned: model.NewSet(4)}}},
	} {
		profile.Index, profile.Sites, profile.Gang = i, all, model.None
		p.Profiles, p.Classes = append(p.Profiles, profile), append(p.Classes, &model.Class{Profile: profile, ID: i, Request: model.Vector{1, 2, 1, 0}, Pods: 9})
	}
	for site := range 4 {
		p.Sites = append(p.Sites, model.Site{Room: model.Vector{4, 8, 8, 1}, Price: int64(site), Charge: model.Vector{1}, Stock: site%2 - 1, Twin: site % 2})
	}
	for site := range 2 {
		p.Sites[site].Residents = p.Classes[1+site : 2+site]
		p.Nodes = append(p.Nodes, model.Node{Occupants: []model.Occupant{{Class: p.Classes[1+site], Moves: p.Classes[1+site]}}})
	}
	return NewBook(p, false)
}

// verdicts spells out all that can be seen of a state.
func verdicts(s *State) string {
	text := fmt.Sprint(s.Score(), s.Left, s.Launchable(2), s.Launchable(3), s.Headroom(0))
	for _, h := range s.Hosts {
		for _, c := range s.Classes {
			if h.Open {
				r := s.Check(c, s.Variant(c.Profile, 0), h)
				text += fmt.Sprint(h.Site, h.Free, len(h.Seats), r.Rule, r.Got, r.Limit)
			}
		}
	}
	return text
}

func disturb(s *State, r *rand.Rand) {
	h, c, site := s.Hosts[r.IntN(len(s.Hosts))], s.Classes[r.IntN(len(s.Classes))], 2+r.IntN(2)
	switch move := r.IntN(12); {
	case move == 0 && !s.Launchable(site).Refused():
		s.Launch(site)
	case !h.Open:
	case move == 1 && !s.IsNode(h.ID):
		s.Close(h)
	case move == 2 && len(h.Seats) > 0:
		s.Remove(h, h.Seats[0].Class, h.Seats[0].Variant, 1)
	case move == 3 && s.IsNode(h.ID):
		s.Evict(h, 0, h.Evicted == nil || !h.Evicted[0])
	case move == 4 && s.IsNode(h.ID) && (h.Evicted == nil || !h.Evicted[0]):
		s.Drain(h)
	case s.Admits(c, s.Variant(c.Profile, 0), h):
		s.Add(h, c, s.Variant(c.Profile, 0), 1)
	}
}

func TestRollbackAndCloneAreExact(t *testing.T) {
	book, r := testBook(), rand.New(rand.NewPCG(1, 1))
	changed := 0
	for range 500 {
		s := NewState(book)
		for range r.IntN(30) {
			disturb(s, r)
		}
		mark, before := s.Mark(), verdicts(s)
		if got := verdicts(s.Clone()); got != before {
			t.Fatalf("the clone gives\n%s\nand the state\n%s", got, before)
		}
		for range 30 {
			disturb(s, r)
		}
		if verdicts(s) != before {
			changed++
		}
		if s.Rollback(mark); verdicts(s) != before {
			t.Fatalf("after the rollback\n%s\nbefore\n%s", verdicts(s), before)
		}
	}
	if changed < 400 {
		t.Errorf("only %d runs changed anything", changed)
	}
}

func TestSettleTakesOffWhatNoOrderAllows(t *testing.T) {
	s := NewState(testBook())
	spreading := s.Classes[1]
	v := s.Variant(spreading.Profile, 0)
	// Zone a has one running, so with one planned in b it may have only one more.
	s.Add(s.Hosts[0], spreading, v, 3)
	s.Add(s.Hosts[1], spreading, v, 1)
	if s.Valid(0) {
		t.Fatal("a skew of three is valid")
	}
	if s.Settle(0); !s.Valid(0) || s.Left[spreading.ID] != 7 {
		t.Errorf("%d pods are left, want 7", s.Left[spreading.ID])
	}
}

func BenchmarkCheck(b *testing.B) {
	s := NewState(testBook())
	c := s.Classes[1]
	v := s.Variant(c.Profile, 0)
	b.ReportAllocs()
	for b.Loop() {
		s.Check(c, v, s.Hosts[1])
	}
}

func BenchmarkAddAndUndo(b *testing.B) {
	s := NewState(testBook())
	c := s.Classes[1]
	v := s.Variant(c.Profile, 0)
	b.ReportAllocs()
	for b.Loop() {
		s.Add(s.Hosts[1], c, v, 1)
		s.Rollback(0)
	}
}
