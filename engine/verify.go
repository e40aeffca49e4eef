package engine

import (
	"context"
	"errors"
)

// A Verification is an independent checker's finding on a plan. A valid plan has no Violations.
type Verification struct {
	Violations []Violation
	// Order lists the planned pods in an order that kube-scheduler accepts, with the machines
	// launched and the evicted pods gone. It leaves out pods for which no such place was found.
	Order []string
	// Notes say what could not be checked.
	Notes []string
}

// A Violation is one way in which a plan breaks a promise.
type Violation struct {
	Rule    string // a short, stable name such as "resources" or "topology-spread"
	Message string
}

// Verify checks a plan against the input and options that it was made for, with code that shares no
// rule with [Solve]. The input must have been made with [InputOptions.Verifiable].
func Verify(ctx context.Context, in *Input, plan *Plan, opts Options) (*Verification, error) {
	return nil, errors.New("engine: not implemented")
}

// VerifyConsolidation checks that the nodes may be removed, that the saving is as stated, and the
// plan for their pods as [Verify] does.
func VerifyConsolidation(ctx context.Context, in *Input, c *Consolidation, opts ConsolidateOptions) (*Verification, error) {
	return nil, errors.New("engine: not implemented")
}
