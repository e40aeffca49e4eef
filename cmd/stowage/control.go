package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/cluster"
	"github.com/stowage-project/stowage/internal/control"
	"github.com/stowage-project/stowage/server"
)

func newControlCommand() *cobra.Command {
	var flags controlFlags
	cmd := &cobra.Command{
		Use:   "control",
		Short: "Run a cluster's scaling behind Karpenter, or only report what it would do",
		Long: `Control watches a cluster and reports what it costs, what it would cost, and what
the controller would do. It writes nothing.

With --act it takes over the NodePools and namespaces that have the label
stowage.dev/control=true: it holds their new pods, has Karpenter launch the planned
machines, sends each pod to its node, and consolidates. The Helm chart installs
the webhook and the guard that this needs.

Each flag can also be set by a variable: --max-spend by STOWAGE_MAX_SPEND.`,
		Example: `  stowage control --context prod --catalogue ec2
  stowage control status`,
		Args: cobra.NoArgs,
		RunE: flags.run,
	}
	flags.register(cmd)
	cmd.AddCommand(newControlStatusCommand(), newControlGuardCommand(), newControlHandBackCommand())
	return cmd
}

// operatorFlags are those of every command that runs in a cluster on the controller's behalf.
type operatorFlags struct {
	config  control.Config
	cluster clusterFlags
	log     logFlags
}

func (f *operatorFlags) register(cmd *cobra.Command) {
	f.config = control.DefaultConfig()
	cmd.Flags().SortFlags = false
	f.cluster.register(cmd)
	f.cluster.registerInCluster(cmd)
	f.log.register(cmd)
}

func (f *operatorFlags) registerHolding(cmd *cobra.Command) {
	cmd.Flags().Var(nonEmpty{&f.config.Namespace}, "namespace", "the controller's own `NAMESPACE`, which has its Lease and ledger")
	cmd.Flags().DurationVar(&f.config.MaxHold, "max-hold", f.config.MaxHold, "leave a pod to Karpenter once it has been held this long")
}

func (f *operatorFlags) connect(cmd *cobra.Command) (err error) {
	if err := setFlagsFromEnvironment(cmd.Flags()); err != nil {
		return err
	}
	if !f.cluster.given() {
		return errors.New("no cluster: give --kubeconfig, --context or --in-cluster")
	}
	if f.config.Log, err = f.log.logger(cmd); err != nil {
		return err
	}
	f.config.Cluster, err = cluster.New(cluster.Options(f.cluster.ClusterOptions))
	return err
}

func (f *operatorFlags) guard() *control.Guard {
	return control.NewGuard(f.config.Cluster, f.config.Namespace, f.config.MaxHold, f.config.Log)
}

type controlFlags struct {
	operatorFlags
	paths     []string
	catalogue catalogueFlag
	options   optionFlags
	remote    remoteFlags
	moveCost  float64
}

func (f *controlFlags) register(cmd *cobra.Command) {
	f.operatorFlags.register(cmd)
	c, flags := &f.config, cmd.Flags()
	flags.StringArrayVarP(&f.paths, "filename", "f", nil, "take instance types and node groups from the manifests at `PATH` (repeatable)")
	f.catalogue.register(cmd)
	flags.StringVar(&c.HTTPListen, "http-listen", c.HTTPListen, "`address` for probes, metrics and the status")

	flags.BoolVar(&c.Act, "act", false, "act on what is handed over, instead of only reporting")
	f.registerHolding(cmd)
	flags.StringVar(&c.WebhookListen, "webhook-listen", c.WebhookListen, "`address` for the webhook that holds new pods")
	flags.StringVar(&c.WebhookCertFile, "webhook-cert", "", "PEM `file` of the webhook's certificate")
	flags.StringVar(&c.WebhookKeyFile, "webhook-key", "", "PEM `file` of its key")
	flags.DurationVar(&c.BatchIdle, "batch-idle", c.BatchIdle, "launch for a batch once no pod has come for this long")
	flags.DurationVar(&c.BatchMax, "batch-max", c.BatchMax, "or once it has been open this long")
	flags.DurationVar(&c.Interval, "interval", c.Interval, "time between consolidations; a report is made every third")
	flags.DurationVar(&c.LaunchTimeout, "launch-timeout", c.LaunchTimeout, "give up a machine that is not ready after this long")
	flags.DurationVar(&c.ShunFor, "shun-for", c.ShunFor, "time for which an offering is not launched after a failure")
	flags.IntVar(&c.MaxLaunches, "max-launches", c.MaxLaunches, "launch at most `N` machines in any minute")
	flags.Float64Var(&c.MaxSpend, "max-spend", c.MaxSpend, "add at most this `AMOUNT` to the hourly price in any minute")
	flags.DurationVar(&c.LeaseDuration, "lease-duration", c.LeaseDuration, "time after which a silent leader is replaced")

	addMoveCostFlag(cmd, &f.moveCost)
	f.options.registerEffort(cmd)
	f.options.registerPreferences(cmd)
	f.remote.register(cmd)
}

