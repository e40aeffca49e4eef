// Command karpenter runs Karpenter's scheduler on a folder of manifests, and prints its plan in
// stowage's JSON form with the time and memory that it took. It is the other side of "make bench".
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"
)

// A measurement is what test/bench reads from each side.
type measurement struct {
	Seconds   []float64 `json:"seconds"`
	PeakBytes int64     `json:"peakBytes"`
	Plan      plan      `json:"plan"`
}

func main() {
	timeout := flag.Duration("timeout", time.Minute, "limit on Solve; the default is Karpenter's own")
	runs := flag.Int("runs", 1, "how many times to solve")
	budget := flag.Duration("budget", 20*time.Second, "start no further run after this long")
	flag.Parse()
	if flag.NArg() != 1 || *runs < 1 {
		fmt.Fprintln(os.Stderr, "usage: karpenter [-timeout DURATION] [-runs N] [-budget DURATION] FOLDER")
		os.Exit(1)
	}
	m, err := measure(flag.Arg(0), *runs, *timeout, *budget)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "karpenter:", err)
		os.Exit(1)
	}
}

func measure(dir string, runs int, timeout, budget time.Duration) (*measurement, error) {
	in, err := readInput(dir)
	if err != nil {
		return nil, err
	}
	if len(in.pools) == 0 || len(in.instanceTypes) == 0 {
		return nil, errors.New(dir + ": needs at least one NodePool and one InstanceType")
	}
	resetPeakMemory()
	ctx := withOptions(context.Background())
	c, err := newCluster(ctx, in)
	if err != nil {
		return nil, err
	}
	m := &measurement{}
	for start := time.Now(); len(m.Seconds) == 0 || len(m.Seconds) < runs && time.Since(start) < budget; {
		result, err := c.schedule(ctx, timeout)
		if err != nil {
			return nil, err
		}
		if len(m.Seconds) == 0 {
			m.PeakBytes, m.Plan = peakMemory(), newPlan(c, result)
		}
		m.Seconds = append(m.Seconds, result.took.Seconds())
		runtime.GC()
	}
	return m, nil
}

// resetPeakMemory leaves the garbage of decoding out of the peak. See clear_refs in proc(5).
func resetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // where this fails, both sides' peaks include decoding
}

// peakMemory returns the most resident memory so far, or 0 where there is no /proc.
func peakMemory() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kib << 10
}
