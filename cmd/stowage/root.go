package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func newRootCommand(program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "stowage",
		Short: "Plan where Kubernetes pods go and which machines to launch",
		Long: `Stowage reads Kubernetes manifests or a live cluster, and plans where the pending
pods go and the cheapest machines to launch for them. Only "control --act"
changes a cluster.`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl stowage"}
	}
	root.SetVersionTemplate("stowage {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee '%s --help'", err, cmd.CommandPath())
	})

	addGroup(root, "Decide:",
		newSolveCommand(), newConsolidateCommand(), newCapacityCommand(), newExplainCommand(), newVerifyCommand())

	addGroup(root, "Ask before you ship:", newDiffCommand(), newSurviveCommand(), newAdviseCommand())

	addGroup(root, "Prepare input:", newSnapshotCommand(), newCatalogueCommand())

	addGroup(root, "Run as a service:", newServeCommand(), newControlCommand())

	root.AddCommand(newVersionCommand())
	return root
}

// addGroup adds commands under one heading of the help.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
