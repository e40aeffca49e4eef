package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// optionFlags fill a request's options. A command registers the groups that apply to it. The engine
// judges the values, so that they mean the same here and over gRPC.
type optionFlags struct {
	maxShares                                 []string
	noSpread, strict                          bool
	preferences, now                          string
	memoryPressure, diskPressure, pidPressure bool
	replicas                                  string
	cronJobs                                  bool
	noInjection                               bool
	maxInjected                               int32
	skipControllers                           []string

	effort  string
	timeout time.Duration

	drain, outage, headroom []string
	preempt, unsteered      bool
}

var efforts = map[string]stowagev1.Effort{
	"fast":     stowagev1.Effort_EFFORT_FAST,
	"default":  stowagev1.Effort_EFFORT_DEFAULT,
	"thorough": stowagev1.Effort_EFFORT_THOROUGH,
}

var replicaChoices = map[string]stowagev1.Replicas{"min": stowagev1.Replicas_REPLICAS_MIN, "max": stowagev1.Replicas_REPLICAS_MAX}

// registerRules adds the flags that decide which pods are planned and where they may go.
func (f *optionFlags) registerRules(cmd *cobra.Command) {
	f.registerPreferences(cmd)
	flags := cmd.Flags()
	f.replicas = "current"
	addChoiceFlag(cmd, &f.replicas, "replicas", "", "how many replicas a workload with an autoscaler has", "current", "min", "max")
	flags.BoolVar(&f.cronJobs, "cron-jobs", false, "plan for one run of each CronJob")
	flags.StringVar(&f.now, "now", "", "plan as of `TIME`, such as 2026-03-07T12:00:00Z (default: when the cluster was read)")
	flags.BoolVar(&f.strict, "strict", false, "refuse an unknown field instead of warning about it")
	flags.BoolVar(&f.memoryPressure, "check-memory-pressure", false, "keep BestEffort pods off nodes under MemoryPressure")
	flags.BoolVar(&f.diskPressure, "check-disk-pressure", false, "keep pods off nodes under DiskPressure")
	flags.BoolVar(&f.pidPressure, "check-pid-pressure", false, "keep pods off nodes under PIDPressure")
	flags.BoolVar(&f.noInjection, "no-injection", false, "plan only for pods that exist, not for missing replicas")
	flags.Int32Var(&f.maxInjected, "max-injected-pods", 0, "plan for at most `N` missing replicas (default: all)")
	flags.StringSliceVar(&f.skipControllers, "skip-controller", nil,
		"plan no missing replicas of `[KIND/]NAMESPACE/NAME` (repeatable)")
}

// registerPreferences adds the flags that rank the valid plans.
func (f *optionFlags) registerPreferences(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.preferences = "respect"
	addChoiceFlag(cmd, &f.preferences, "preferences", "", "what to do with soft scheduling rules", "respect", "ignore")
	flags.BoolVar(&f.noSpread, "no-spread", false, "pack for price alone, without spreading replicas over machines and zones")
	flags.StringSliceVar(&f.maxShares, "max-share", nil,
		"prefer at most `KEY=PERCENT` of a workload on one machine, zone, type or value of a label (repeatable)")
}

// registerSearch adds the flags that say how hard to look.
func (f *optionFlags) registerSearch(cmd *cobra.Command) {
	f.registerEffort(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "give the best answer so far after `DURATION`, such as 30s (default: none)")
}

func (f *optionFlags) registerEffort(cmd *cobra.Command) {
	f.effort = "default"
	addChoiceFlag(cmd, &f.effort, "effort", "", "how hard to look for a lower price", "fast", "default", "thorough")
}

// registerScenario adds the flags that change the cluster, or what is asked of it.
func (f *optionFlags) registerScenario(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.drain, "drain", nil,
		"take out a `NODE`, or all that a label selector matches, and place their pods again (repeatable)")
	flags.StringArrayVar(&f.outage, "outage", nil,
		"let a `NODE` fail, or all that a label selector matches: they stay, tainted, and nothing is launched there (repeatable)")
	flags.BoolVar(&f.preempt, "preempt", false, "let a pod with no other place evict pods of lower priority")
	flags.StringArrayVar(&f.headroom, "headroom", nil, "keep room for `COUNT:SHAPE`, as in 3:shop/web or 2:cpu=4,memory=8Gi (repeatable)")
	flags.BoolVar(&f.unsteered, "unsteered", false, "plan for the choices that kube-scheduler makes when left to itself")
}

