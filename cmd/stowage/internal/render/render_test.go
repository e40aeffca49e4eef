package render

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
)

func TestGolden(t *testing.T) {
	plan, wide := fullPlan(t), Layout{Wide: true}
	for name, write := range map[string]func(io.Writer) error{
		"plan.txt":          func(w io.Writer) error { return Plan(w, plan, Layout{}) },
		"plan-wide.txt":     func(w io.Writer) error { return Plan(w, plan, wide) },
		"plan-narrow.txt":   func(w io.Writer) error { return Outcome(w, plan, Layout{Width: 60}) },
		"plan-large.txt":    func(w io.Writer) error { return Plan(w, largePlan(200), Layout{}) },
		"plan-empty.txt":    func(w io.Writer) error { return Plan(w, &stowagev1.Plan{}, Layout{}) },
		"consolidation.txt": func(w io.Writer) error { return Consolidation(w, fullConsolidation(t), Layout{}) },
		"capacity.txt":      func(w io.Writer) error { return Capacity(w, fullCapacity(t), Layout{}) },
		"capacity.json":     func(w io.Writer) error { return JSON(w, fullCapacity(t)) },
		"explanation.txt":   func(w io.Writer) error { return Explanation(w, fullExplanation(t), wide) },
		"diff.txt":          func(w io.Writer) error { return Diff(w, fullDiff(t), Layout{}) },
		"diff.md":           func(w io.Writer) error { return DiffMarkdown(w, fullDiff(t)) },
		"survival.txt":      func(w io.Writer) error { return Survival(w, fullSurvival(t), Layout{}) },
		"nodeclaims.yaml":   func(w io.Writer) error { return NodeClaims(w, plan) },
	} {
		t.Run(name, func(t *testing.T) { golden(t, filepath.Join("golden", name), rendered(t, write)) })
	}
}

func TestHostileTextStaysText(t *testing.T) {
	c, wide := poisoned(fullConsolidation(t)), Layout{Wide: true}
	v := &engine.Verification{Violations: []engine.Violation{{Rule: hostile, Message: hostile}}, Notes: []string{hostile}}
	for name, write := range map[string]func(io.Writer) error{
		"table":        func(w io.Writer) error { return Consolidation(w, c, Layout{Width: 80}) },
		"wide":         func(w io.Writer) error { return Consolidation(w, c, wide) },
		"json":         func(w io.Writer) error { return JSON(w, c) },
		"yaml":         func(w io.Writer) error { return YAML(w, c) },
		"html":         func(w io.Writer) error { return ConsolidationReport(w, c) },
		"nodeclaims":   func(w io.Writer) error { return NodeClaims(w, c.Plan) },
		"warnings":     func(w io.Writer) error { Warnings(w, c.Plan.Warnings, wide); return nil }, //nolint:unparam // the table fixes the signature
		"capacity":     func(w io.Writer) error { return Capacity(w, poisoned(fullCapacity(t)), wide) },
		"explanation":  func(w io.Writer) error { return Explanation(w, poisoned(fullExplanation(t)), wide) },
		"diff":         func(w io.Writer) error { return Diff(w, poisoned(fullDiff(t)), wide) },
		"markdown":     func(w io.Writer) error { return DiffMarkdown(w, poisoned(fullDiff(t))) },
		"survival":     func(w io.Writer) error { return Survival(w, poisoned(fullSurvival(t)), wide) },
		"verification": func(w io.Writer) error { return Verification(w, v, wide) },
		"verify json":  func(w io.Writer) error { return VerificationJSON(w, v) },
	} {
		t.Run(name, func(t *testing.T) {
			out := rendered(t, write)
			if !strings.Contains(out, "hacked") {
				t.Fatal("the text is missing")
			}
			forbidden := unprintable
			if name == "yaml" || name == "nodeclaims" {
				forbidden = unicode.IsControl // the YAML library leaves marks of writing direction as they are
			}
			if i := strings.IndexFunc(out, func(r rune) bool { return r != '\n' && forbidden(r) }); i >= 0 {
				t.Errorf("a control character got through: %q", out[max(0, i-80):i+1])
			}
			if name == "html" && strings.Contains(out, "<img") {
				t.Error("markup got through")
			}
		})
	}
}

