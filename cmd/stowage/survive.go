package main

import (
	"github.com/spf13/cobra"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/server"
)

var surviveMethod = method[*stowagev1.SurviveRequest, *stowagev1.SurvivalReport]{server.Survive, (*clients.Client).Survive}

func newSurviveCommand() *cobra.Command {
	var q question
	cmd := &cobra.Command{
		Use:   "survive -f PATH",
		Short: "Try the failure of each zone, of all spot capacity and of each node",
		Long: `Survive places the pending pods, and then tries on the cluster that results the
failure of each zone, of all spot capacity, and of each node. It says what stays
down, and what the recovery costs. "solve --outage" shows one failure in full.

Exit status: 0 if every pod has a place after every failure, 3 if not or if the
time ran out, 1 if there is no answer.`,
		Example: `  stowage survive -f examples/shop
  stowage survive --context prod --catalogue ec2 --replicas max`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := ask(cmd, &q, surviveMethod, func(input *stowagev1.SolveRequest) *stowagev1.SurviveRequest {
				return &stowagev1.SurviveRequest{Input: input}
			})
			if err != nil {
				return err
			}
			q.output.warn(cmd, report.GetWarnings())
			if err := printReply(cmd, &q.output, report, render.Survival); err != nil || render.Survives(report) {
				return err
			}
			return errIncomplete
		},
	}
	q.register(cmd)
	q.registerRest(cmd)
	return cmd
}
