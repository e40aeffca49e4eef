package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
)

// The values of -o.
const (
	formatTable      = "table"
	formatWide       = "wide"
	formatJSON       = "json"
	formatYAML       = "yaml"
	formatHTML       = "html"
	formatMarkdown   = "markdown"
	formatNodeClaims = "nodeclaims"
)

type outputFlag struct {
	format string
}

// register adds -o, with the formats that every command has and any further ones.
func (f *outputFlag) register(cmd *cobra.Command, further ...string) {
	f.format = formatTable
	addChoiceFlag(cmd, &f.format, "output", "o", "what to print",
		append([]string{formatTable, formatWide, formatJSON, formatYAML}, further...)...)
}

func (f *outputFlag) layout(w io.Writer) render.Layout {
	return render.Layout{Wide: f.format == formatWide, Width: terminalWidth(w)}
}

func (f *outputFlag) warn(cmd *cobra.Command, warnings []*stowagev1.Warning) {
	render.Warnings(cmd.ErrOrStderr(), warnings, f.layout(cmd.ErrOrStderr()))
}

// printReply writes a reply in one of the formats that every command has.
func printReply[Reply proto.Message](
	cmd *cobra.Command, f *outputFlag, reply Reply, table func(io.Writer, Reply, render.Layout) error,
) error {
	switch out := cmd.OutOrStdout(); f.format {
	case formatJSON:
		return render.JSON(out, reply)
	case formatYAML:
		return render.YAML(out, reply)
	default:
		return table(out, reply, f.layout(out))
	}
}

// printPlanned writes a reply that is or holds a plan, and gives the plan's exit status.
func printPlanned[Reply proto.Message](cmd *cobra.Command, f *outputFlag, reply Reply, plan *stowagev1.Plan,
	table func(io.Writer, Reply, render.Layout) error, report func(io.Writer, Reply) error,
) error {
	f.warn(cmd, plan.GetWarnings())
	var err error
	switch f.format {
	case formatHTML:
		err = report(cmd.OutOrStdout(), reply)
	case formatNodeClaims:
		err = render.NodeClaims(cmd.OutOrStdout(), plan)
		if err == nil {
			err = render.Outcome(cmd.ErrOrStderr(), plan, f.layout(cmd.ErrOrStderr()))
		}
	default:
		err = printReply(cmd, f, reply, table)
	}
	if err == nil && render.Unplaced(plan) > 0 {
		return errIncomplete
	}
	return err
}

// terminalWidth is 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}
