//go:build e2e

package render

import (
	"io"
	"strconv"
	"testing"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

func TestReportInChromium(t *testing.T) {
	b := startBrowser(t)
	planPage := func(plan *stowagev1.Plan) string {
		return rendered(t, func(w io.Writer) error { return PlanReport(w, plan) })
	}
	consolidationPage := func(c *stowagev1.Consolidation) string {
		return rendered(t, func(w io.Writer) error { return ConsolidationReport(w, c) })
	}
	expect := func(script, want string) {
		b.t.Helper()
		if got := b.eval(script); got != want {
			b.t.Errorf("%s\n got: %s\nwant: %s", script, got, want)
		}
	}
	// Every page must fit its window, raise no error and load nothing but itself.
	run := func(name, html string, width int, scheme string, steps func()) {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.open(html, width, scheme)
			b.screenshot(name)
			steps()
			expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
			if len(b.problems) > 0 || len(b.requests) != 1 {
				t.Errorf("problems: %v\nrequests: %v", b.problems, b.requests)
			}
		})
	}
	const openEverything = `all("details:not([open]) > summary").forEach((s) => s.click());`
	search := func(text string) {
		b.eval(`const input = all("#filter")[0]; input.value = ` + strconv.Quote(text) + `; input.dispatchEvent(new Event("input"))`)
	}

	run("plan", planPage(fullPlan(t)), 1200, "light", func() {
		expect(`all("#price b")[0].textContent`, "at most 3.3% above the best possible")
		expect(`all(".zone h3").map((h) => h.textContent)`, "[zone-a zone-b]")
		expect(`new Set(all(".zone").map((z) => z.offsetTop)).size`, "1")
		expect(`all("#namespaces .cost").map((r) => r.firstChild.textContent + "=" + r.lastChild.textContent)`,
			"[ml=876.00 shop=292.00 (headroom)=73.00]")
		expect(`all(".failure .tag").map((tag) => tag.textContent)`, "[sold out insufficient resources gated]")
		// On general-1, web takes 1500m and DaemonSets 100m of 2 cpu.
		expect(`const bar = all(".bar")[0]; [...bar.children].map((i) => Math.round(100 * i.offsetWidth / bar.offsetWidth))`, "[75 5]")

		b.eval(openEverything)
		expect(`all(".contents")[0].innerText.includes("If sold out: c.xlarge, m.xlarge.")`, "true")
		b.screenshot("plan-open")
		b.eval(`all("#legend button").find((button) => button.textContent === "ml/train").click()`)
		expect(`all(".group b").map((b) => b.textContent)`, "[1 × g.xlarge]")
	})

	run("consolidation", consolidationPage(fullConsolidation(t)), 1200, "dark", func() {
		expect(`all("h1")[0].textContent`, "Remove 2 of 5 nodes and move 10 pods to save 0.80 an hour (584.00 a month).")
		expect(`all("#kept .tag").map((tag) => tag.textContent)`, "[receives pods do-not-disrupt]")
	})

	run("phone", consolidationPage(fullConsolidation(t)), 380, "light", func() { b.eval(openEverything) })

	run("empty", planPage(&stowagev1.Plan{Summary: &stowagev1.Summary{}}), 1200, "light", func() {
		expect(`all("h1")[0].textContent`, "No pod is waiting for a place.")
	})

	run("hostile", consolidationPage(poisoned(fullConsolidation(t))), 1200, "light", func() {
		b.eval(openEverything)
		expect(`[all("img").length, all("script").length, typeof hacked]`, "[0 2 undefined]")
		expect(`all(".zone h3")[0].textContent`, "zone-a"+Text(hostile))
		expect(`all("#removals .row span")[0].textContent`, "node-c"+Text(hostile))
	})

	run("large", planPage(largePlan(5000)), 1200, "light", func() {
		// The page is quick because it is small, which can be tested without a clock.
		expect(`all("*").length < 15000 && document.body.offsetHeight < 3000`, "true")
		t.Logf("loaded in %s ms", b.eval(`Math.round(performance.getEntriesByType("navigation")[0].loadEventStart)`))

		search("general-4999")
		expect(`all(".group b").map((b) => b.textContent)`, "[1 of 42 × type-39]")
		search("")
		b.eval(`for (let more; (more = all("#zones .more")).length > 0; ) more.forEach((button) => button.click())`)
		expect(`all(".mix summary .num").reduce((sum, n) => sum + Number(n.textContent.slice(1) || 1), 0)`, "5000")
	})
}
