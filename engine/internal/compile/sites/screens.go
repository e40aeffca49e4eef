package sites

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// Screen returns the one screen with that reason, sites and text.
func (x *Index) Screen(reason model.Reason, sites model.Set, text string) *model.Screen {
	key := screenKey{reason, x.Intern(sites).ID(), text}
	if x.screens[key] == nil {
		x.screens[key] = &model.Screen{Reason: reason, Sites: x.Intern(sites), Text: text}
	}
	return x.screens[key]
}

type screenKey struct {
	reason model.Reason
	sites  model.SetID
	text   string
}

// Refusal returns a screen that no site passes, for a fault of the pod's own.
func (x *Index) Refusal(reason model.Reason, text string) *model.Screen {
	s := x.Screen(reason, x.None, text)
	s.Whole = true
	return s
}

// LabelScreen returns a screen on one label.
func (x *Index) LabelScreen(reason model.Reason, r match.Requirement, text string) *model.Screen {
	s := x.Screen(reason, x.Matching(r), text)
	s.Label = x.Label(r.Key)
	return s
}

// KeyScreen returns the screen of a rule that needs a topology key on the site.
func (x *Index) KeyScreen(reason model.Reason, key, purpose string) *model.Screen {
	col := x.label(key)
	if col.needed[reason] == nil {
		col.needed[reason] = x.LabelScreen(reason, match.Requirement{Key: key, Operator: match.Exists},
			"needs a node with the label "+key+" for its "+purpose)
	}
	return col.needed[reason]
}

// Barring returns a screen that the given hosts fail, or nil if there are none. Which they are must follow from the text.
func (x *Index) Barring(reason model.Reason, text string, barred func(*hosts.Host) bool) *model.Screen {
	x.mu.Lock()
	defer x.mu.Unlock()
	passing, known := x.unbarred[text]
	if !known && slices.ContainsFunc(x.Hosts, barred) {
		passing = model.SetOf(len(x.Problem.Sites), func(site int) bool { return site >= len(x.Hosts) || !barred(x.Hosts[site]) })
	}
	if x.unbarred[text] = passing; passing == nil {
		return nil
	}
	return x.Screen(reason, passing, text)
}

// Passing returns the sites that pass every screen.
func (x *Index) Passing(screens []*model.Screen) model.Set {
	sets := append(make([]model.Set, 0, 16), x.All)
	for _, s := range screens {
		sets = append(sets, s.Sites)
	}
	return x.sets.Common(sets)
}

type scopeKey struct {
	key         string
	sites       model.SetID
	dropsFailed bool
}

// Scope returns the scope that divides those of the sites that have a label by its value.
func (x *Index) Scope(key string, sites model.Set) int { return x.ScopeThat(key, sites, false) }

// ScopeThat is Scope with a choice of what becomes of failed nodes; see model.Scope.
func (x *Index) ScopeThat(key string, sites model.Set, dropsFailed bool) int {
	sites = x.Both(sites, x.Having(key))
	id, known := x.scopes[scopeKey{key, sites.ID(), dropsFailed}]
	if known {
		return id
	}
	id, x.Problem.Scopes = len(x.Problem.Scopes), append(x.Problem.Scopes, model.Scope{Label: x.Label(key), Sites: sites, DropsFailed: dropsFailed})
	x.scopes[scopeKey{key, sites.ID(), dropsFailed}] = id
	if key == corev1.LabelHostname {
		for site := range x.All.Without(x.Having(key)).All() {
			x.Warn(intake.WarnMissingLabel, "node %s has no label %s, which rules between pods rely on", x.Hosts[site].Name, key)
		}
	}
	return id
}

// NewTally returns a tally that counts no pod yet.
func (x *Index) NewTally(scope int) int {
	x.Problem.Tallies = append(x.Problem.Tallies, model.Tally{Scope: scope})
	return len(x.Problem.Tallies) - 1
}

// NewToken returns a token that no pod holds yet.
func (x *Index) NewToken(use model.TokenUse) model.Token {
	x.Problem.Tokens = append(x.Problem.Tokens, use)
	return model.Token(len(x.Problem.Tokens) - 1)
}

// NewBudget returns a budget that nothing draws on yet.
func (x *Index) NewBudget(budget model.Budget) int {
	x.Problem.Budgets = append(x.Problem.Budgets, budget)
	return len(x.Problem.Budgets) - 1
}
