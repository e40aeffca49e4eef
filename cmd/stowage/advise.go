package main

import (
	"github.com/spf13/cobra"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/server"
)

var adviseMethod = method[*stowagev1.AdviseRequest, *stowagev1.Advice]{server.Advise, (*clients.Client).Advise}

func newAdviseCommand() *cobra.Command {
	var q question
	request := &stowagev1.AdviseRequest{}
	cmd := &cobra.Command{
		Use:   "advise -f PATH",
		Short: "Say which few node groups would run all pods cheapest",
		Long: `Advise plans all pods afresh, running and pending, and looks for the few instance
types that hold them cheapest. It proposes a node group for each type and zone,
with the taints of today's groups and the labels that pods select.

Exit status: 0 if every pod has a place, 3 if not, 1 if there is no answer.`,
		Example: `  stowage advise -f examples/groups
  stowage advise --context prod --catalogue ec2 --max-types 2`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			advice, err := ask(cmd, &q, adviseMethod, func(input *stowagev1.SolveRequest) *stowagev1.AdviseRequest {
				request.Input = input
				return request
			})
			if err != nil {
				return err
			}
			q.output.warn(cmd, advice.GetWarnings())
			if err := printReply(cmd, &q.output, advice, render.Advice); err != nil || advice.GetPodsUnplaced() == 0 {
				return err
			}
			return errIncomplete
		},
	}
	q.register(cmd)
	cmd.Flags().Int32Var(&request.MaxTypes, "max-types", 0, "propose at most `N` instance types, unless some pod fits none of them (default 3)")
	cmd.Flags().StringVar(&request.CapacityType, "capacity-type", "", "propose machines of this `TYPE`, such as spot (default on-demand)")
	q.registerRest(cmd)
	return cmd
}
