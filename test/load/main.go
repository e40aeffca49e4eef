// Command load holds real stowage servers, which it starts on loopback, to their promises under
// stress. It prints what it measured and exits with 1 if a promise is broken. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type settings struct {
	binary             string
	small, large, busy string
	callers, runs      int
	duration           time.Duration
	memoryMiB          int64
	profile            string
	judgeSpeed         bool
}

var scenarios = map[string]func(context.Context, settings) error{
	"overload": overload,
	"replicas": replicas,
	"latency":  latency,
	"busy":     busy,
	"changes":  changes,
}

func main() {
	var s settings
	flag.StringVar(&s.binary, "stowage", "bin/stowage", "the binary to test")
	flag.StringVar(&s.small, "small", "services-100", "the small workload: a generated one's name, or a folder")
	flag.StringVar(&s.large, "large", "services-10k", "the large workload")
	flag.StringVar(&s.busy, "busy", "busy-5k", "the workload of the busy and changes scenarios")
	flag.IntVar(&s.callers, "callers", 64, "callers at once")
	flag.IntVar(&s.runs, "runs", 5, "full calls in the busy and changes scenarios")
	flag.DurationVar(&s.duration, "duration", time.Minute, "how long the overload lasts")
	flag.Int64Var(&s.memoryMiB, "memory", 1024, "the server's memory cap in the overload, in MiB")
	flag.StringVar(&s.profile, "cpuprofile", "", "write the server's CPU profile of the busy, changes or latency scenario to this file")
	flag.BoolVar(&s.judgeSpeed, "judge-speed", true, "fail on a missed target for time, which only a quiet machine can tell")
	flag.Usage = func() {
		fmt.Fprintln(flag.CommandLine.Output(), "usage: load [flags] overload|replicas|latency|busy|changes ...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(s, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}

func run(s settings, names []string) error {
	if len(names) == 0 || s.callers < 1 || s.runs < 1 {
		flag.Usage()
		return errors.New("name a scenario, with at least one caller and one run")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var failures []error
	for _, name := range names {
		scenario, known := scenarios[name]
		if !known {
			return fmt.Errorf("no scenario %q", name)
		}
		fmt.Printf("== %s\n", name)
		if err := scenario(ctx, s); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
		}
	}
	return errors.Join(failures...)
}
