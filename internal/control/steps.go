package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stowage-project/stowage/engine"
)

// successorLimit is how long after a step's nodes are gone its seats are kept for pods that have yet to be made again.
const successorLimit = 10 * time.Second

func (l *ledger) stepOf(node string) *step {
	for _, s := range l.Steps {
		if _, removes := s.Nodes[node]; removes {
			return s
		}
	}
	return nil
}

// moves returns the pods whose successors a step still keeps seats for.
func (l *ledger) moves(s *step) (pods []string) {
	for key, seat := range l.Seats {
		if _, removes := s.Nodes[seat.From]; removes {
			pods = append(pods, key)
		}
	}
	slices.Sort(pods)
	return pods
}

// followSteps drains the steps in their order, each once its machines are ready and if it still holds.
func (l *leader) followSteps(ctx context.Context, w *world) error {
	for _, s := range slices.Clone(l.Steps) {
		if !s.Draining.IsZero() {
			if err := l.followDrain(ctx, w, s); err != nil {
				return err
			}
			continue
		}
		if at := slices.IndexFunc(s.Claims, func(claim string) bool { return l.Launches[claim] == nil && !w.lasts(claim) }); at >= 0 {
			l.abandon(w, s, "its replacement "+s.Claims[at]+" did not come up")
			continue
		}
		if slices.ContainsFunc(s.Claims, func(claim string) bool { return !w.ready(claim) }) {
			return nil
		}
		objection, err := l.objection(ctx, w, s)
		if err != nil {
			return err
		}
		if objection != "" {
			l.abandon(w, s, objection)
			continue
		}
		s.Draining = w.now
		if err := l.save(ctx); err != nil {
			return err
		}
		l.metrics.steps.WithLabelValues("drained").Inc()
		l.metrics.moved.Add(float64(len(l.moves(s))))
		l.onSources(w, s, corev1.EventTypeNormal, "Consolidating", fmt.Sprintf(
			"a step removes %d nodes, launches %d and moves %d pods, to save %.4f an hour", len(s.Nodes), len(s.Claims), len(l.moves(s)), s.Saving))
		if err := l.followDrain(ctx, w, s); err != nil {
			return err
		}
	}
	return nil
}

// objection has the verifier judge a step against the cluster as it is now: room, rules, marks and every budget.
func (l *leader) objection(ctx context.Context, w *world, s *step) (string, error) {
	next, err := l.foresee(ctx, w, false)
	if err != nil {
		return "", err
	}
	next.confineTo(w.paused())
	for name, pool := range next.pools {
		// As in Karpenter, a pod that leaves while the replacement starts does not begin the wait anew.
		if after, _, _ := unstructured.NestedString(pool.Object, consolidateAfterPath...); after != "Never" {
			next.setInPool(name, "0s", consolidateAfterPath...)
		}
	}
	moves, leaving := l.moves(s), map[string]int{}
	for _, key := range moves {
		leaving[l.Seats[key].From]++
	}
	c := &engine.Consolidation{Plan: l.planOf(w, moves)}
	for _, node := range slices.Sorted(maps.Keys(s.Nodes)) {
		c.Removals = append(c.Removals, engine.Removal{Node: node, PricePerHour: s.Nodes[node], Pods: leaving[node]})
		c.SavingPerHour += s.Nodes[node]
	}
	in, options := toVerify(next, l.Catalogue)
	found, err := engine.VerifyConsolidation(ctx, in, c, engine.ConsolidateOptions{Options: options})
	if err != nil {
		return "", err
	}
	for _, v := range found.Violations {
		if v.Rule != "complete" { // of the list of nodes that stay, which a step lacks
			return v.Message, nil
		}
	}
	return "", nil
}

// followDrain deletes a step's claims, and closes it when its nodes are gone. A drain that a budget
// holds up goes on under Karpenter, but in the end keeps no later step waiting.
func (l *leader) followDrain(ctx context.Context, w *world, s *step) (failures error) {
	claims, left := w.claimsByNode(), false
	for node := range s.Nodes {
		left = left || w.nodes[node] != nil
		if claim := claims[node]; claim != nil && claim.GetDeletionTimestamp() == nil {
			if w.now.Sub(s.Draining) > time.Minute {
				l.abandon(w, s, "its check is too old")
				return failures
			}
			failures = errors.Join(failures, l.deleteClaim(ctx, w, claim))
		}
	}
	if !left && s.emptied.IsZero() {
		s.emptied = w.now
	}
	if !left && (len(l.moves(s)) == 0 || w.now.Sub(s.emptied) > successorLimit) || w.now.Sub(s.Draining) > l.LaunchTimeout {
		l.drop(s)
	}
	return failures
}

// abandon leaves a step's machines for the next consolidation to use or remove.
func (l *leader) abandon(w *world, s *step, why string) {
	l.metrics.steps.WithLabelValues("abandoned").Inc()
	l.onSources(w, s, corev1.EventTypeWarning, "StepAbandoned", "the node stays: "+why)
	l.drop(s)
}

func (l *ledger) drop(s *step) {
	for _, key := range l.moves(s) {
		delete(l.Seats, key)
	}
	l.Steps, l.dirty = slices.DeleteFunc(l.Steps, func(other *step) bool { return other == s }), true
}

func (l *leader) onSources(w *world, s *step, eventType, reason, message string) {
	claims := w.claimsByNode()
	for node := range s.Nodes {
		if claim := claims[node]; claim != nil {
			l.onClaim(claim, eventType, reason, message)
		}
	}
}
