package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/server"
)

var diffMethod = method[*stowagev1.DiffRequest, *stowagev1.DiffReport]{server.Diff, (*clients.Client).Diff}

type diffFlags struct {
	question
	before, after []string
	maxIncrease   string
}

func newDiffCommand() *cobra.Command {
	var f diffFlags
	cmd := &cobra.Command{
		Use:   "diff --before PATH --after PATH [-f PATH]",
		Short: "Say what a change does to the cost, and play its rollouts",
		Long: `Diff says what a change does to the cost, by namespace and workload, and which
pods gain or lose a place. Where a template changes it plays the rollout, and
says what that launches on the way or where it sticks.

-f and --context give what the two sides have in common. If that has nodes, the
change is applied to that cluster.

Exit status: 4 if the cost rises by more than --max-increase, else 3 if a pod
loses its place or a rollout sticks, else 0. It is 1 if there is no answer.`,
		Example: `  stowage diff --before old/ --after new/ --catalogue ec2 --max-increase 10%
  helm template ./chart | stowage diff --before released.yaml --after - --context prod -f catalogue.yaml -o markdown`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	cmd.Flags().StringArrayVar(&f.before, "before", nil, "the manifests before the change, at `PATH` as for -f (repeatable)")
	cmd.Flags().StringArrayVar(&f.after, "after", nil, "the manifests after it, at `PATH` (repeatable)")
	cmd.Flags().Var(nonEmpty{&f.maxIncrease}, "max-increase", "exit with 4 if the cost rises by more than `LIMIT`: 0.5 (an hour), 300/month or 10%")
	f.input.optional = true
	f.register(cmd, formatMarkdown)
	f.registerRest(cmd)
	return cmd
}

func (f *diffFlags) run(cmd *cobra.Command) error {
	allowed, err := parseIncrease(f.maxIncrease)
	if err != nil {
		return err
	}
	request, err := f.readSides(cmd)
	if err != nil {
		return err
	}
	report, err := ask(cmd, &f.question, diffMethod, func(input *stowagev1.SolveRequest) *stowagev1.DiffRequest {
		request.Input = input
		return request
	})
	if err != nil {
		return err
	}
	f.output.warn(cmd, report.GetWarnings())
	if f.output.format == formatMarkdown {
		err = render.DiffMarkdown(cmd.OutOrStdout(), report)
	} else {
		err = printReply(cmd, &f.output, report, render.Diff)
	}
	const rounding = 1e-9
	switch {
	case err != nil:
		return err
	case allowed != nil && report.GetDeltaPerHour() > allowed(report.GetBeforePerHour())+rounding:
		fmt.Fprintf(cmd.ErrOrStderr(), "The cost rises by more than --max-increase %s.\n", render.Text(f.maxIncrease))
		return errTooDear
	case render.Harms(report):
		return errIncomplete
	}
	return nil
}

func (f *diffFlags) readSides(cmd *cobra.Command) (*stowagev1.DiffRequest, error) {
	readers := slices.DeleteFunc([][]string{f.before, f.after, f.input.paths}, func(paths []string) bool { return !slices.Contains(paths, stdinPath) })
	switch {
	case f.before == nil || f.after == nil:
		return nil, errors.New("give both --before PATH and --after PATH; an empty file stands for nothing")
	case len(readers) > 1:
		return nil, errors.New("only one of --before, --after and -f can read standard input")
	}
	var sides [2][]*stowagev1.Object
	for i, paths := range [][]string{f.before, f.after} {
		sources, err := new(catalogueFlag).with(cmd, paths)
		if err != nil {
			return nil, err
		}
		packed, err := packRequest(sources, nil)
		if err != nil {
			return nil, err
		}
		sides[i] = packed.GetObjects()
	}
	return &stowagev1.DiffRequest{Before: sides[0], After: sides[1]}, nil
}

// parseIncrease returns what gives the most that an hourly price may rise by. It is nil for no limit.
func parseIncrease(text string) (func(price float64) float64, error) {
	if text == "" {
		return nil, nil
	}
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	number, monthly := strings.CutSuffix(number, "/month")
	limit, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(number, "/hour")), 64)
	if err != nil || !(limit >= 0) || percent && monthly {
		return nil, fmt.Errorf("--max-increase: is %q, must be an amount for an hour such as 0.5, one such as 300/month, or a share such as 10%%", text)
	}
	return func(price float64) float64 {
		switch {
		case percent:
			return price * limit / 100
		case monthly:
			return limit / render.HoursPerMonth
		}
		return limit
	}, nil
}
