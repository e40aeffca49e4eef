package hosts

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
)

// drain takes out the nodes that the options name, and then brings down those of the outage.
func (c *reader) drain(options Options) {
	for _, h := range c.pick("drain", options.Drain, options.DrainSelectors) {
		h.Drained = true
	}
	for _, h := range c.pick("outage", options.Outage, options.OutageSelectors) {
		if !h.Down {
			h.Down, h.Taints = true, append(slices.Clip(h.Taints), Unreachable)
		}
	}
}

// Unreachable is the taint by which a node that has failed turns pods away.
var Unreachable = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}

// pick returns the hosts that an option names or selects. Nothing that it selects is launched.
func (c *reader) pick(option string, names, selectors []string) (picked []*Host) {
	for i, name := range names {
		if h := c.ByName[name]; h != nil {
			picked = append(picked, h)
		} else {
			c.FaultOption(fmt.Sprintf("%s[%d]", option, i), "is %q, which names no node of the input", name)
		}
	}
	for i, text := range selectors {
		lost, err := parseSelector(text)
		if err != nil {
			c.FaultOption(fmt.Sprintf("%s_selectors[%d]", option, i), "is %q, which is no label selector: %v", text, err)
			continue
		}
		c.Lost = append(c.Lost, lost)
		before := len(picked)
		for _, h := range c.Hosts {
			if match.AllHold(lost, h.Label) {
				picked = append(picked, h)
			}
		}
		if len(picked) == before {
			c.Warn(intake.WarnNoMatch, "no node matches the %s selector %q", option, text)
		}
	}
	return picked
}

func parseSelector(text string) ([]match.Requirement, error) {
	parsed, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, err
	}
	if len(parsed) == 0 {
		return nil, errors.New("it is empty")
	}
	operators := map[string]string{
		"=": match.In, "==": match.In, "in": match.In, "!=": match.NotIn, "notin": match.NotIn,
		"exists": match.Exists, "!": match.DoesNotExist, "gt": "Gt", "lt": "Lt",
	}
	var all []match.Requirement
	for _, r := range parsed {
		all = append(all, match.Requirement{Key: r.Key(), Operator: operators[string(r.Operator())], Values: r.ValuesUnsorted()})
	}
	return all, nil
}
