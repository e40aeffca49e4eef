//go:build e2e

package control

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stowage-project/stowage/test/internal/bed"
)

var (
	autoscaler      = flag.String("autoscaler", "", "the path of a Cluster Autoscaler that was built with -tags kwok")
	autoscalerSeeds = flag.String("autoscaler-seeds", "1 2 3 4 5", "the inputs of TestAutoscaler")
)

func needAutoscaler(t *testing.T) {
	if *autoscaler == "" {
		t.Skip("make autoscaler runs this")
	}
}

// settleOnGroups fails unless every pod of a burst comes to run.
func settleOnGroups(t *testing.T, demand *bed.Demand) {
	demand.Scale(t, bed.Mean)
	if !demand.Settle(t, 15*time.Second, 10*time.Minute) {
		t.Fatal("the nodes did not settle")
	}
}

// TestAutoscaler lands the same bursts on 18 node groups in three ways, and prints a table.
func TestAutoscaler(t *testing.T) {
	needAutoscaler(t)
	sides := []string{"least-waste", "expander", "controller"}
	var mu sync.Mutex
	prices := map[uint64][]float64{}
	t.Cleanup(func() {
		fmt.Println("| Seed | " + strings.Join(sides, " | ") + " |\n| --: | --: | --: | --: |")
		for _, seed := range slices.Sorted(maps.Keys(prices)) {
			p := prices[seed]
			fmt.Printf("| %d | %.2f | %.2f (%+.1f%%) | %.2f (%+.1f%%) |\n", seed, p[0], p[1], 100*(p[1]/p[0]-1), p[2], 100*(p[2]/p[0]-1))
		}
	})
	for text := range strings.FieldsSeq(*autoscalerSeeds) {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		prices[seed] = make([]float64, len(sides))
		for i, side := range sides {
			t.Run(fmt.Sprintf("%s-%d", side, seed), func(t *testing.T) {
				t.Parallel()
				b := bed.StartWithGroups(t)
				demand, flags := b.NewDemand(t, "shop", "services-1k", seed), []string{"--expander=least-waste"}
				if side == "expander" {
					flags = b.StartExpander(t).Flags
				}
				b.StartAutoscaler(t, *autoscaler, flags...)
				var replica *bed.Replica
				if side == "controller" {
					replica = b.ControlGroups(t, demand.Namespace)
				}
				settleOnGroups(t, demand)
				groups := map[string]int{}
				for _, node := range b.Nodes() {
					groups[node.Labels[bed.GroupLabel]]++
				}
				t.Logf("%.2f an hour, 99%% bound in %s, on %v", b.Price(), b.TakeTally().Wait(0.99), groups)
				if replica != nil {
					outcomes := replica.Metrics(t)
					maps.DeleteFunc(outcomes, func(name string, n float64) bool { return n == 0 || !strings.Contains(name, "outcome") })
					t.Log(outcomes)
					if left := b.Kubectl(t, "get", "pods", "-n", bed.Namespace, "-o", "name"); left != "" {
						t.Errorf("placeholders are left: %s", left)
					}
				}
				mu.Lock()
				defer mu.Unlock()
				prices[seed][i] = b.Price()
			})
		}
	}
}

func TestAutoscalerFallsBackOnItsNextExpander(t *testing.T) {
	needAutoscaler(t)
	t.Parallel()
	b := bed.StartWithGroups(t)
	expander := b.StartExpander(t)
	b.StartAutoscaler(t, *autoscaler, expander.Flags...)
	settleOnGroups(t, b.NewDemand(t, "before", "services-100", 1))
	nodes := len(b.Nodes())
	expander.Stop()
	if settleOnGroups(t, b.NewDemand(t, "after", "services-100", 2)); len(b.Nodes()) <= nodes {
		t.Errorf("there are still %d nodes", nodes)
	}
}
