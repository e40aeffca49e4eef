package main

import (
	"encoding/xml"
	"slices"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

func race(peer engine.Summary) comparison {
	return comparison{workload: "a<b", results: []result{
		{side: karpenterSide, seconds: 30, peakBytes: 2e8, summary: peer},
		{side: "fast", seconds: 0.05, peakBytes: 4e7, summary: engine.Summary{PricePerHour: 75, LowerBoundPerHour: 60, Machines: 7}},
	}}
}

func TestRowsCompareWithKarpenter(t *testing.T) {
	want := `| a<b | Karpenter | 30 s |  | 200 | 100.00 |  |  |  | 9 | 0 | 0 |
| a<b | stowage, fast | 50 ms | 600 | 40 | 75.00 | -25.0% | 60.00 | 25.0% | 7 | 0 | 0 |
`
	if got := race(engine.Summary{PricePerHour: 100, Machines: 9}).rows(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAnUnfinishedPlanIsNoPriceToCompareWith(t *testing.T) {
	want := `| a<b | Karpenter | 30 s (stopped) |  | 200 | 10.00 |  |  |  | 1 | 90 | 0 |
| a<b | stowage, fast | 50 ms | over 600 | 40 | 75.00 |  | 60.00 | 25.0% | 7 | 0 | 0 |
`
	if got := race(engine.Summary{PricePerHour: 10, Machines: 1, PodsUnplaced: 90, CutShort: true}).rows(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPlotDrawsPricesToScale(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Bars  []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(plot([]comparison{race(engine.Summary{PricePerHour: 100})})), &svg); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(svg.Texts, "a<b") {
		t.Errorf("no workload name among %q", svg.Texts)
	}
	if last := svg.Bars[len(svg.Bars)-1].Width; last != "202.5" {
		t.Errorf("the price bar is %s wide, want three quarters of %d", last, panelWidth)
	}
}
