package explain

import (
	"cmp"
	"fmt"
	"math"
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
		v.Rule, v.Text = cmp.Or(r.Guard.Cause, r.Rule), e.guardText(c, r)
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

// amountOf spells a need. It rounds up and amount rounds down, so that a shortage always shows.
func amountOf(resource string, n int64) string {
	if n == 1 && (resource == "pods" || resource == "nodes") {
		return "1 " + strings.TrimSuffix(resource, "s")
	}
	return spell(resource, n, math.Ceil) + " " + resource
}

func amount(resource string, n int64) string { return spell(resource, n, math.Floor) }

func spell(resource string, n int64, round func(float64) float64) string {
	switch {
	case resource == "cpu":
		return strconv.FormatFloat(float64(n)/1000, 'f', -1, 64)
	case model.InBytes(resource):
		for i, unit := range []string{"Ti", "Gi", "Mi", "Ki"} {
			if size := int64(1) << (40 - 10*i); n >= size {
				return strconv.FormatFloat(round(float64(n)/float64(size)*100)/100, 'f', -1, 64) + unit
			}
		}
	}
	return strconv.FormatInt(n, 10)
}
