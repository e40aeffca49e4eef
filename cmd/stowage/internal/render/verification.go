package render

import (
	"encoding/json"
	"io"

	"github.com/stowage-project/stowage/engine"
)

// Verification writes the rules that a plan breaks, and what could not be checked.
func Verification(w io.Writer, v *engine.Verification, layout Layout) error {
	p := &page{Layout: layout}
	t := newTable("RULE", "VIOLATION")
	for _, violation := range v.Violations {
		t.add(violation.Rule, violation.Message)
	}
	p.section("Broken promises", t)
	p.gap()
	for _, note := range v.Notes {
		p.linef("Note: %s", note)
	}
	if len(v.Violations) == 0 {
		p.linef("The plan is valid.")
	} else {
		p.linef("The plan is not valid: %s.", count(len(v.Violations), "violation"))
	}
	return p.writeTo(w)
}

// VerificationJSON writes a verification as JSON. Every key is always there.
func VerificationJSON(w io.Writer, v *engine.Verification) error {
	compact, err := marshalVerification(v)
	if err != nil {
		return err
	}
	return writeIndented(w, compact)
}

// VerificationYAML writes the same keys and values as VerificationJSON does.
func VerificationYAML(w io.Writer, v *engine.Verification) error {
	compact, err := marshalVerification(v)
	if err != nil {
		return err
	}
	return writeJSONAsYAML(w, compact)
}

func marshalVerification(v *engine.Verification) ([]byte, error) {
	type violation struct {
		Rule    string `json:"rule"`
		Message string `json:"message"`
	}
	compact, err := json.Marshal(struct {
		Valid      bool        `json:"valid"`
		Violations []violation `json:"violations"`
		Notes      []string    `json:"notes"`
		Order      []string    `json:"order"`
	}{
		len(v.Violations) == 0,
		each(v.Violations, func(v engine.Violation) violation { return violation{v.Rule, v.Message} }),
		append([]string{}, v.Notes...),
		append([]string{}, v.Order...),
	})
	return escapeControls(compact), err
}
