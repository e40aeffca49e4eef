package engine_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/engine/internal/memcap"
)

func workloadOf(kind, name, size string) string {
	version := "apps/v1"
	if kind == "Job" {
		version = "batch/v1"
	}
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s, selector: {matchLabels: {app: %[3]s}},
  template: {metadata: {labels: {app: %[3]s}}, spec: {containers: [{name: main}]}}}}
---
`, version, kind, name, size)
}

func solveWithin(t *testing.T, limits engine.InputOptions, source engine.Source, text io.Reader) (*engine.Plan, error) {
	in := engine.NewInput(limits)
	in.AddText(t.Context(), source, text)
	return engine.Solve(t.Context(), in, engine.Options{AllowSampleCatalogue: true, Effort: engine.EffortFast})
}

func TestInputLimitsAreNamed(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main}]}}\n---\n"
	twoPods, threePods := fmt.Sprintf(pod+pod, "a", "b"), fmt.Sprintf(pod+pod+pod, "a", "b", "c")
	two := engine.InputOptions{MaxPods: 2}
	for name, c := range map[string]struct {
		limits     engine.InputOptions
		copies     []engine.Copy
		text, want string
	}{
		"Deployment":        {text: workloadOf("Deployment", "a", "replicas: 2147483647"), want: "1000000"},
		"StatefulSet":       {text: workloadOf("StatefulSet", "a", "replicas: 2147483647"), want: "1000000"},
		"Job":               {text: workloadOf("Job", "a", "parallelism: 2147483647"), want: "1000000"},
		"sum of replicas":   {text: workloadOf("ReplicaSet", "a", "replicas: 600000") + workloadOf("ReplicaSet", "b", "replicas: 600000"), want: "1000000"},
		"pods":              {limits: two, text: threePods, want: "2 pods"},
		"pods and replicas": {limits: two, text: twoPods + workloadOf("Deployment", "c", "replicas: 1"), want: "2 pods"},
		"copies":            {limits: two, text: fmt.Sprintf(pod, "a"), copies: []engine.Copy{{Name: "b"}, {Name: "c"}}, want: "2 pods"},
		"objects":           {limits: engine.InputOptions{MaxObjects: 2}, text: threePods, want: "2 objects"},
		"bytes":             {limits: engine.InputOptions{MaxBytes: 100}, text: threePods, want: "100 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			memcap.Run(t, 128, func() {
				_, err := solveWithin(t, c.limits, engine.Source{Copies: c.copies}, strings.NewReader(c.text))
				invalid, ok := errors.AsType[*engine.InputError](err)
				if !ok || len(invalid.Faults) != 1 {
					t.Fatalf("got %v, want one fault", err)
				}
				if problem := strings.ReplaceAll(invalid.Faults[0].Problem, ",000", "000"); !strings.Contains(problem, "limit of "+c.want) {
					t.Errorf("got %q, want the limit of %s", problem, c.want)
				}
			})
		})
	}
	if _, err := solveWithin(t, two, engine.Source{}, strings.NewReader(twoPods)); err != nil {
		t.Errorf("as many pods as the limit allows: %v", err)
	}
}

func TestADumpNeedsMemoryForItsClassesNotItsText(t *testing.T) {
	const pods, nodes = 150_000, 5_000
	padding := strings.Repeat("x", 2<<10) // over 300 MiB in all
	memcap.Run(t, 256, func() {
		text, sink := io.Pipe()
		defer text.Close()
		go func() {
			w := bufio.NewWriter(sink)
			fmt.Fprint(w, `{"apiVersion":"v1","items":[`)
			for i := range nodes {
				fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n%d"},"status":{"allocatable":{"cpu":"4","pods":"110"}}},`, i)
			}
			for i := range pods {
				fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p%d","labels":{"app":"a%d"},"annotations":{"note":"%[1]d%[3]s"}},
					"spec":{"nodeName":"n%d","containers":[{"name":"main","resources":{"requests":{"cpu":"100m"}}}]}},`, i, i%500, padding, i%nodes)
			}
			// Each node has exactly one core left.
			for i, cpu := range []string{"1", "1001m"} {
				fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"new%d"},"spec":{"containers":[{"resources":{"requests":{"cpu":%q}}}]}},`, i, cpu)
			}
			fmt.Fprint(w, `null],"kind":"List"}`)
			_ = sink.CloseWithError(w.Flush())
		}()
		plan, err := solveWithin(t, engine.InputOptions{}, engine.Source{}, text)
		if err != nil {
			t.Fatal(err)
		}
		if s := plan.Summary; s.PodsNominated != 1 || s.PodsUnplaced != 1 {
			t.Errorf("want one pod placed and one not, got %+v", s)
		}
	})
}
