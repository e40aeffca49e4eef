package manifest

import (
	"strconv"
	"strings"
)

// maxNotes bounds the faults, and the warnings, reported for one object.
const maxNotes = 20

// findings gathers what is amiss while one object is decoded.
type findings struct {
	path     fieldPath
	notes    []finding
	faults   int
	warnings int
	entries  int
	failed   bool
}

type finding struct {
	offset int
	note   *note
}

// hopeless reports whether reading on could tell the user nothing more.
func (f *findings) hopeless() bool { return f.faults >= maxNotes }

func (f *findings) fail(offset int, problem string) {
	f.failField(offset, f.path.String(), problem)
}

func (f *findings) failField(offset int, field, problem string) {
	if !f.hopeless() {
		f.failed = true
		f.faults++
		f.notes = append(f.notes, finding{offset, &note{field: field, problem: problem}})
	}
}

func (f *findings) passLimit(offset int, limit limitError) {
	if !f.hopeless() {
		f.failed, f.faults = true, maxNotes
		f.notes = append(f.notes, finding{offset, errorNote(limit)})
	}
}

func (f *findings) countEntry(offset int) {
	if f.entries++; f.entries > maxEntries {
		f.passLimit(offset, errEntries)
	}
}

func (f *findings) warn(offset int, code, problem string) {
	if f.warnings++; f.warnings <= maxNotes {
		f.notes = append(f.notes, finding{offset, &note{code: code, topic: f.path.topic(), field: f.path.String(), problem: problem}})
	}
}

// A fieldPath leads to the value being read. It is put into words only when something is amiss.
type fieldPath []step

// A step is a field's name, a map's key or, with neither, a list's index.
type step struct {
	name  string
	isKey bool
	index int
}

func (p *fieldPath) push(name string)    { *p = append(*p, step{name: name, index: -1}) }
func (p *fieldPath) pushKey(key string)  { *p = append(*p, step{name: key, isKey: true, index: -1}) }
func (p *fieldPath) pushIndex(index int) { *p = append(*p, step{index: index}) }
func (p *fieldPath) pop()                { *p = (*p)[:len(*p)-1] }

func (p fieldPath) String() string { return p.format(strconv.Itoa) }

// topic is the path without its indices.
func (p fieldPath) topic() string { return p.format(func(int) string { return "" }) }

func (p fieldPath) format(index func(int) string) string {
	var out strings.Builder
	for _, s := range p {
		switch {
		case s.index >= 0:
			out.WriteString("[" + index(s.index) + "]")
		case s.isKey:
			out.WriteString("[" + cut(s.name, 120) + "]")
		case s.name == "": // an embedded struct
		case out.Len() > 0:
			out.WriteString("." + cut(s.name, 120))
		default:
			out.WriteString(cut(s.name, 120))
		}
	}
	return out.String()
}
