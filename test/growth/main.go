// Command growth reports how the time and memory of the stowage command grow from an input to one with ten times the pods.
// It fails if they grow too fast, or a plan is invalid. "make bench-growth" builds and runs it.
//
// Each argument is "SMALL,LARGE", and then any command and flags in place of solve, as in "a,b,solve,--preempt".
// An input is a folder of manifests or the name of a generated workload.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/test/internal/workload"
)

const mostTime, mostMemory = 15, 12

var (
	binary = flag.String("stowage", "bin/stowage", "the program")
	runs   = flag.Int("runs", 3, "runs of each input, taken in turn, of which the median counts")
	out    = flag.String("out", "bin/bench-growth", "folder for the plans, and for generated inputs")
)

// A trial is one input's runs.
type trial struct {
	dir, plan          string
	command            []string
	seconds, megabytes []float64
}

func main() {
	flag.Parse()
	fmt.Print("| Input | Time | At ten times | Peak MB | At ten times | Gap | At ten times |\n| --- | --: | --: | --: | --: | --: | --: |\n")
	// A child's peak starts from its parent's, so nothing is read until all have run.
	var pairs [][]*trial
	var failed error
	for _, arg := range flag.Args() {
		pair, err := measure(context.Background(), strings.Split(arg, ","))
		if failed = errors.Join(failed, err); err == nil {
			pairs = append(pairs, pair)
		}
	}
	for _, pair := range pairs {
		failed = errors.Join(failed, report(context.Background(), pair[0], pair[1]))
	}
	if failed != nil {
		fmt.Fprintln(os.Stderr, "growth:", failed)
		os.Exit(1)
	}
}

func measure(ctx context.Context, arg []string) (pair []*trial, err error) {
	if len(arg) < 2 {
		return nil, fmt.Errorf("%q is not SMALL,LARGE", arg[0])
	}
	if len(arg) == 2 {
		arg = append(arg, "solve")
	}
	for _, input := range arg[:2] {
		t := &trial{dir: input, plan: filepath.Join(*out, filepath.Base(input)+".json"), command: arg[2:]}
		if _, missing := os.Stat(input); missing != nil {
			w, err := workload.Generate(input, 1)
			if t.dir = filepath.Join(*out, input); err != nil {
				return nil, err
			}
			if err := w.Write(t.dir); err != nil {
				return nil, err
			}
		}
		pair = append(pair, t)
	}
	err = os.MkdirAll(*out, 0o750)
	for i := 0; i < 2**runs && err == nil; i++ {
		err = pair[i%2].run(ctx)
	}
	return pair, err
}

func (t *trial) run(ctx context.Context) error {
	plan, err := os.Create(t.plan)
	if err != nil {
		return err
	}
	defer plan.Close()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, *binary, append(slices.Clip(t.command), "-f", t.dir, "-o", "json")...)
	cmd.Stdout, cmd.Stderr = plan, &stderr
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == 1 { // other statuses tell of the plan
		return fmt.Errorf("%s: %w: %s", cmd, err, &stderr)
	}
	t.seconds = append(t.seconds, time.Since(began).Seconds())
	t.megabytes = append(t.megabytes, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6)
	return nil
}

// gap verifies the plan, and returns how far its price is above its bound, if it has one.
func (t *trial) gap(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, *binary, append([]string{"verify", "-f", t.dir, "--plan", t.plan}, t.command[1:]...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "invalid", fmt.Errorf("%s: %w: %.1000s", cmd, err, output)
	}
	text, err := os.ReadFile(t.plan)
	var plan stowagev1.Plan
	if err != nil || t.command[0] != "solve" {
		return "", err
	}
	if err := protojson.Unmarshal(text, &plan); err != nil || plan.GetSummary().GetPricePerHour() == 0 {
		return "", err
	}
	return fmt.Sprintf("%.1f%%", 100*(plan.GetSummary().GetPricePerHour()/plan.GetSummary().GetLowerBoundPerHour()-1)), nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func report(ctx context.Context, small, large *trial) error {
	smallGap, smallErr := small.gap(ctx)
	largeGap, err := large.gap(ctx)
	slower, larger := median(large.seconds)/median(small.seconds), median(large.megabytes)/median(small.megabytes)
	fmt.Printf("| %s | %.2f s | ×%.1f | %.0f | ×%.1f | %s | %s |\n",
		filepath.Base(small.dir), median(small.seconds), slower, median(small.megabytes), larger, smallGap, largeGap)
	if slower > mostTime || larger > mostMemory {
		err = errors.Join(err, fmt.Errorf("%s takes more than %d times the time or %d times the memory", large.dir, mostTime, mostMemory))
	}
	return errors.Join(smallErr, err)
}
