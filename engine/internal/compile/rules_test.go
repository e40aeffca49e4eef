package compile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A subject is one scenario's problem, with the rules that it was compiled by.
type subject struct {
	name   string
	rules  *constraint.Rules
	random *rand.Rand
}

// subjects compiles every scenario, so that a new rule is held to these tests once it has one.
func subjects(t *testing.T) []subject {
	paths, _ := filepath.Glob("../../../test/scenario/testdata/*.txtar")
	var all []subject
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		store := intake.NewStore(1000, false)
		adder := store.Intake(intake.Base)
		sink := manifest.Sink{Object: func(o manifest.Object) { adder.Add(o, nil) }, Fault: store.Fault, Warning: func(manifest.Warning) {}}
		for _, file := range archive.Files {
			if file.Name == "input.yaml" {
				manifest.NewDecoder(manifest.Limits{}.WithDefaults(), false).Text(t.Context(), manifest.Hint{}, bytes.NewReader(file.Data), sink)
			}
		}
		adder.Close()
		objects, err := store.Inventory(intake.Overlay)
		if err != nil {
			continue
		}
		result, err := Compile(objects, Options{Pods: workload.Options{Moving: true}})
		if err == nil && len(result.Rules.Classes) > 0 && len(result.Rules.Sites) > 0 {
			all = append(all, subject{filepath.Base(path), result.Rules, rand.New(rand.NewPCG(1, 1))})
		}
	}
	if len(all) < 200 {
		t.Fatalf("only %d scenarios compile", len(all))
	}
	return all
}

// disturb makes so many random changes.
func (u subject) disturb(s *constraint.State, changes int) {
	for range changes {
		c, site := s.Classes[u.random.IntN(len(s.Classes))], u.random.IntN(len(s.Sites))
		move := u.random.IntN(12)
		if move < 2 && !s.IsNode(site) && !s.Launchable(site).Refused() {
			s.Launch(site)
		}
		if len(s.Hosts) == 0 {
			continue
		}
		switch h := s.Hosts[u.random.IntN(len(s.Hosts))]; {
		case !h.Open:
		case move == 2 && !s.IsNode(h.ID):
			s.Close(h)
		case move == 3 && len(h.Seats) > 0:
			s.Remove(h, h.Seats[0].Class, h.Seats[0].Variant, 1)
		case move == 4 && s.IsNode(h.ID) && len(s.Nodes[h.ID].Occupants) > 0:
			s.Evict(h, 0, h.Evicted == nil || !h.Evicted[0])
		case move == 5 && s.IsNode(h.ID) && !slices.Contains(h.Evicted, true):
			s.Disrupt(h, false)
			s.Drain(h)
		case move == 6 && s.IsNode(h.ID) && !slices.Contains(h.Evicted, true):
			s.Fail(h)
		case s.Admits(c, s.Loosest(c.Profile), h):
			s.Add(h, c, s.Loosest(c.Profile), 1)
		}
	}
}

// verdicts spells out all that can be seen of a state.
func verdicts(s *constraint.State) string {
	text := fmt.Append(nil, s.Score(), s.Left)
	for id := range s.Supplies {
		text = fmt.Append(text, s.SupplyLeft(id), " ")
	}
	for id := range s.Budgets {
		text = fmt.Append(text, s.Allowed(id), " ")
	}
	for _, h := range s.Hosts {
		for i := 0; h.Open && i < len(s.Classes); i++ {
			r := s.Check(s.Classes[i], s.Variant(s.Classes[i].Profile, 0), h)
			text = fmt.Append(text, h.Site, h.Free, len(h.Seats), r.Reason, r.Got, r.Limit)
		}
	}
	return string(text)
}

func TestRollbackAndCloneAreExact(t *testing.T) {
	runs, changed := 0, 0
	for _, u := range subjects(t) {
		for range 5 {
			s := constraint.NewState(u.rules)
			u.disturb(s, u.random.IntN(30))
			mark, before := s.Mark(), verdicts(s)
			if got := verdicts(s.Clone()); got != before {
				t.Fatalf("%s: the clone gives\n%s\nand the state\n%s", u.name, got, before)
			}
			u.disturb(s, 30)
			runs++
			if verdicts(s) != before {
				changed++
			}
			s.Rollback(mark)
			if got := verdicts(s); got != before {
				t.Fatalf("%s: after the rollback\n%s\nbefore\n%s", u.name, got, before)
			}
		}
	}
	if 2*changed < runs {
		t.Errorf("only %d runs of %d changed anything", changed, runs)
	}
}

func TestChecksChangeAndAllocateNothing(t *testing.T) {
	for _, u := range subjects(t) {
		s := constraint.NewState(u.rules)
		u.disturb(s, 30)
		before := verdicts(s)
		allocations := testing.AllocsPerRun(1, func() {
			for _, h := range s.Hosts {
				for _, c := range s.Classes {
					s.Check(c, s.Variant(c.Profile, 0), h)
				}
			}
		})
		if allocations > 0 || verdicts(s) != before {
			t.Errorf("%s: checks allocate %v times, or change the state", u.name, allocations)
		}
	}
}

// onFresh gives the verdict on a pod for a new machine of an offer.
func onFresh(s *constraint.State, c *model.Class, site int) constraint.Refusal {
	defer s.Rollback(s.Mark())
	return s.Check(c, s.Loosest(c.Profile), s.Launch(site))
}

func TestTwinsRefuseAlike(t *testing.T) {
	compared := 0
	for _, u := range subjects(t) {
		s := constraint.NewState(u.rules)
		u.disturb(s, 15)
		for _, c := range s.Classes {
			refused := map[int]int{} // a site of each twin that says so
			for _, site := range slices.Concat(s.Shortlist, s.Shortlist) {
				r, twin := onFresh(s, c, site), s.Sites[site].Twin
				if other, known := refused[twin]; known && !r.Refused() {
					t.Errorf("%s: %s takes a pod that its twin %s refuses", u.name, s.Sites[site].Describe(), s.Sites[other].Describe())
				} else if r.SameOnTwins() {
					refused[twin], compared = site, compared+1
				}
			}
		}
	}
	if compared == 0 {
		t.Error("no twin refused")
	}
}

func TestCapsHoldAndRefusalsHaveWords(t *testing.T) {
	capped, worded := 0, 0
	for _, u := range subjects(t) {
		s := constraint.NewState(u.rules)
		u.disturb(s, 15)
		for _, h := range s.Hosts {
			for _, c := range s.Classes {
				v, mark, pods := s.Loosest(c.Profile), s.Mark(), 0
				for ; pods < 20 && s.Admits(c, v, h); pods++ {
					s.Add(h, c, v, 1)
				}
				if v.PerHost > 0 {
					capped++
					if pods > v.PerHost {
						t.Errorf("%s: a host takes %d pods, and their cap is %d", u.name, pods, v.PerHost)
					}
				}
				if r := s.Check(c, v, h); r.Scope&(constraint.ScopeTwinNeeds|constraint.ScopeSiteNeeds|constraint.ScopeMachine) != 0 {
					worded++
					if text := s.Word(c, h.Site, r); text == "" || text == constraint.Wordless {
						t.Errorf("%s: rule %d does not say why it refuses", u.name, r.Rule)
					}
				}
				s.Rollback(mark)
			}
		}
	}
	if capped == 0 || worded == 0 {
		t.Errorf("%d caps and %d refusals were tried", capped, worded)
	}
}
