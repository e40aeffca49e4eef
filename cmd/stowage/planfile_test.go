package main

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestPlanFileForms(t *testing.T) {
	const plan = `{"machines": [{"name": "m-1"}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plan + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"JSON": plan, "YAML": "machines:\n- name: m-1\n", "BOM": "\ufeff" + plan, "UTF-16": utf16} {
		got, _, err := readPlanFile(stdinPath, strings.NewReader(text))
		if err != nil || len(got.GetMachines()) != 1 || got.GetMachines()[0].GetName() != "m-1" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	if _, got, err := parsePlan([]byte(`{"plan": ` + plan + `}`)); err != nil || len(got.GetPlan().GetMachines()) != 1 {
		t.Errorf("a consolidation without removals: got %v, %v", got, err)
	}
}

func TestWhatIsNoPlanIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                      "it is empty",
		"Placed 3 pods.":           "not an object",
		"kind: Pod":                `unknown field "kind"`,
		`{"machnes": []}`:          `unknown field "machnes"`,
		`{"machines": [{"name": "`: "unexpected end",
	} {
		if _, _, err := parsePlan([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParsePlan(f *testing.F) {
	f.Add([]byte(`{"machines": [{"name": "m-1", "pods": ["a/b"]}], "summary": {"pricePerHour": 1}}`))
	f.Add([]byte("removals: [{node: a}]\nplan: {errors: [{reason: REASON_GATED}]}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if plan, consolidation, err := parsePlan(text); err == nil && (plan == nil) == (consolidation == nil) {
			t.Errorf("got %v and %v, want exactly one", plan, consolidation)
		}
	})
}