func (f *controlFlags) run(cmd *cobra.Command, _ []string) (err error) {
	if err := f.connect(cmd); err != nil {
		return err
	}
	if f.config.Options, err = f.options.options(); err != nil {
		return err
	}
	if cmd.Flags().Changed("move-cost") {
		f.config.MoveCost = &f.moveCost
	}
	if err := f.readCatalogue(cmd); err != nil {
		return err
	}
	// The engine judges the options, so a wrong one stops the command here and does not pass for an outage.
	request := &stowagev1.ConsolidateRequest{Input: &stowagev1.SolveRequest{Options: f.config.Options}, MoveCostPerHour: f.config.MoveCost}
	if _, err := server.Consolidate(cmd.Context(), request, server.CallOptions{}); err != nil {
		return err
	}
	client, err := f.remote.connect(cmd)
	if err != nil {
		return err
	}
	if client != nil {
		defer client.Close()
	}
	f.config.Solver = newSolver(client, &f.remote)
	return untilSignalled(cmd, func(ctx context.Context) error { return control.Run(ctx, f.config) })
}

func (f *controlFlags) readCatalogue(cmd *cobra.Command) error {
	sources, err := f.catalogue.with(cmd, f.paths)
	if err != nil {
		return err
	}
	in := engine.NewInput(engine.InputOptions{Verifiable: true})
	for _, source := range sources {
		text, err := source.Open()
		if err != nil {
			return fmt.Errorf("%s: %w", source.Name, err)
		}
		in.AddText(cmd.Context(), engine.Source{Name: source.Name}, text)
		text.Close()
	}
	objects, err := in.Objects()
	if err != nil {
		return err
	}
	for _, object := range objects {
		switch o := object.(type) {
		case *engine.InstanceType:
			f.config.Catalogue = append(f.config.Catalogue, *o)
		case *engine.NodeGroup:
			f.config.Groups = append(f.config.Groups, o)
		}
	}
	if others := len(objects) - len(f.config.Catalogue) - len(f.config.Groups); others > 0 {
		f.config.Log.Warn("only instance types and node groups are taken from files; the rest comes from the cluster", zap.Int("ignored", others))
	}
	f.catalogue.log(f.config.Log)
	return nil
}

func newControlGuardCommand() *cobra.Command {
	var flags operatorFlags
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Let held pods go whenever no controller leads",
		Long: `Guard runs beside the controller, as a process of its own. When nobody has renewed
the controller's Lease for twice its duration, it lifts the gate from every held pod.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.connect(cmd); err != nil {
				return err
			}
			return untilSignalled(cmd, func(ctx context.Context) error {
				flags.guard().Watch(ctx)
				return nil
			})
		},
	}
	flags.register(cmd)
	flags.registerHolding(cmd)
	return cmd
}

func newControlHandBackCommand() *cobra.Command {
	var flags operatorFlags
	cmd := &cobra.Command{
		Use:   "hand-back",
		Short: "Let every held pod go, and give Karpenter back its pools",
		Long: `Hand-back undoes what a controller has left in a cluster: the gates on pods and the
pauses on NodePools. The chart runs it when it is uninstalled.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.connect(cmd); err != nil {
				return err
			}
			pods, pools, err := flags.guard().HandBack(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Pods let go: %d. NodePools given back: %d.\n", pods, pools)
			}
			return err
		},
	}
	flags.register(cmd)
	return cmd
}
