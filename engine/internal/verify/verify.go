// Package verify checks that a plan keeps its promises.
//
// It is the engine's slow twin: it reads whole k8s.io/api objects, follows kube-scheduler's filters
// as plainly as it can, and shares no rule with the code that makes plans. It rejects a plan only on
// proof. What it can neither prove nor refute becomes a note.
package verify

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// A Rule names a kind of violation.
type Rule string

// The rules.
const (
	RuleComplete          Rule = "complete"
	RuleInjection         Rule = "injection"
	RuleNode              Rule = "node"
	RuleDrain             Rule = "drain"
	RuleProvisioner       Rule = "provisioner"
	RuleOffering          Rule = "offering"
	RulePrice             Rule = "price"
	RuleLimits            Rule = "limits"
	RuleLabels            Rule = "labels"
	RuleAlternatives      Rule = "alternatives"
	RuleMinValues         Rule = "min-values"
	RuleSummary           Rule = "summary"
	RuleHeadroom          Rule = "headroom"
	RuleAdmission         Rule = "admission"
	RuleGate              Rule = "scheduling-gate"
	RuleResources         Rule = "resources"
	RuleTaint             Rule = "taint"
	RuleNodeAffinity      Rule = "node-affinity"
	RulePressure          Rule = "node-pressure"
	RuleHostPort          Rule = "host-port"
	RuleVolume            Rule = "volume"
	RuleDevices           Rule = "devices"
	RuleAttachLimit       Rule = "attach-limit"
	RuleAffinity          Rule = "pod-affinity"
	RuleAntiAffinity      Rule = "pod-anti-affinity"
	RuleSpread            Rule = "topology-spread"
	RuleOrder             Rule = "order"
	RuleGang              Rule = "gang"
	RulePolicy            Rule = "placement-policy"
	RuleEviction          Rule = "eviction"
	RuleRemoval           Rule = "removal"
	RuleDoNotDisrupt      Rule = "do-not-disrupt"
	RuleUnownedPod        Rule = "unowned-pod"
	RulePodBudget         Rule = "pod-budget"
	RuleProvisionerBudget Rule = "provisioner-budget"
	RuleCap               Rule = "cap"
	RuleSteps             Rule = "steps"
	RuleSaving            Rule = "saving"
)

// A Violation is one broken promise.
type Violation struct {
	Rule    Rule
	Message string
}

// A Report holds the findings on one plan.
type Report struct {
	Violations []Violation
	Chains     [][]string        // planned pods that bear on each other, in an order that kube-scheduler accepts
	Misfits    map[string]string // why a planned pod cannot go to its host in any order
	Notes      []string
}

func (r *Report) add(rule Rule, format string, args ...any) {
	r.Violations = append(r.Violations, Violation{Rule: rule, Message: fmt.Sprintf(format, args...)})
}

// blame lays the latest violation on a planned pod.
func (r *Report) blame(p *pod) {
	if r.Misfits == nil {
		r.Misfits = map[string]string{}
	}
	r.Misfits[p.key] = r.Violations[len(r.Violations)-1].Message
}

func (r *Report) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Check holds a plan to its input. An error means that the check could not be made.
func Check(ctx context.Context, objects []manifest.Object, plan *Plan, opts Options) (*Report, error) {
	return inEachZone(func(g guess, r *Report) (*layout, error) {
		c := readCluster(objects, opts)
		c.guess = g
		if err := c.drain(); err != nil {
			return nil, err
		}
		return checkPlan(ctx, c, plan, r), ctx.Err()
	})
}

func checkPlan(ctx context.Context, c *cluster, plan *Plan, r *Report) *layout {
	l := layOut(c, plan, r)
	for i, g := range plan.Devices {
		c.hardware.stated[g.Pod], c.hardware.turn[g.Pod] = append(c.hardware.stated[g.Pod], g), cmp.Or(c.hardware.turn[g.Pod], i-len(plan.Devices))
	}
	for _, h := range l.hosts {
		c.checkHost(h, r)
	}
	c.storage.checkClaims(l.hosts, r)
	r.Chains = c.hardware.chain(l.checkBetweenPods(ctx, r))
	l.checkPolicies(r)
	l.checkGangs(r)
	l.checkQuotas(r)
	l.checkAlternatives(ctx, r)
	l.checkTotals(r)
	return l
}
