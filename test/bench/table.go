package main

import (
	"fmt"
	"strconv"
	"strings"
)

const tableHead = `| workload | solver | time | times as fast | peak MB | $/h | against Karpenter | bound | gap | machines | unplaced | violations |
| --- | --- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |
`

func (c comparison) rows() string {
	var rows strings.Builder
	peer, compared := c.karpenter()
	for _, r := range c.results {
		var speed, peak, saving, bound, gap string
		s, took := r.summary, duration(r.seconds)
		if s.CutShort {
			took += " (stopped)"
		}
		if r.peakBytes > 0 {
			peak = fmt.Sprintf("%.0f", float64(r.peakBytes)/1e6)
		}
		if r.side != karpenterSide {
			bound = fmt.Sprintf("%.2f", s.LowerBoundPerHour)
			if s.LowerBoundPerHour > 0 {
				gap = fmt.Sprintf("%.1f%%", 100*(s.PricePerHour/s.LowerBoundPerHour-1))
			}
			if compared {
				speed = figure(peer.seconds / r.seconds)
			}
			if peer.summary.CutShort {
				speed = "over " + speed
			}
			if share, ok := c.relativePrice(r); ok {
				saving = fmt.Sprintf("%+.1f%%", 100*(share-1))
			}
		}
		fmt.Fprintf(&rows, "| %s | %s | %s | %s | %s | %.2f | %s | %s | %s | %d | %d | %d |\n",
			c.workload, label(r.side), took, speed, peak, s.PricePerHour, saving, bound, gap, s.Machines, s.PodsUnplaced, len(r.violations))
	}
	return rows.String()
}

func label(side string) string {
	if side == karpenterSide {
		return "Karpenter"
	}
	return "stowage, " + side
}

func duration(seconds float64) string {
	if seconds < 1 {
		return figure(seconds*1000) + " ms"
	}
	return figure(seconds) + " s"
}

// figure keeps a decimal only where it matters.
func figure(x float64) string {
	if x < 10 {
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return strconv.FormatFloat(x, 'f', 0, 64)
}
