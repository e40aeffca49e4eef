// Command bench runs stowage and Karpenter side by side, verifies their plans, and reports time,
// memory and price as a Markdown table and an SVG plot. "make bench" builds and runs it.
//
// Each argument is a folder of manifests or the name of a generated workload.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/stowage-project/stowage/engine"
)

const karpenterSide = "karpenter"

var (
	efforts = map[string]engine.Effort{"fast": engine.EffortFast, "default": engine.EffortDefault, "thorough": engine.EffortThorough}

	defaultWorkloads = []string{"services-100", "services-1k", "services-10k", "plain-10k", "unique-10k", "gpu-5k", "busy-5k", "stuck-1k"}
)

type config struct {
	sides            []string
	karpenter, out   string
	karpenterTimeout time.Duration
	runs             int
	budget           time.Duration
	seed, priceSeed  uint64
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var c config
	sides := flag.String("sides", "karpenter,fast,default", "what to run: any of karpenter, fast, default and thorough")
	flag.StringVar(&c.karpenter, "karpenter", "bin/karpenter", "the program built from test/karpenter")
	flag.DurationVar(&c.karpenterTimeout, "karpenter-timeout", 5*time.Minute, "limit on Karpenter's Solve; its own is 1m")
	flag.IntVar(&c.runs, "runs", 5, "runs of each side, of which the median counts")
	flag.DurationVar(&c.budget, "budget", 20*time.Second, "a side starts no further run after this long")
	flag.Uint64Var(&c.seed, "seed", 1, "seed of generated workloads")
	flag.Uint64Var(&c.priceSeed, "price-seed", 0, "if not 0, shift each family's prices by up to a quarter")
	flag.StringVar(&c.out, "out", "bin/bench", "folder for the table, the plot and the inputs as both sides got them")
	child := flag.String("measure", "", "measure this one effort in this process and print JSON, as the driver does for each")
	flag.Parse()

	if *child != "" {
		m, err := measureStowage(ctx, c, efforts[*child], flag.Arg(0))
		if err != nil {
			return err
		}
		return json.NewEncoder(os.Stdout).Encode(m)
	}
	c.sides = strings.Split(*sides, ",")
	for _, side := range c.sides {
		if _, ok := efforts[side]; !ok && side != karpenterSide {
			return fmt.Errorf("-sides: no side %q", side)
		}
	}
	if flag.NArg() == 0 {
		return compareAll(ctx, c, defaultWorkloads)
	}
	return compareAll(ctx, c, flag.Args())
}

// compareAll prints rows as they come, and saves after each workload, so that a stopped run is not lost.
func compareAll(ctx context.Context, c config, workloads []string) error {
	table := fmt.Sprintf("%s/%s, %d cores, %s, seed %d, price seed %d.\n\n%s",
		runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), runtime.Version(), c.seed, c.priceSeed, tableHead)
	fmt.Print(table)
	var all []comparison
	var invalid error
	for _, name := range workloads {
		result, err := compare(ctx, c, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all, table = append(all, result), table+result.rows()
		fmt.Print(result.rows())
		for _, r := range result.results {
			for _, v := range r.violations[:min(3, len(r.violations))] {
				fmt.Fprintf(os.Stderr, "%s, %s: %s: %q\n", result.workload, r.side, v.Rule, v.Message)
			}
			if len(r.violations) > 0 && r.side != karpenterSide {
				invalid = errors.New("stowage made an invalid plan")
			}
		}
		if err := errors.Join(
			os.WriteFile(filepath.Join(c.out, "results.md"), []byte(table), 0o644),
			os.WriteFile(filepath.Join(c.out, "results.svg"), []byte(plot(all)), 0o644),
		); err != nil {
			return err
		}
	}
	return invalid
}
