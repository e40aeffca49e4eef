package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/model"
)

func stageOf(r constraint.Refusal) stage {
	switch r.Rule {
	case model.Accepted:
		return stageAccepted
	case model.Resources:
		return stageSize
	case model.HostPort:
		return stagePort
	case model.Volume:
		return stageVolume
	case model.MinTypes:
		return stageMinValues
	case model.SoldOut:
		return stageSoldOut
	case model.Limit:
		return stageLimit
	}
	return stageOtherPods
}

// word puts into words a refusal by one host, other than by a screen.
func (e *Explainer) word(c *model.Class, r constraint.Refusal) Verdict {
	v := Verdict{Rule: r.Rule, stage: stageOf(r)}
	switch {
	case !r.Refused():
		v.Text = "has room for it"
	case r.Guard != nil:
		v.Rule, v.Text = cmp.Or(r.Guard.Cause, r.Rule), e.guardText(r)
	case r.Rule == model.HostPort:
		v.Text = "needs host port " + port(c.Ports[r.Item]) + ", which is taken"
	case r.Rule == model.Volume:
		v.Text = c.Claims[r.Item].Text + ", and all that are in reach are taken"
	case r.Rule == model.Resources:
		name := e.Resources[r.Item]
		v.Rule, v.Text = resourceRule(name), fmt.Sprintf("needs %s; %s left", amountOf(name, r.Got), amount(name, max(r.Limit, 0)))
	default:
		v.Text = "a new machine would break the topology spread or anti-affinity of pods that have a place"
	}
	return v
}

func (e *Explainer) guardText(r constraint.Refusal) string {
	g, key := r.Guard, e.Label(r.Guard.Tally).Key
	switch {
	case g.Cause != model.Accepted:
		return g.Text
	case r.Item == model.None:
		return "needs a node with the label " + key + " for its " + g.Text
	case g.Rule == model.Affinity && e.Occupied(g.Tally) == 0:
		return "has " + g.Text + ", and no such pod runs or has a place"
	case g.Rule == model.Affinity:
		return "has " + g.Text + ", and there is no room for it beside those pods"
	case g.Rule == model.AntiAffinity:
		return fmt.Sprintf("is kept off by %s: such pods are in every domain that it may use (%d in all)", g.Text, e.Occupied(g.Tally))
	case g.Rule == model.Spread:
		text := fmt.Sprintf("would break its %s (maxSkew %d", g.Text, g.Limit)
		if g.MinDomains > 1 {
			text += fmt.Sprintf(", minDomains %d", g.MinDomains)
		}
		return text + fmt.Sprintf("): the domains with room for it hold %d, and may take one only at %d or fewer", r.Got, r.Limit)
	}
	return fmt.Sprintf("would break %s: the domains with room for it hold %d, and the cap is %d; it needs another domain", g.Text, r.Got, r.Limit+1)
}

func resourceRule(name string) model.Rule {
	if strings.HasPrefix(name, model.AttachmentPrefix) {
		return model.Volume
	}
	return model.Resources
}

func port(p model.Port) string {
	text := strconv.Itoa(int(p.Number)) + "/" + p.Protocol
	if p.Address != "" {
		return p.Address + ":" + text
	}
	return text
}

func amountOf(resource string, n int64) string { return amount(resource, n) + " " + resource }

// amount rounds down, so that what is on offer is never overstated.
func amount(resource string, n int64) string {
	switch {
	case resource == "cpu":
		return strconv.FormatFloat(float64(n)/1000, 'f', -1, 64)
	case model.InBytes(resource):
		for i, unit := range []string{"Ti", "Gi", "Mi", "Ki"} {
			if size := int64(1) << (40 - 10*i); n >= size {
				return strconv.FormatFloat(float64(int64(float64(n)/float64(size)*100))/100, 'f', -1, 64) + unit
			}
		}
	}
	return strconv.FormatInt(n, 10)
}
