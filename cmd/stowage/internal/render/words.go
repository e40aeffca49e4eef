package render

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// HoursPerMonth is a twelfth of a year, as cloud price lists count it.
const HoursPerMonth = 730

type integer interface{ ~int | ~int32 }

// number writes 12345 as "12,345".
func number[N integer](n N) string { return groupDigits(strconv.Itoa(int(n))) }

// count writes "1 pod" or "2 pods".
func count[N integer](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func groupDigits(s string) string {
	end := strings.IndexByte(s+".", '.')
	for i := end - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Prices have no currency sign, because a catalogue names no currency.
func hourly(price float64) string { return groupDigits(strconv.FormatFloat(price, 'f', 4, 64)) }

// briefHourly drops the zeros that only a column needs.
func briefHourly(price float64) string {
	return strings.TrimSuffix(strings.TrimSuffix(hourly(price), "0"), "0")
}

func monthly(pricePerHour float64) string {
	return groupDigits(strconv.FormatFloat(pricePerHour*HoursPerMonth, 'f', 2, 64))
}

func hourlyAndMonthly(price float64) string {
	return fmt.Sprintf("%s an hour (%s a month)", briefHourly(price), monthly(price))
}

// percent rounds down, so that 100% means full.
func percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Floor(100*share+1e-9)) }

// gap compares what the real pods cost with the proven bound. It rounds up, to stay true.
func gap(s *stowagev1.Summary) string {
	price, bound := s.GetPricePerHour()-s.GetHeadroomPricePerHour(), s.GetLowerBoundPerHour()
	const noise = 1e-9 // sums of prices differ in their last bits
	switch {
	case price <= bound*(1+noise)+noise:
		return "the best possible"
	case bound <= 0:
		return "not proven close to the best possible"
	}
	tenths := max(1, math.Ceil(1000*(price/bound-1)-noise))
	return fmt.Sprintf("at most %s%% above the best possible", groupDigits(strconv.FormatFloat(tenths/10, 'f', -1, 64)))
}

// enumWords turns REASON_SOLD_OUT into "sold out".
func enumWords(value fmt.Stringer) string {
	name := value.String()
	if _, rest, ok := strings.Cut(name, "REASON_"); ok {
		name = rest
	}
	return strings.ToLower(wordBreaks.Replace(name))
}

var wordBreaks = strings.NewReplacer("DO_NOT_DISRUPT", "do-not-disrupt", "ANTI_", "anti-", "_", " ")

// some lists the first few of total names: "a, b and 7 more".
func some(names []string, total, few int) string {
	names = names[:min(len(names), few)]
	list := strings.Join(names, ", ")
	if rest := total - len(names); rest > 0 {
		return list + " and " + number(rest) + " more"
	}
	return list
}

func workloadName(w *stowagev1.WorkloadShare) string { return w.GetNamespace() + "/" + w.GetName() }

// podCounts says where a plan's pods went.
type podCounts struct{ OnNodes, OnMachines, Unplaced, Gated int }

func countPods(plan *stowagev1.Plan) podCounts {
	s := plan.GetSummary()
	counts := podCounts{OnNodes: int(s.GetPodsNominated()), OnMachines: int(s.GetPodsOnMachines()), Unplaced: Unplaced(plan)}
	counts.Gated = len(plan.GetErrors()) - counts.Unplaced
	return counts
}

func (c podCounts) Placed() int { return c.OnNodes + c.OnMachines }

func (c podCounts) Total() int { return c.Placed() + c.Unplaced + c.Gated }

// Unplaced counts the pods that wanted a place and got none. A gated pod does not want one yet.
func Unplaced(plan *stowagev1.Plan) int {
	n := 0
	for _, e := range plan.GetErrors() {
		if e.GetReason() != stowagev1.Reason_REASON_GATED {
			n++
		}
	}
	return n
}
