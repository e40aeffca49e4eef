//go:build e2e

package scheduler

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/workload"
)

var settleOn = flag.String("settle", "services-300 plain-300", "folders of manifests, or names of generated workloads, for TestSettle")

// TestSettle checks that a plan's saving survives a real kube-scheduler.
func TestSettle(t *testing.T) {
	t.Parallel()
	cluster, stowage := controlplane.Start(t), controlplane.BuildStowage(t)
	for name := range strings.FieldsSeq(*settleOn) {
		w, err := readWorkload(name)
		check(t, err)
		peer := karpenterPrice(t, w)

		for _, setting := range []string{"steered", "unsteered"} {
			for attempt, missed := 1, true; missed && attempt <= settleAttempts; attempt++ {
				missed = false
				t.Run(filepath.Base(name)+" "+setting, func(t *testing.T) {
					got := newAutoscaler(t, cluster, stowage, w, setting == "steered").settle(t)
					t.Logf("%v; Karpenter's first plan %.2f", got, peer)
					report := t.Log
					if attempt == settleAttempts {
						report = t.Error
					}
					miss := func(missing bool, what string) {
						if missed = missed || missing; missing {
							report(what)
						}
					}
					if setting == "steered" {
						miss(got.landedFirst() < 0.99, "less than 99% of the pods landed in the first round")
						miss(got.price() > 1.02*got[0].price, "the settled price is more than 2% above the first plan's")
					} else {
						miss(len(got) > 3, "it took more than three rounds")
						miss(got.price() > 0.85*peer, "the settled price is less than 15% below Karpenter's first plan")
					}
				})
			}
		}
	}
}

// settleAttempts allows for one unlucky run, since kube-scheduler breaks ties at random. Each is logged.
const settleAttempts = 2

func readWorkload(name string) (*workload.Workload, error) {
	if strings.ContainsRune(name, os.PathSeparator) {
		return workload.Read(name)
	}
	return workload.Generate(name, *firstSeed+1)
}

func karpenterPrice(t *testing.T, w *workload.Workload) float64 {
	dir := t.TempDir()
	check(t, w.Write(dir))
	var measured struct {
		Plan struct {
			Summary struct {
				PricePerHour float64
				PodsUnplaced int
			}
		}
	}
	check(t, json.Unmarshal(output(t, exec.CommandContext(t.Context(), "go", "run", "-C", "../../karpenter", ".", dir)), &measured))
	if n := measured.Plan.Summary.PodsUnplaced; n > 0 {
		t.Fatalf("Karpenter leaves %d pods without a place, so its price is no yardstick", n)
	}
	return measured.Plan.Summary.PricePerHour
}

func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s\n%.2000s", cmd, err, &stderr, out)
	}
	return out
}
