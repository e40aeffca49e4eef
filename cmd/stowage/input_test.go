package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// powerShell returns what its ">" writes.
func powerShell(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	return encoded
}

const cleanInput = `apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: small}
spec:
  capacity: {cpu: "2", memory: 2G, pods: "20"}
  offerings: [{zone: a, price: 0.1}]
---
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: "1", memory: 4G, pods: "20"}
---
apiVersion: v1
kind: Pod
metadata: {name: running}
spec:
  nodeName: node-1
  containers: [{name: main, resources: {requests: {cpu: 500m}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, resources: {requests: {cpu: 500m, memory: 1G}}}]
`

// inputForms returns cleanInput as other programs and people write it.
func inputForms(t *testing.T) map[string]string {
	must := func(text []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	documents := strings.Split(cleanInput, "---\n")
	var objects, dumped, typedLists []string
	for _, document := range documents {
		text := must(yaml.YAMLToJSON([]byte(document)))
		var object map[string]any
		must(nil, json.Unmarshal([]byte(text), &object))
		metadata := object["metadata"].(map[string]any)
		metadata["resourceVersion"], metadata["creationTimestamp"] = "7", "2025-01-31T12:00:00Z"
		metadata["managedFields"] = json.RawMessage(`[{"manager": "kubelet", "fieldsV1": {"f:status": {".": {}}}}]`)
		if object["kind"] == "Pod" {
			object["status"] = json.RawMessage(`{"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastProbeTime": null}]}`)
		}
		objects, dumped = append(objects, text), append(dumped, must(json.Marshal(object)))
		list := map[string]any{"apiVersion": object["apiVersion"], "kind": fmt.Sprint(object["kind"], "List"), "items": []any{object}}
		delete(object, "apiVersion")
		delete(object, "kind")
		typedLists = append(typedLists, must(json.Marshal(list)))
	}
	var dump bytes.Buffer
	must(nil, json.Indent(&dump, []byte(`{"apiVersion":"v1","items":[`+strings.Join(dumped, ",")+`],"kind":"List"}`), "", "    "))
	const service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
	slices.Reverse(documents)
	return map[string]string{
		"kubectl -o json":   dump.String(),
		"kubectl -o yaml":   must(yaml.JSONToYAML(dump.Bytes())),
		"typed lists":       strings.Join(typedLists, "\n"),
		"concatenated JSON": strings.Join(objects, ""),
		"helm template":     "---\n# Source: shop/off.yaml\n---\n" + service + "---\n" + strings.ReplaceAll(cleanInput, "---\n", "---\n\n---\n# Source: shop/a.yaml\n"),
		"kustomize build":   service + "---\n" + strings.Join(documents, "---\n"),
		"given twice":       cleanInput + "---\n" + strings.Join(objects, "\n"),
		"CRLF and a BOM":    "\ufeff" + strings.ReplaceAll(cleanInput, "\n", "\r\n"),
		"PowerShell":        powerShell(dump.String()),
		"gzip":              gzipped(t, cleanInput),
		"numbers":           strings.NewReplacer("500m", "0.5", "1G", "1e9", `"`, "").Replace(cleanInput),
		"anchors":           strings.NewReplacer("matchLabels: {", "matchLabels: &app {", "labels: {app: web}", "labels: {<<: *app}").Replace(cleanInput),
	}
}

func solveText(t *testing.T, text string, flags ...string) outcome {
	return invoke(t, text, append([]string{"solve", "-f", "-", "-o", "json"}, flags...)...)
}

func TestEveryInputFormGivesTheSamePlan(t *testing.T) {
	clean := solveText(t, cleanInput).exits(exitOK)
	if s := decoded(clean, &stowagev1.Plan{}).GetSummary(); s.GetPodsNominated() != 1 || s.GetMachines() != 2 {
		t.Fatalf("want one pod on the node and two machines, got %v", s)
	}
	expectClean := func(o outcome) {
		if diff := cmp.Diff(clean.stdout, o.exits(exitOK).stdout+o.stderr); diff != "" {
			o.t.Errorf("(-clean +got):\n%s", diff)
		}
	}
	for name, text := range inputForms(t) {
		t.Run(name, func(t *testing.T) { expectClean(solveText(t, text, "--strict")) })
	}
	t.Run("folder", func(t *testing.T) {
		first, rest, _ := strings.Cut(cleanInput, "---\n")
		expectClean(invoke(t, "", "solve", "-o", "json", "-f", folderOf(t, map[string]string{
			"types.yml": first, "more/cluster.yaml.gz": gzipped(t, rest), "README.md": "# Shop", "logo.png": "\x89PNG", "empty.json": "",
			"kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
		})))
	})
}

// withPodField adds a line to the pod template that ends cleanInput.
func withPodField(line string) string { return cleanInput + "      " + line + "\n" }

func TestWarningsReachThePlan(t *testing.T) {
	for want, text := range map[string]string{
		"nodeSelectr: is not a known field": withPodField("nodeSelectr: {disk: ssd}"),
		"did you mean 512Mi?":               strings.Replace(cleanInput, "1G", "512m", 1),
		"did you mean the kind Deployment?": strings.Replace(cleanInput, "Deployment", "Deploymnet", 1),
		"no-such-claim":                     withPodField("volumes: [{name: data, persistentVolumeClaim: {claimName: no-such-claim}}]"),
		"no-such-priority":                  withPodField("priorityClassName: no-such-priority"),
		"no-such-runtime":                   withPodField("runtimeClassName: no-such-runtime"),
		"no-such-node":                      strings.Replace(cleanInput, "nodeName: node-1", "nodeName: no-such-node", 1),
	} {
		t.Run(want, func(t *testing.T) {
			warnings := decoded(solveText(t, text).complains(want), &stowagev1.Plan{}).GetWarnings()
			if len(warnings) != 1 || warnings[0].GetCode() == "" || !strings.Contains(warnings[0].GetMessage(), want) {
				t.Errorf("want one warning with %q, got %v", want, warnings)
			}
		})
	}
	solveText(t, withPodField("nodeSelectr: {disk: ssd}"), "--strict").exits(exitNoAnswer).complains("standard input:31: Deployment default/web: spec.template.spec.nodeSelectr")
}

func TestFaultsNameFileLineObjectAndField(t *testing.T) {
	text := strings.NewReplacer("replicas: 5", "replicas: -1", "4G", "4 GB", "{cpu: 500m}", "{cpu: -1}").Replace(cleanInput)
	solveText(t, text).exits(exitNoAnswer).complains(
		`standard input:12: Node node-1: status.allocatable[memory]: is "4 GB"`,
		"standard input:14: Pod default/running: spec.containers[0].resources.requests[cpu]: is -1",
		"standard input:21: Deployment default/web: spec.replicas: is -1")
	solveText(t, cleanInput+"---\n"+strings.Replace(cleanInput, "replicas: 5", "replicas: 6", 1)).exits(exitNoAnswer).complains("Deployment default/web")
}

func TestHugeQuantitiesDoNotOverflow(t *testing.T) {
	// Two of these wrap an int64 to below 0, and four to exactly 0, which fits anywhere.
	huge := func(n int) string {
		var containers []string
		for i := range n {
			containers = append(containers, fmt.Sprintf("{name: c%d, resources: {requests: {memory: 4Ei}}}", i))
		}
		return strings.Join(containers, ", ")
	}
	for _, n := range []int{1, 2, 4} {
		text := strings.Replace(cleanInput, "{name: main, resources: {requests: {cpu: 500m, memory: 1G}}}", huge(n), 1)
		plan := decoded(solveText(t, text).exits(exitIncomplete), &stowagev1.Plan{})
		if errs := plan.GetErrors(); len(errs) != 5 || errs[0].GetReason() != stowagev1.Reason_REASON_INSUFFICIENT_RESOURCES {
			t.Errorf("%d huge containers: got %v", n, plan)
		}
	}
	for _, pods := range []int{2, 4, 4096} {
		text := cleanInput
		for i := range pods {
			text += fmt.Sprintf("---\n{apiVersion: v1, kind: Pod, metadata: {name: p%d}, spec: {nodeName: node-1, containers: [%s]}}\n", i, huge(1))
		}
		text = strings.Replace(text, `4G, pods: "20"`, `4G, pods: "5000"`, 1)
		if plan := decoded(solveText(t, text).exits(exitOK), &stowagev1.Plan{}); len(plan.GetNominations()) > 0 {
			t.Errorf("a node with %d huge pods took more: %v", pods, plan)
		}
	}
	// Amounts are counted up to 1Ei. Beyond that, nothing may be taken to fit.
	solveText(t, strings.NewReplacer("memory: 2G", "memory: 2Ei", "memory: 1G", "memory: 4Ei").Replace(cleanInput)).exits(exitIncomplete)
	roomy := strings.NewReplacer("memory: 2G", "memory: 1000Pi", "memory: 1G", "memory: 600Pi").Replace(cleanInput)
	if plan := decoded(solveText(t, roomy).exits(exitOK), &stowagev1.Plan{}); len(plan.GetMachines()) != 5 {
		t.Errorf("want a machine of 1000Pi for each pod of 600Pi, got %v", plan)
	}
}
