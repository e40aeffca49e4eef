package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/stowage-project/stowage/server"
)

// inputFlags say where a command's objects come from.
type inputFlags struct {
	paths     []string
	cluster   clusterFlags
	catalogue catalogueFlag
	optional  bool // the command has other input
}

func (f *inputFlags) register(cmd *cobra.Command) {
	addFileFlag(cmd, &f.paths)
	f.catalogue.register(cmd)
	f.cluster.register(cmd)
}

// sources finds the input. Files are opened only when they are read.
func (f *inputFlags) sources(cmd *cobra.Command) ([]server.Source, error) {
	if len(f.paths) == 0 && !f.cluster.given() && !f.optional {
		return nil, errors.New("no input: give -f PATH, where PATH is a file, a folder, or - for standard input, " +
			"or name a cluster with --kubeconfig or --context")
	}
	files, err := findFiles(f.paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	sources, err := f.catalogue.sources(f.cluster.given())
	if err != nil {
		return nil, err
	}
	if f.cluster.given() {
		objects, err := server.ReadCluster(cmd.Context(), f.cluster.ClusterOptions)
		if err != nil {
			return nil, err
		}
		sources = append(sources, server.Source{Name: "cluster", Objects: objects})
	}
	for _, file := range files {
		sources = append(sources, server.Source{Name: file.name, Open: file.open, Overlay: f.cluster.given()})
	}
	return sources, nil
}