func (f *optionFlags) options() (*stowagev1.Options, error) {
	options := &stowagev1.Options{
		Effort:               efforts[f.effort],
		IgnorePreferences:    f.preferences == "ignore",
		Preempt:              f.preempt,
		CheckMemoryPressure:  f.memoryPressure,
		CheckDiskPressure:    f.diskPressure,
		CheckPidPressure:     f.pidPressure,
		Injection:            &stowagev1.InjectionOptions{Disabled: f.noInjection, MaxPods: f.maxInjected, SkipControllers: f.skipControllers},
		AllowSampleCatalogue: true,
		Strict:               f.strict,
		Unsteered:            f.unsteered,
		Replicas:             replicaChoices[f.replicas],
		CronJobs:             f.cronJobs,
		NoSpread:             f.noSpread,
	}
	switch {
	case f.timeout < 0:
		return nil, fmt.Errorf("--timeout: is %s, must not be negative", f.timeout)
	case f.timeout > 0:
		options.Timeout = durationpb.New(f.timeout)
	}
	if f.now != "" {
		now, err := time.Parse(time.RFC3339, f.now)
		if err != nil {
			return nil, fmt.Errorf("--now: is %q, must be an RFC 3339 time with its zone, such as 2026-03-07T12:00:00Z", f.now)
		}
		options.Now = timestamppb.New(now)
	}
	var err error
	if options.Drain, options.DrainSelectors, err = parseNodes("--drain", f.drain); err != nil {
		return nil, err
	}
	if options.Outage, options.OutageSelectors, err = parseNodes("--outage", f.outage); err != nil {
		return nil, err
	}
	for _, value := range f.maxShares {
		key, text, _ := strings.Cut(value, "=")
		percent, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), "%"), 64)
		if err != nil {
			return nil, fmt.Errorf("--max-share %q: must be KEY=PERCENT, as in zone=50", value)
		}
		options.MaxShares = append(options.MaxShares, &stowagev1.MaxShare{Key: strings.TrimSpace(key), Percent: percent})
	}
	for _, value := range f.headroom {
		headroom, err := parseHeadroom(value)
		if err != nil {
			return nil, fmt.Errorf("--headroom %q: %w", value, err)
		}
		options.Headroom = append(options.Headroom, headroom)
	}
	return options, nil
}

// parseNodes tells the names of nodes from label selectors.
func parseNodes(flag string, values []string) (names, selectors []string, err error) {
	for _, value := range values {
		switch {
		case strings.TrimSpace(value) == "":
			// An unset shell variable must not become the selector that matches every node.
			return nil, nil, errors.New(flag + ": is empty, must be a node's name or a label selector")
		case strings.ContainsAny(value, "=! /()"):
			selectors = append(selectors, value)
		default:
			names = append(names, strings.Split(value, ",")...)
		}
	}
	return names, selectors, nil
}

// parseHeadroom reads [NAME=]COUNT:SHAPE. The shape is a workload, or RESOURCE=QUANTITY pairs.
func parseHeadroom(value string) (*stowagev1.Headroom, error) {
	count, shape, _ := strings.Cut(value, ":")
	if shape == "" {
		return nil, errors.New("must be COUNT:SHAPE, as in 3:shop/web or 2:cpu=4,memory=8Gi")
	}
	headroom := &stowagev1.Headroom{Name: shape}
	if name, rest, named := strings.Cut(count, "="); named {
		headroom.Name, count = name, rest
	}
	replicas, err := strconv.ParseInt(count, 10, 32)
	if err != nil || replicas < 1 {
		return nil, fmt.Errorf("the count is %q, must be a whole number from 1 up", count)
	}
	headroom.Replicas = int32(replicas)
	if !strings.Contains(shape, "=") {
		headroom.Like = shape
		return headroom, nil
	}
	headroom.Requests = map[string]string{}
	for pair := range strings.SplitSeq(shape, ",") {
		resource, quantity, _ := strings.Cut(strings.TrimSpace(pair), "=")
		if resource == "" || quantity == "" {
			return nil, fmt.Errorf("%q must be RESOURCE=QUANTITY", pair)
		}
		if _, twice := headroom.Requests[resource]; twice {
			return nil, fmt.Errorf("%s is given twice", resource)
		}
		headroom.Requests[resource] = quantity
	}
	return headroom, nil
}
