package verify_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/stowage-project/stowage/engine"
)

// A file in testdata holds input.yaml and then answers to it, each named "verdict: what is special".
// The verdict is "valid", "note", or the one rule that the answer breaks.
type answer struct {
	engine.Plan
	Options       engine.ConsolidateOptions
	Consolidation *engine.Consolidation
}

func TestEachRuleCanFail(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	shown := map[string]bool{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		in := engine.NewInput(engine.InputOptions{Verifiable: true, Strict: true})
		in.AddText(t.Context(), engine.Source{Name: path}, bytes.NewReader(archive.Files[0].Data))
		for _, file := range archive.Files[1:] {
			want, _, _ := strings.Cut(file.Name, ":")
			shown[want] = true
			t.Run(filepath.Base(path)+"/"+file.Name, func(t *testing.T) {
				if v := judge(t, in, file.Data); verdict(v) != want {
					t.Errorf("got %s, want %s\nviolations: %v\nnotes: %q", verdict(v), want, v.Violations, v.Notes)
				}
			})
		}
	}
	source, err := os.ReadFile("verify.go")
	if err != nil {
		t.Fatal(err)
	}
	rules := regexp.MustCompile(`Rule = "(.+)"`).FindAllSubmatch(source, -1)
	if len(rules) == 0 {
		t.Fatal("verify.go declares no rule")
	}
	for _, rule := range rules {
		if !shown[string(rule[1])] {
			t.Errorf("no answer in testdata breaks the rule %s", rule[1])
		}
	}
}

func judge(t *testing.T, in *engine.Input, text []byte) *engine.Verification {
	var a answer
	if err := yaml.UnmarshalStrict(text, &a); err != nil {
		t.Fatal(err)
	}
	if a.Summary.PricePerHour == 0 {
		for _, m := range a.Machines {
			a.Summary.PricePerHour += m.PricePerHour
		}
	}
	var v *engine.Verification
	var err error
	if a.Consolidation == nil {
		v, err = engine.Verify(t.Context(), in, &a.Plan, a.Options.Options)
	} else {
		a.Consolidation.Plan = &a.Plan
		v, err = engine.VerifyConsolidation(t.Context(), in, a.Consolidation, a.Options)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func verdict(v *engine.Verification) string {
	var rules []string
	for _, violation := range v.Violations {
		rules = append(rules, violation.Rule)
	}
	slices.Sort(rules)
	switch {
	case len(rules) > 0:
		return strings.Join(slices.Compact(rules), " and ")
	case len(v.Notes) > 0:
		return "note"
	}
	return "valid"
}

func TestRefusesWhatItCannotCheck(t *testing.T) {
	verifiable := engine.NewInput(engine.InputOptions{Verifiable: true})
	for name, c := range map[string]struct {
		in   *engine.Input
		plan *engine.Plan
		opts engine.Options
	}{
		"an input that kept no objects":  {engine.NewInput(engine.InputOptions{}), &engine.Plan{}, engine.Options{}},
		"no plan":                        {verifiable, nil, engine.Options{}},
		"draining an unknown node":       {verifiable, &engine.Plan{}, engine.Options{Drain: []string{"node-1"}}},
		"a selector that does not parse": {verifiable, &engine.Plan{}, engine.Options{DrainSelectors: []string{"a in ("}}},
	} {
		if v, err := engine.Verify(t.Context(), c.in, c.plan, c.opts); err == nil {
			t.Errorf("%s: got %+v, want an error", name, v)
		}
	}
}
