// Command stowage plans where Kubernetes pods go and which machines to launch for them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/stowage-project/stowage/cmd/stowage/internal/render"
	"github.com/stowage-project/stowage/engine"
)

// The exit statuses. 2 is left to Go, which uses it for a crash.
const (
	exitOK         = 0
	exitNoAnswer   = 1
	exitIncomplete = 3
	exitTooDear    = 4
)

// errIncomplete ends a command whose answer is printed but is bad news: a pod without a place, or
// a plan that breaks a rule.
var errIncomplete = errors.New("the answer is not a full success")

// errTooDear ends a diff that is printed, and past --max-increase.
var errTooDear = errors.New("the cost rises by too much")

func main() {
	os.Exit(run(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}

// run executes a command line, whose first word is the program, and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(args[0])
	root.SetArgs(args[1:])
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitOK
	case errors.Is(err, errIncomplete):
		return exitIncomplete
	case errors.Is(err, errTooDear):
		return exitTooDear
	default:
		printError(stderr, err)
		return exitNoAnswer
	}
}

func printError(w io.Writer, err error) {
	if invalid, ok := errors.AsType[*engine.InputError](err); ok && len(invalid.Faults) > 0 {
		for _, fault := range invalid.Faults {
			fmt.Fprintln(w, "error:", render.Text(fault.String()))
		}
		if invalid.Omitted > 0 {
			fmt.Fprintf(w, "error: and %d more\n", invalid.Omitted)
		}
		return
	}
	// Further lines are indented, so that quoted input cannot pass for a message of ours.
	prefix := "error: "
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(line)
		if line != "" {
			fmt.Fprintln(w, prefix+render.Text(line))
			prefix = "  "
		}
	}
}
