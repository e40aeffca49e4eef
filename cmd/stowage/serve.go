package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/stowage-project/stowage/server"
)

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer over gRPC, with probes and metrics over HTTP",
		Long: `Serve answers the stowage.v1 API over gRPC and keeps only a cache between calls, so
run as many replicas as you need. On SIGTERM it finishes its calls and exits with 0.

Each flag can also be set by a variable: --max-queue by STOWAGE_MAX_QUEUE.`,
		Example: `  stowage serve
  stowage serve --listen :7411 --http-listen :7412 \
    --tls-cert tls.crt --tls-key tls.key --token-file tokens`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := setFlagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			config, err := flags.serverConfig(cmd)
			if err != nil {
				return err
			}
			flags.catalogue.log(config.Logger)
			return untilSignalled(cmd, func(ctx context.Context) error { return server.Run(ctx, config) })
		},
	}
	flags.register(cmd)
	return cmd
}
