package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// The plot's measures, in pixels.
const (
	plotWidth, plotTop    = 900, 70
	timeLeft, priceLeft   = 130, 540
	panelWidth, barHeight = 270, 13
	groupGap              = 12
)

// colours are from Okabe and Ito's palette, which stays distinct to colour-blind readers.
var colours = map[string]string{karpenterSide: "#999999", "fast": "#56b4e9", "default": "#0072b2", "thorough": "#009e73"}

// plot draws two panels of bars: time on a logarithmic scale, and price as a share of Karpenter's.
func plot(all []comparison) string {
	quickest, slowest, dearest := math.Inf(1), 0.0, 1.0
	for _, c := range all {
		for _, r := range c.results {
			share, _ := c.relativePrice(r)
			quickest, slowest, dearest = min(quickest, r.seconds), max(slowest, r.seconds), max(dearest, share)
		}
	}
	lowest, highest := math.Ceil(math.Log10(quickest))-1, math.Ceil(math.Log10(slowest))
	timeWidth := func(seconds float64) float64 { return panelWidth * (math.Log10(seconds) - lowest) / (highest - lowest) }

	var svg strings.Builder
	text := func(x, y float64, anchor, words string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(words))
	}
	bar := func(x, y, width float64, side, words string) {
		fmt.Fprintf(&svg, `<rect x="%.0f" y="%.0f" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, barHeight-2, colours[side])
		text(x+width+5, y+barHeight-3, "start", words)
	}

	for i, r := range all[0].results {
		bar(float64(timeLeft+150*i), 12, barHeight, r.side, label(r.side))
	}
	text(timeLeft, plotTop-16, "start", "Time to a plan (logarithmic, from "+duration(math.Pow(10, lowest))+")")
	text(priceLeft, plotTop-16, "start", "Price per hour, against Karpenter's first plan")
	y := float64(plotTop)
	for _, c := range all {
		text(timeLeft-10, y+float64(len(c.results)*barHeight)/2+3, "end", c.workload)
		for _, r := range c.results {
			took, price := duration(r.seconds), fmt.Sprintf("$%.2f", r.summary.PricePerHour)
			if r.summary.CutShort {
				took += ", stopped"
			}
			share, comparable := c.relativePrice(r)
			if !comparable && r.summary.PodsUnplaced > 0 {
				price += fmt.Sprintf(", %d pods unplaced", r.summary.PodsUnplaced)
			}
			bar(timeLeft, y, timeWidth(r.seconds), r.side, took)
			bar(priceLeft, y, panelWidth*share/dearest, r.side, price)
			y += barHeight
		}
		y += groupGap
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %.0f" font-family="sans-serif" font-size="11" fill="#222">
<title>Time and price of stowage and Karpenter</title>
<rect width="100%%" height="100%%" fill="#fff"/>
%s</svg>
`, plotWidth, y, svg.String())
}
