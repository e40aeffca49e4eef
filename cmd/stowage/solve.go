package main

import (
	"github.com/spf13/cobra"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/server"
)

var solveMethod = method[*stowagev1.SolveRequest, *stowagev1.Plan]{server.Solve, (*clients.Client).Solve}

func newSolveCommand() *cobra.Command {
	var q question
	cmd := &cobra.Command{
		Use:   "solve -f PATH",
		Short: "Place pending pods on existing nodes and the cheapest new machines",
		Long: `Solve places pending pods and missing replicas on existing nodes, and on the
cheapest machines that may be launched for the rest.

Exit status: 0 if every pod has a place (gated pods aside), 3 if a plan was
printed but some pod has none, 1 if there is no plan.`,
		Example: `  stowage solve -f examples/shop
  helm template ./chart | stowage solve -f - -f catalogue.yaml -o json
  stowage solve -f examples/shop --outage topology.kubernetes.io/zone=us-east-1a
  stowage solve -f examples/shop -o html > plan.html`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := ask(cmd, &q, solveMethod, func(input *stowagev1.SolveRequest) *stowagev1.SolveRequest { return input })
			if err != nil {
				return err
			}
			return printPlanned(cmd, &q.output, plan, plan, render.Plan, render.PlanReport)
		},
	}
	q.register(cmd, formatHTML, formatNodeClaims)
	q.options.registerScenario(cmd)
	q.registerRest(cmd)
	return cmd
}
