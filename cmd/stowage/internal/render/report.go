package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

var (
	//go:embed report/page.html
	reportPage string
	//go:embed report/style.css
	reportStyle string
	//go:embed report/machines.js
	reportScript string
)

// Rows of a list that are in view at first, and that the page holds at all.
const (
	reportOpenRows = 8
	reportMaxRows  = 500
)

// PlanReport writes a plan as one HTML page that loads nothing else.
func PlanReport(w io.Writer, plan *stowagev1.Plan) error { return newReport(plan).write(w) }

// ConsolidationReport writes a consolidation as one HTML page that loads nothing else.
func ConsolidationReport(w io.Writer, c *stowagev1.Consolidation) error {
	r := newReport(c.GetPlan())
	r.Title, r.Headline = "Consolidation", savingSentence(c)
	price, pods := removalTotals(c)
	r.Saving = &saving{
		PerHour: c.GetSavingPerHour(), RemovedPrice: price, Nodes: len(c.GetRemovals()), Pods: pods,
		Removals: listOf(c.GetRemovals()), Steps: listOf(steps(c)), Later: laterSentence(c),
		Kept: each(keptByReason(c), func(nodes []*stowagev1.KeptNode) keptGroup {
			return keptGroup{enumWords(nodes[0].GetReason()), listOf(nodes)}
		}),
	}
	return r.write(w)
}

// A report is what report/page.html shows.
type report struct {
	Title, Headline string
	Summary         *stowagev1.Summary
	Pods            podCounts
	Gap             string
	Fullness        []fullness
	Saving          *saving
	Drawing         drawing

	Failures              list[failure]
	Namespaces, Workloads list[costRow]
	Nominations           list[*stowagev1.Nomination]
	Evictions             list[*stowagev1.Eviction]
	Concessions           list[concession]
	Exposure              string
	Exposures             list[exposure]
	Headroom              []*stowagev1.HeadroomResult
	Warnings              list[*stowagev1.Warning]
}

type fullness struct{ Resource, Percent string }

type saving struct {
	PerHour, RemovedPrice float64
	Nodes, Pods           int
	Removals              list[*stowagev1.Removal]
	Kept                  []keptGroup
	Steps                 list[step]
	Later                 string
}

type keptGroup struct {
	Reason string
	Nodes  list[*stowagev1.KeptNode]
}

type costRow struct {
	cost
	Colour   string // a workload's; empty for a namespace
	Relative float64
}

// A list is split into the rows in view, those that a click shows, and a count of the rest.
type list[T any] struct {
	Open, Folded   []T
	Total, Omitted int
}

func listOf[T any](items []T) list[T] {
	held := min(len(items), reportMaxRows)
	open := held
	if held > reportOpenRows+2 {
		open = reportOpenRows
	}
	return list[T]{items[:open], items[open:held], len(items), len(items) - held}
}

func newReport(plan *stowagev1.Plan) *report {
	machines := fleet(plan.GetMachines())
	workloads := each(plan.GetWorkloadCosts(), costOf)
	drawn := slices.DeleteFunc(slices.Clone(workloads), func(c cost) bool { return c.Name == headroomName })
	colours := map[string]string{}
	for rank, c := range drawn {
		colours[c.Name] = colour(rank)
	}
	resources := machines.resources()
	return &report{
		Title: "Plan", Headline: podsSentence(countPods(plan)),
		Summary: plan.GetSummary(), Pods: countPods(plan), Gap: gap(plan.GetSummary()),
		Fullness: each(resources, func(name string) fullness {
			return fullness{shortResource(name, resources), machines.fullness(name)}
		}),
		Drawing:     newDrawing(machines, drawn),
		Failures:    listOf(failures(plan)),
		Namespaces:  costRows(each(plan.GetNamespaceCosts(), costOf), nil),
		Workloads:   costRows(workloads, colours),
		Nominations: listOf(busiestFirst(plan.GetNominations())),
		Evictions:   listOf(plan.GetEvictions()),
		Concessions: listOf(concessions(plan)),
		Exposure:    exposureSentence(plan.GetSummary().GetExposure()),
		Exposures:   listOf(exposures(plan)),
		Headroom:    plan.GetHeadroom(),
		Warnings:    listOf(plan.GetWarnings()),
	}
}

func costRows(costs []cost, colours map[string]string) list[costRow] {
	return listOf(each(costs, func(c cost) costRow { return costRow{c, colours[c.Name], ratio(c.Price, costs[0].Price)} }))
}

func (r *report) write(w io.Writer) error {
	// A browser hashes the script after it has normalised line ends.
	script := strings.ReplaceAll(reportScript, "\r\n", "\n")
	digest := sha256.Sum256([]byte(script))
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'",
		base64.StdEncoding.EncodeToString(digest[:]))

	page, err := template.New("page").Funcs(template.FuncMap{
		"policy":  func() string { return policy },
		"style":   func() template.CSS { return template.CSS(reportStyle) },
		"script":  func() template.JS { return template.JS(script) },
		"text":    Text,
		"brief":   briefHourly,
		"monthly": monthly,
		"words":   enumWords,
		"number":  func(n any) string { return groupDigits(fmt.Sprint(n)) },
		"count":   func(n int, noun string) string { return count(n, noun) },
		"int":     func(n int32) int { return int(n) },
		"float":   func(n int) float64 { return float64(n) },
		"width":   func(part, whole float64) string { return fmt.Sprintf("%.2f%%", 100*min(1, max(0, ratio(part, whole)))) },
		"some":    func(names []string, total int) string { return Text(some(names, total, glanceNames)) },
		"holds":   workloadCounts,

		"cutShortNote": func() string { return cutShortNote },
	}).Parse(reportPage)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, r); err != nil {
		return err
	}
	return out.Flush()
}
