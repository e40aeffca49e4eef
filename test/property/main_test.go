// Package property_test holds the engine to its promises and aims on random clusters.
package property_test

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/generate"
)

// TestMain makes a plain run quick and repeatable. Flags on the command line override these.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true", "rapid.shrinktime": "10s"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A property returns an error for a case that breaks it. The error's text up to its first colon
// names the kind of fault.
type property func(context.Context, *world) error

// drawn keeps rapid from printing a whole case.
type drawn struct{ generate.Case }

func (drawn) GoString() string { return "a cluster" }

// check tries a property on random cases, and prints the smallest failing one as YAML.
func check(t *testing.T, cfg generate.Config, holds property) {
	cases := rapid.Custom(func(t *rapid.T) drawn {
		return drawn{generate.Cluster(generate.SourceFunc(func(n int) int { return draw(t, n) }), cfg)}
	})
	var failing *generate.Case
	defer func() {
		if failing != nil {
			c, err := dropObjects(t.Context(), *failing, holds)
			t.Logf("with fewer objects: %v\n%s", err, c.YAML())
		}
	}()
	rapid.Check(t, func(rt *rapid.T) {
		c := cases.Draw(rt, "case").Case
		if c.Options.Effort == engine.EffortThorough && len(c.Objects)%8 != 0 {
			c.Options.Effort = engine.EffortDefault // thorough would take most of the time, and adds little new code
		}
		if err := try(t.Context(), c, holds); err != nil {
			failing = &c
			rt.Fatal(err)
		}
	})
}

// draw returns an even choice from 0 to n-1. rapid's own integers favour small values, which would
// leave most of the generator's rules switched off; its bits are even, and still shrink towards 0.
func draw(t *rapid.T, n int) int {
	for {
		value := 0
		for span := 1; span < n; span *= 2 {
			value *= 2
			if rapid.Bool().Draw(t, "") {
				value++
			}
		}
		if value < n {
			return value
		}
	}
}

func try(ctx context.Context, c generate.Case, holds property) error {
	w, err := newWorld(c)
	if err != nil {
		return err
	}
	return holds(ctx, w)
}

func kindOf(err error) string {
	kind, _, _ := strings.Cut(err.Error(), ":")
	return kind
}

// dropObjects removes every object without which the case still fails in the same way.
func dropObjects(ctx context.Context, c generate.Case, holds property) (generate.Case, error) {
	fault := try(ctx, c, holds)
	for before := 0; fault != nil && before != len(c.Objects); {
		before = len(c.Objects)
		for i := before - 1; i >= 0; i-- {
			smaller := generate.Case{Objects: slices.Delete(slices.Clone(c.Objects), i, i+1), Options: c.Options}
			if err := try(ctx, smaller, holds); err != nil && kindOf(err) == kindOf(fault) {
				c, fault = smaller, err
			}
		}
	}
	return c, fault
}