func TestMarkdownKeepsTextInCodeSpans(t *testing.T) {
	clean := rendered(t, func(w io.Writer) error { return DiffMarkdown(w, fullDiff(t)) })
	got := rendered(t, func(w io.Writer) error { return DiffMarkdown(w, poisoned(fullDiff(t))) })
	// A span ends at the next backtick, and a cell at the next bar, even within a span.
	spans := regexp.MustCompile("` [^`|\n]* `")
	if diff := cmp.Diff(spans.ReplaceAllString(clean, ""), spans.ReplaceAllString(got, "")); diff != "" {
		t.Errorf("text changed what is outside the spans (-clean +poisoned):\n%s", diff)
	}
}

func TestDataFormatsLoseNothing(t *testing.T) {
	want := poisoned(fullConsolidation(t))
	for name, write := range map[string]func(io.Writer, proto.Message) error{"json": JSON, "yaml": YAML} {
		got := fromYAML(t, rendered(t, func(w io.Writer) error { return write(w, want) }), &stowagev1.Consolidation{})
		if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestGapIsNeverUnderstated(t *testing.T) {
	for _, c := range []struct {
		price, bound, headroom float64
		want                   string
	}{
		{0.1 + 0.2, 0.3, 0, "the best possible"},
		{0, 0, 0, "the best possible"},
		{3, 2, 1, "the best possible"},
		{1.00001, 1, 0, "at most 0.1% above the best possible"},
		{1.0701, 1, 0, "at most 7.1% above the best possible"},
		{1.07, 1, 0, "at most 7% above the best possible"},
		{1, 0, 0, "not proven close to the best possible"},
	} {
		if got := gap(&stowagev1.Summary{PricePerHour: c.price, LowerBoundPerHour: c.bound, HeadroomPricePerHour: c.headroom}); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLikeFailuresAreOneRow(t *testing.T) {
	plan := &stowagev1.Plan{}
	for i := range 10_000 {
		plan.Errors = append(plan.Errors, &stowagev1.PodError{
			Pod: fmt.Sprint("a/web-", i), Reason: stowagev1.Reason_REASON_SOLD_OUT, Message: "none is left", Diagnosis: 1,
		})
	}
	out := rendered(t, func(w io.Writer) error { return Plan(w, plan, Layout{}) })
	if strings.Count(out, "none is left") != 1 || !strings.Contains(out, "10,000  a/web-0  sold out: none is left") {
		t.Errorf("got:\n%s", out)
	}
}

func TestLongListsAreCutUnlessWide(t *testing.T) {
	plan := &stowagev1.Plan{}
	for i := range 40 {
		plan.Nominations = append(plan.Nominations, &stowagev1.Nomination{Node: fmt.Sprint("node-", i)})
		plan.Warnings = append(plan.Warnings, &stowagev1.Warning{Code: "COMMON", Message: "slip"})
	}
	plan.Warnings = append(plan.Warnings, &stowagev1.Warning{Code: "RARE", Message: "rare"})
	for layout, want := range map[Layout]map[string]int{
		{}:           {"node-": 15, "25 more rows": 1, "slip": 5, "35 more of the kind COMMON": 1, "rare": 1},
		{Wide: true}: {"node-": 40, "more": 0, "slip": 40, "rare": 1},
	} {
		out := rendered(t, func(w io.Writer) error { Warnings(w, plan.Warnings, layout); return Plan(w, plan, layout) })
		for text, n := range want {
			if got := strings.Count(out, text); got != n {
				t.Errorf("%+v: %q stands %d times, want %d", layout, text, got, n)
			}
		}
	}
}

func TestClaimsAreAllOrNothing(t *testing.T) {
	plan := fullPlan(t)
	plan.Provisioners[1].NodeClaimTemplate = nil
	var out strings.Builder
	if err := NodeClaims(&out, plan); err == nil || !strings.Contains(err.Error(), "provisioner gpu") || out.Len() > 0 {
		t.Errorf("got %v after %d bytes; want nothing but an error that names the provisioner", err, out.Len())
	}
}

func BenchmarkReport(b *testing.B) {
	plan := largePlan(5000)
	for b.Loop() {
		check(b, PlanReport(io.Discard, plan))
	}
}
