package main

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/workload"
)

func generate(tb testing.TB, name string) *workload.Workload {
	tb.Helper()
	w, err := workload.Generate(name, 1)
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

// BenchmarkSolve starts from a filled Input; BenchmarkAddObjects is the rest of what the driver times.
func BenchmarkSolve(b *testing.B) {
	for _, name := range []string{"services-100", "services-1k", "services-10k", "plain-10k", "unique-10k", "gpu-5k", "busy-5k", "stuck-10k"} {
		for _, effort := range []string{"fast", "default"} {
			b.Run(name+"/"+effort, func(b *testing.B) {
				in := generate(b, name).Input(engine.InputOptions{})
				var plan *engine.Plan
				b.ReportAllocs()
				for b.Loop() {
					var err error
					if plan, err = engine.Solve(b.Context(), in, engine.Options{Effort: efforts[effort]}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(plan.Summary.PricePerHour, "$/h")
			})
		}
	}
}

// BenchmarkSurvive reports how many solves of the same input it takes as long as.
func BenchmarkSurvive(b *testing.B) {
	in := generate(b, "busy-5k").Input(engine.InputOptions{})
	var solving, surviving time.Duration
	for b.Loop() {
		began := time.Now()
		if _, err := engine.Solve(b.Context(), in, engine.Options{}); err != nil {
			b.Fatal(err)
		}
		solved := time.Now()
		if _, err := engine.Survive(b.Context(), in, engine.Options{}); err != nil {
			b.Fatal(err)
		}
		solving, surviving = solving+solved.Sub(began), surviving+time.Since(solved)
	}
	b.ReportMetric(float64(surviving)/float64(solving), "solves")
}

// BenchmarkConsolidate starts from decoded objects, as the driver does.
func BenchmarkConsolidate(b *testing.B) {
	for _, name := range []string{"sparse-200", "sparse-5k"} {
		b.Run(name, func(b *testing.B) {
			w := generate(b, name)
			var c *engine.Consolidation
			b.ReportAllocs()
			for b.Loop() {
				var err error
				if c, err = engine.Consolidate(b.Context(), w.Input(engine.InputOptions{}), engine.ConsolidateOptions{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(c.SavingPerHour, "$/h-saved")
			b.ReportMetric(float64(len(c.Removals)), "removed")
		})
	}
}

func BenchmarkAddObjects(b *testing.B) {
	for _, name := range []string{"services-10k", "unique-10k", "busy-5k"} {
		b.Run(name, func(b *testing.B) {
			w := generate(b, name)
			b.ReportAllocs()
			for b.Loop() {
				if err := w.Input(engine.InputOptions{}).Err(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkAddText(b *testing.B) {
	text, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": generate(b, "busy-500").Objects})
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		in := engine.NewInput(engine.InputOptions{})
		in.AddText(b.Context(), engine.Source{}, bytes.NewReader(text))
		if err := in.Err(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAddProtobuf(b *testing.B) {
	var pods [][]byte
	for _, o := range generate(b, "busy-500").Objects {
		if pod, ok := o.(*corev1.Pod); ok {
			message, err := pod.Marshal()
			if err != nil {
				b.Fatal(err)
			}
			pods = append(pods, message)
		}
	}
	b.ReportAllocs()
	for b.Loop() {
		in := engine.NewInput(engine.InputOptions{})
		for _, message := range pods {
			in.AddProtobuf(engine.Source{APIVersion: "v1", Kind: "Pod"}, message)
		}
		if err := in.Err(); err != nil {
			b.Fatal(err)
		}
	}
}
