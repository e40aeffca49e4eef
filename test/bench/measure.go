package main

import (
	"context"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// A measurement is what each side's process prints. test/karpenter takes its own in the same way.
type measurement struct {
	Seconds   []float64    `json:"seconds"`
	PeakBytes int64        `json:"peakBytes"` // by the end of the first run, with the decoded input
	Plan      *engine.Plan `json:"plan"`
}

// measureStowage times everything from decoded objects to the plan; nothing is kept between runs.
func measureStowage(ctx context.Context, c config, effort engine.Effort, dir string) (*measurement, error) {
	w, err := workload.Read(dir)
	if err != nil {
		return nil, err
	}
	resetPeakMemory()
	m := &measurement{}
	for first := time.Now(); len(m.Seconds) == 0 || len(m.Seconds) < c.runs && time.Since(first) < c.budget; {
		start := time.Now()
		plan, err := engine.Solve(ctx, w.Input(engine.InputOptions{}), engine.Options{Effort: effort})
		if err != nil {
			return nil, err
		}
		m.Seconds = append(m.Seconds, time.Since(start).Seconds())
		if m.Plan == nil {
			m.PeakBytes, m.Plan = peakMemory(), plan
		}
		runtime.GC()
	}
	runtime.KeepAlive(w) // Karpenter's peak includes its input too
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
