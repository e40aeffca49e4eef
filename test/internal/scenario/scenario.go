// Package scenario reads the data-driven tests in test/scenario/testdata.
//
// A scenario is a txtar file that opens with the rule it pins and holds up to three files:
// input.yaml, the manifests; options.yaml, an [Options]; and expect.yaml, an [Expect].
package scenario

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/stowage-project/stowage/engine"
)

// A Scenario is a small input with a known right answer.
type Scenario struct {
	Name    string
	Rule    string
	YAML    []byte // documents with "---" between them
	Options Options
	Expect  Expect
}

// Options are the engine's. At most one of the further fields is set, and asks that question
// instead of Solve.
type Options struct {
	engine.Options
	Consolidate *engine.ConsolidateOptions
	Capacity    *engine.CapacityOptions
	Explain     *engine.ExplainOptions
}

// Load reads the scenarios of a folder, in the order of their names.
func Load(dir string) ([]Scenario, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no scenario", dir)
	}
	scenarios := make([]Scenario, len(paths))
	for i, path := range paths {
		if err := scenarios[i].read(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return scenarios, nil
}

func (s *Scenario) read(path string) error {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return err
	}
	s.Name, s.Rule = strings.TrimSuffix(filepath.Base(path), ".txtar"), strings.TrimSpace(string(archive.Comment))
	expects := false
	for _, file := range archive.Files {
		switch file.Name {
		case "input.yaml":
			s.YAML = file.Data
		case "options.yaml":
			err = yaml.UnmarshalStrict(file.Data, &s.Options)
		case "expect.yaml":
			err, expects = yaml.UnmarshalStrict(file.Data, &s.Expect), true
		default:
			err = errors.New("is not a part of a scenario")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if s.Rule == "" || s.YAML == nil || !expects {
		return errors.New("a scenario needs an opening rule, input.yaml and expect.yaml")
	}
	return nil
}

// IsPlan reports whether the scenario calls Solve and expects a plan.
func (s *Scenario) IsPlan() bool {
	o := s.Options
	return o.Consolidate == nil && o.Capacity == nil && o.Explain == nil && s.Expect.Invalid == nil
}

// Input returns the scenario's objects, ready to be solved and verified.
func (s *Scenario) Input(ctx context.Context) *engine.Input { return read(ctx, s.YAML) }

// Shuffled returns the same objects in another order.
func (s *Scenario) Shuffled(ctx context.Context, seed uint64) *engine.Input {
	separator := []byte("\n---\n")
	documents := bytes.Split(s.YAML, separator)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
	return read(ctx, bytes.Join(documents, separator))
}

func read(ctx context.Context, text []byte) *engine.Input {
	in := engine.NewInput(engine.InputOptions{Verifiable: true})
	in.AddText(ctx, engine.Source{Name: "input.yaml"}, bytes.NewReader(text))
	return in
}
