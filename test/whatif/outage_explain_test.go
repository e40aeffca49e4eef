package whatif_test

import (
	"testing"

	"github.com/stowage-project/stowage/engine"
)

func TestAnExplanationNamesTheNodesThatAreDown(t *testing.T) {
	in := read(t, docs(node("n1", "a"), node("n2", "b"), deployment("web", 1, 1)))
	e, err := engine.Explain(t.Context(), in, engine.ExplainOptions{Options: engine.Options{Outage: []string{"n1"}}, Pod: "web"})
	if err != nil {
		t.Fatal(err)
	}
	expectSaid(t, "{REASON_TAINT cannot run on a node that is down 1 [n1]}", e.Nodes)
}
