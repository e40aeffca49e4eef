//go:build e2e

package control

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stowage-project/stowage/test/internal/bed"
	"github.com/stowage-project/stowage/test/internal/workload"
)

var (
	daySeeds    = flag.String("day-seeds", "", "the days that TestDay plays on each side")
	dayWorkload = flag.String("day-workload", "services-850", "the services of TestDay, at their mean size")
)

const (
	hoursAStep    = 3
	dayStartDelay = 10 * time.Second
	// Karpenter looks every 10 s and checks a decision 15 s later, and then a replacement has to start.
	dayQuiet = 40 * time.Second
	dayLimit = 12 * time.Minute
)

type day struct {
	bed.Tally
	price           float64 // the mean over the steps, each taken once it has settled
	peak, unsettled int
}

// TestDay plays the same days under Karpenter alone and under stowage, and prints a table.
func TestDay(t *testing.T) {
	if *daySeeds == "" {
		t.Skip("make day runs this")
	}
	var mu sync.Mutex
	var rows []string
	t.Cleanup(func() {
		slices.Sort(rows)
		fmt.Println("| Seed | Side | Peak pods | $/h | Evicted | Median wait | 99th percentile | Steps cut off |")
		fmt.Println("| --: | --- | --: | --: | --: | --: | --: | --: |\n" + strings.Join(rows, "\n"))
	})
	for text := range strings.FieldsSeq(*daySeeds) {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		for _, side := range []string{"Karpenter", "stowage"} {
			t.Run(fmt.Sprintf("%s-%d", side, seed), func(t *testing.T) {
				t.Parallel()
				b := bed.Start(t, dayStartDelay)
				if side == "stowage" {
					b.Control(t)
				}
				d := play(t, b, b.NewDemand(t, "shop", *dayWorkload, seed))
				mu.Lock()
				defer mu.Unlock()
				rows = append(rows, fmt.Sprintf("| %d | %s | %d | %.2f | %d | %s | %s | %d |",
					seed, side, d.peak, d.price, d.Evicted, d.Wait(0.5), d.Wait(0.99), d.unsettled))
			})
		}
	}
}

// play fills the cluster as at midnight, which is not counted, and then goes round the clock.
func play(t *testing.T, b *bed.Bed, demand *bed.Demand) (d day) {
	for hour := 0; hour <= workload.Hours; hour += hoursAStep {
		began := time.Now()
		pods := demand.Scale(t, func(s workload.Service) int { return s.At(hour) })
		settled := demand.Settle(t, dayQuiet, dayLimit)
		tally := b.TakeTally()
		t.Logf("%02d:00: %d pods on %d nodes at %.2f after %.0f s, settled: %t; %d evicted; %d bound, half in %s and 99%% in %s",
			hour, pods, len(b.Nodes()), b.Price(), time.Since(began).Seconds(), settled, tally.Evicted, len(tally.Waits), tally.Wait(0.5), tally.Wait(0.99))
		if hour == 0 {
			continue
		}
		if !settled {
			d.unsettled++
		}
		d.price += b.Price() * hoursAStep / workload.Hours
		d.peak, d.Evicted, d.Waits = max(d.peak, pods), d.Evicted+tally.Evicted, append(d.Waits, tally.Waits...)
	}
	slices.Sort(d.Waits)
	return d
}
