package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protojson"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/server"
)

var (
	examplesDir      = filepath.Join("..", "..", "examples")
	shopExample      = filepath.Join(examplesDir, "shop")
	oversizedExample = filepath.Join(examplesDir, "oversized")
	failuresExample  = filepath.Join(examplesDir, "failures")
)

func TestEveryExampleIsCleanAndGivesAValidAnswer(t *testing.T) {
	uses := map[string]struct {
		command string
		status  int
	}{"shop": {"solve", exitOK}, "oversized": {"consolidate", exitOK}, "failures": {"solve", exitIncomplete}, "groups": {"solve", exitOK}, "devices": {"solve", exitOK}}
	entries, err := os.ReadDir(examplesDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() }) {
		t.Run(entry.Name(), func(t *testing.T) {
			use, ok := uses[entry.Name()]
			if !ok {
				t.Fatal("this test does not know how the example is run")
			}
			dir := filepath.Join(examplesDir, entry.Name())
			answer := invoke(t, "", use.command, "-f", dir, "--strict", "-o", "yaml").exits(use.status)
			if answer.stderr != "" {
				t.Errorf("it draws warnings:\n%s", answer.stderr)
			}
			invoke(t, answer.stdout, "verify", "-f", dir, "--plan", "-").exits(exitOK).prints("The plan is valid.")
		})
	}
}

func TestFailuresExampleFailsForEachCause(t *testing.T) {
	plan := decoded(invoke(t, "", "solve", "-f", failuresExample, "-o", "json").exits(exitIncomplete), &stowagev1.Plan{})
	suffix := regexp.MustCompile(`-[^-]*$`)
	got := map[string]int{}
	for _, e := range plan.GetErrors() {
		got[suffix.ReplaceAllString(e.GetPod(), "")+" "+e.GetReason().String()]++
	}
	want := map[string]int{
		"batch/render REASON_INSUFFICIENT_RESOURCES": 1,
		"batch/tests REASON_LIMIT_REACHED":           193,
		"batch/train REASON_SOLD_OUT":                3,
		"batch/infer REASON_TAINT":                   1,
		"batch/indexer REASON_NODE_AFFINITY":         2,
		"batch/broker REASON_POD_ANTI_AFFINITY":      1,
		"batch/backfill REASON_GATED":                3,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if table := invoke(t, "", "solve", "-f", failuresExample).stdout; strings.Count(table, "batch/tests-") != 1 {
		t.Errorf("like failures are not one row:\n%s", table)
	}
}

func TestOversizedExampleKeepsThreeNodes(t *testing.T) {
	c := decoded(invoke(t, "", "consolidate", "-f", oversizedExample, "-o", "json").exits(exitOK), &stowagev1.Consolidation{})
	got := map[string]string{}
	for _, kept := range c.GetKept() {
		got[kept.GetNode()] = kept.GetReason().String()
	}
	want := map[string]string{"node-6": "KEEP_REASON_DO_NOT_DISRUPT", "node-7": "KEEP_REASON_UNOWNED_POD", "node-8": "KEEP_REASON_UNMANAGED"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	capped := decoded(invoke(t, "", "consolidate", "-f", oversizedExample, "-o", "json", "--max-nodes", "2").exits(exitOK), &stowagev1.Consolidation{})
	if len(capped.GetRemovals()) != 2 {
		t.Errorf("--max-nodes 2 removed %v", capped.GetRemovals())
	}
}

func TestRequestExample(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(examplesDir, "request.json"))
	if err != nil {
		t.Fatal(err)
	}
	var request stowagev1.SolveRequest
	if err := protojson.Unmarshal(text, &request); err != nil {
		t.Fatal(err)
	}
	plan, err := server.Solve(t.Context(), &request, server.CallOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if s := plan.GetSummary(); s.GetPodsOnMachines() != 3 || s.GetPricePerHour() != 0.2 || len(plan.GetWarnings()) > 0 {
		t.Errorf("want three pods on one medium machine, got %v", plan)
	}
}
