//go:build e2e

package scheduler

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/generate"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the seed of the first generated cluster")
	scale     = flag.Float64("scale", 1, "multiplies the number of generated clusters")
	saveDir   = flag.String("save", "", "a folder for the generated clusters that fail; by default they are printed")
)

func scaled(n int) int { return max(1, int(float64(n)**scale)) }

func inputOf(objects []runtime.Object) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true})
	in.AddObjects(engine.Source{Name: "generated"}, objects...)
	return in
}

// failCase reports a generated cluster on which a comparison failed, and ends the test if that has
// happened often.
func failCase(t *testing.T, failures *int, seed uint64, c generate.Case, err error) {
	t.Helper()
	input := c.YAML()
	if *saveDir != "" {
		path := filepath.Join(*saveDir, fmt.Sprintf("%s-%d.yaml", t.Name(), seed))
		check(t, os.WriteFile(path, []byte(input), 0o600))
		input = "the input is " + path
	}
	t.Errorf("seed %d: %v\n%s", seed, err, input)
	if *failures++; *failures == 10 {
		t.FailNow()
	}
}
