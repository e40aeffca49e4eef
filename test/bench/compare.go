package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/stowage-project/stowage/engine"
)

// A comparison holds every side's result on one workload.
type comparison struct {
	workload string
	results  []result
}

type result struct {
	side       string
	seconds    float64
	peakBytes  int64
	summary    engine.Summary
	violations []engine.Violation
}

func (c comparison) karpenter() (result, bool) {
	i := slices.IndexFunc(c.results, func(r result) bool { return r.side == karpenterSide })
	if i < 0 {
		return result{}, false
	}
	return c.results[i], true
}

// relativePrice is r's price as a share of Karpenter's. Plans that place different numbers of pods have none.
func (c comparison) relativePrice(r result) (float64, bool) {
	peer, ok := c.karpenter()
	if !ok || peer.summary.PricePerHour == 0 || peer.summary.PodsUnplaced != r.summary.PodsUnplaced {
		return 0, false
	}
	return r.summary.PricePerHour / peer.summary.PricePerHour, true
}

func compare(ctx context.Context, c config, name string) (comparison, error) {
	w, err := prepare(ctx, c, name)
	if err != nil {
		return comparison{}, err
	}
	out := comparison{workload: filepath.Base(name)}
	dir := filepath.Join(c.out, "inputs", out.workload)
	if err := w.Write(dir); err != nil {
		return out, err
	}
	in := w.Input(engine.InputOptions{Verifiable: true})
	for _, side := range c.sides {
		m, err := runSide(ctx, c, side, dir)
		if err != nil {
			return out, fmt.Errorf("%s: %w", side, err)
		}
		verdict, err := engine.Verify(ctx, in, m.Plan, engine.Options{})
		if err != nil {
			return out, fmt.Errorf("verifying the plan of %s: %w", side, err)
		}
		slices.Sort(m.Seconds)
		out.results = append(out.results, result{
			side: side, seconds: m.Seconds[len(m.Seconds)/2], peakBytes: m.PeakBytes,
			summary: m.Plan.Summary, violations: verdict.Violations,
		})
	}
	return out, nil
}

// runSide gives a side a process of its own, so that its peak memory is its own.
func runSide(ctx context.Context, c config, side, dir string) (*measurement, error) {
	program, choice := c.karpenter, "-timeout="+c.karpenterTimeout.String()
	if side != karpenterSide {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		program, choice = self, "-measure="+side
	}
	cmd := exec.CommandContext(ctx, program, choice, "-runs", strconv.Itoa(c.runs), "-budget", c.budget.String(), dir)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	m := &measurement{}
	return m, json.Unmarshal(output, m)
}
