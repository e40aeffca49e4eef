package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// oneType is a catalogue whose only machine holds two cpu.
const oneType = `
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: small}
spec:
  capacity: {cpu: "2", memory: 8Gi, pods: "30"}
  offerings: [{zone: a, price: 0.5, available: 3}]
`

func podText(name, cpu, more string) string {
	return fmt.Sprintf(`
---
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  containers: [{name: c, image: i, resources: {requests: {cpu: %q}}}]
  %s
`, name, cpu, more)
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress:", err)
	}
	return out.String()
}

func TestSolveExitStatus(t *testing.T) {
	solve := func(pods string, more ...string) outcome {
		return invoke(t, oneType+pods, append([]string{"solve", "-f", "-"}, more...)...)
	}
	solve(podText("web", "1", "")).exits(exitOK).
		prints("Placed 1 pod.", "Launch 1 machine for 0.50 an hour (365.00 a month), the best possible.")
	solve("").exits(exitOK).prints("No pod is waiting")
	solve(podText("held", "1", "schedulingGates: [{name: wait}]")).exits(exitOK).prints("1 gated")
	for _, format := range []string{"table", "wide", "json", "yaml", "html"} {
		solve(podText("big", "3", ""), "-o", format).exits(exitIncomplete).prints("default/big")
	}
	solve(podText("web", "lots", "")).exits(exitNoAnswer).complains("standard input", "default/web", "cpu")
	solve(podText("web", "1", ""), "--drain", "absent").exits(exitNoAnswer).complains("absent")

	misspelt := podText("web", "1", "nodeSelecter: {a: b}")
	solve(misspelt).exits(exitOK).complains("warning: ", "nodeSelecter")
	solve(misspelt, "--strict").exits(exitNoAnswer).complains("nodeSelecter")
}

func TestSampleCatalogueComesWithAWarning(t *testing.T) {
	o := invoke(t, podText("web", "1", ""), "solve", "-f", "-", "-o", "json").exits(exitOK).complains("warning: ", "illustrative")
	if plan := decoded(o, &stowagev1.Plan{}); len(plan.GetMachines()) != 1 {
		t.Errorf("got %v", plan)
	}
}

func TestFilesFoldersAndStandardInputGiveOnePlan(t *testing.T) {
	a, b := podText("a", "1500m", ""), podText("b", "1", "")
	dir := folderOf(t, map[string]string{"types.yml": oneType, "pods/a.yaml.gz": gzipped(t, a), "README.md": "{{"})
	want := invoke(t, oneType+a+b, "solve", "-f", "-", "-o", "json").exits(exitOK).stdout
	if got := invoke(t, b, "solve", "-f", dir, "-f", "-", "-o", "json").exits(exitOK).stdout; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestDrainBySelectorLaunchesNothingInTheZone(t *testing.T) {
	o := invoke(t, "", "solve", "-f", oversizedExample, "-o", "json",
		"--drain", "topology.kubernetes.io/zone!=us-east-1c", "--drain", "node-3").exits(exitOK)
	plan := decoded(o, &stowagev1.Plan{})
	if len(plan.GetMachines()) == 0 {
		t.Error("the nodes that are left cannot hold every pod, yet nothing is launched")
	}
	for _, m := range plan.GetMachines() {
		if m.GetZone() != "us-east-1c" {
			t.Errorf("%s is launched in %s", m.GetName(), m.GetZone())
		}
	}
}

func TestWhatIfCommands(t *testing.T) {
	input := oneType + podText("web", "1", "")
	report := decoded(invoke(t, input, "capacity", "web", "-f", "-", "-o", "json").exits(exitOK), &stowagev1.CapacityReport{})
	if fit := report.GetWithinLimits(); fit.GetReplicas() != 5 || fit.GetReason() != stowagev1.Reason_REASON_SOLD_OUT {
		t.Errorf("three machines hold six pods, so five more fit; got %v", report)
	}
	invoke(t, input, "capacity", "web", "-f", "-", "--max-replicas", "2").exits(exitOK).prints("2+")
	invoke(t, input, "capacity", "absent", "-f", "-").exits(exitNoAnswer).complains("absent")

	invoke(t, input, "explain", "web", "-f", "-").exits(exitOK).prints("default/web requests cpu 1", "yes: ")
	invoke(t, oneType+podText("big", "3", ""), "explain", "big", "-f", "-").exits(exitIncomplete).prints("insufficient resources")

	invoke(t, input, "solve", "-f", "-", "--headroom", "3:cpu=1").exits(exitOK).prints("Launch 2 machines", "Headroom is 0.50 an hour")
}

func TestVerifyRefusesABrokenPlan(t *testing.T) {
	input := oneType + podText("a", "1500m", "") + podText("b", "1500m", "")
	plan := decoded(invoke(t, input, "solve", "-f", "-", "-o", "json").exits(exitOK), &stowagev1.Plan{})
	plan.Machines[0].Pods, plan.Machines[1].Pods = []string{"default/a", "default/b"}, nil
	dir := folderOf(t, map[string]string{"input.yaml": input, "plan.json": protojson.Format(plan)})

	verify := []string{"verify", "-f", dir, "--plan", filepath.Join(dir, "plan.json")}
	invoke(t, "", verify...).exits(exitIncomplete).prints("resources", "The plan is not valid")
	invoke(t, "", append(verify, "-o", "json")...).exits(exitIncomplete).prints(`"valid": false`, `"rule": "resources"`)
}

func TestNodeClaimsCauseNoSecondLaunch(t *testing.T) {
	first := decoded(invoke(t, "", "solve", "-f", shopExample, "-o", "json").exits(exitOK), &stowagev1.Plan{})
	claims := invoke(t, "", "solve", "-f", shopExample, "-o", "nodeclaims").exits(exitOK).complains("Launch ").stdout
	if got := strings.Count(claims, "kind: NodeClaim"); got == 0 || got != len(first.GetMachines()) {
		t.Fatalf("%d claims for %d machines", got, len(first.GetMachines()))
	}
	again := invoke(t, claims, "solve", "-f", shopExample, "-f", "-", "--strict", "-o", "nodeclaims").exits(exitOK)
	if again.stdout != "" {
		t.Errorf("the claims, fed back, cause more:\n%s", again.stdout)
	}
}

func TestNodeClaimsNeedANodeClass(t *testing.T) {
	invoke(t, oneType+podText("web", "1", ""), "solve", "-f", "-", "-o", "nodeclaims").exits(exitNoAnswer).complains("nodeClassRef")
}
