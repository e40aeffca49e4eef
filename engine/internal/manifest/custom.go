package manifest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
)

// A Custom is an object of a kind that has no wire type, and that may make pods. It is kept as text, since
// the WorkloadKind that says how to read it may come later in the input.
type Custom struct {
	typeMeta
	described string
	text      []byte
	skipped   string // what to say if no WorkloadKind reads it
	strict    bool
}

// asCustom returns nil for an object that makes no pods. The note is what its kind alone calls for.
func asCustom(t typeMeta, h header, text []byte, note *finding.Note) *Custom {
	holds := podsIn(text)
	if holds == "" && !slices.ContainsFunc(builtInKinds, func(k *WorkloadKind) bool { return k.reads(t) }) {
		return nil
	}
	c := &Custom{typeMeta: t, described: describeHeader(t.kind, h), text: bytes.Clone(text),
		skipped: "was skipped: it holds " + holds + ", and pods that it has yet to create are not planned for; a WorkloadKind can add them"}
	if note != nil {
		c.skipped = note.Problem
	}
	return c
}

// podsIn names the sign, if there is one, that an object asks for room on a machine. It reads the text once.
func podsIn(text []byte) (sign string) {
	c := &rawjson.Cursor{Data: text}
	var walk func(parent, key string)
	walk = func(parent, key string) {
		switch first := c.Peek(); {
		case first == '[':
			if key == "containers" {
				sign = "a pod template"
			}
			for c.Open(); c.More(); {
				walk(parent, key)
			}
		case first == '{' && key != "status" && key != "managedFields" && key != "openAPIV3Schema":
			for c.Open(); c.More(); {
				walk(key, string(c.Key()))
			}
		default:
			if c.Skip(); (parent == "requests" || parent == "limits") && (key == "cpu" || key == "memory" || strings.Contains(key, "/")) {
				sign = cmp.Or(sign, "resource requests")
			}
		}
	}
	walk("", "")
	return sign
}

// An entry is a value within a Custom. It is absent if its text is nil.
type entry struct {
	text []byte
	path finding.Path
}

// field follows a dotted path that has no star.
func (e entry) field(path string) entry {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		e.text, e.path = rawjson.Member(e.text, name), append(slices.Clip(e.path), finding.Step{Name: name, Index: -1})
	}
	if string(e.text) == "null" {
		e.text = nil
	}
	return e
}

func (e entry) isTrue() bool { return string(e.text) == "true" }

// entries returns what a list or a map holds.
func (e entry) entries() (all []entry) {
	if e.text == nil || e.text[0] != '[' && e.text[0] != '{' {
		return nil
	}
	c := &rawjson.Cursor{Data: e.text}
	for c.Open(); c.More(); {
		step := finding.Step{Index: len(all)}
		if e.text[0] == '{' {
			step = finding.Step{Name: string(c.Key()), Index: -1}
		}
		all = append(all, entry{c.Skip(), append(slices.Clip(e.path), step)})
	}
	return all
}
