package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
)

// A parser turns documents into events. It finds each object's kind and opens lists.
type parser struct {
	hint   Hint
	events []event

	doc       document
	entries   int // of the lists and maps in doc
	countedTo int // the offset in doc up to which lines have been counted
	lines     int
	path      fieldPath // kept for its room
}

func (p *parser) parse(doc document) {
	p.doc = doc
	switch doc.syntax {
	case likelyJSON:
		if !json.Valid(doc.data) {
			doc = repairJSON(doc)
		}
	case yamlDocument, yamlItem:
		doc = convertYAML(doc, nil)
	case checkedJSON, unreadable:
	}
	p.doc, p.entries, p.countedTo, p.lines = doc, 0, 0, 0
	p.events = append(p.events, doc.notes...)
	var list typeMeta
	if doc.syntax != unreadable {
		list = p.value(&cursor{data: doc.data}, doc.list)
	}
	if doc.ends {
		p.events = append(p.events, event{listEnd: new(list)})
	}
}

// repairJSON reads broken JSON as YAML, as kubectl does, which forgives comments and trailing commas.
func repairJSON(doc document) document {
	converted := convertYAML(doc, nil)
	var broken *json.SyntaxError
	if converted.syntax == unreadable && !converted.notes[0].note.fatal && errors.As(json.Unmarshal(doc.data, new(json.RawMessage)), &broken) {
		line := doc.lineAt(lineOf(doc.data, int(broken.Offset-1)))
		converted.notes = []event{{line: line, note: &note{problem: "is not valid JSON: " + broken.Error()}}}
	}
	return converted
}

// lineAt returns the source's line for an offset in the document.
func (p *parser) lineAt(offset int) int {
	if offset >= p.countedTo {
		p.lines += bytes.Count(p.doc.data[p.countedTo:offset], newline)
	} else {
		p.lines -= bytes.Count(p.doc.data[offset:p.countedTo], newline)
	}
	p.countedTo = offset
	return p.doc.lineAt(p.lines)
}

func (p *parser) add(offset int, n *note) {
	p.events = append(p.events, event{line: p.lineAt(offset), note: n})
}

func (p *parser) count(offset int) {
	if !p.doc.counted {
		p.events = append(p.events, event{line: p.lineAt(offset), counts: true})
	}
	p.doc.counted = false
}

// A header is what the top level of an object says about it.
type header struct {
	typeMeta
	metadata  []byte
	items     int // the offset of a list's items, or 0
	hasItems  bool
	hasBody   bool // a spec or a status
	hasOthers bool
	fault     *note
	faultAt   int
}

func readHeader(data []byte) header { return (&cursor{data: data}).header() }

func (c *cursor) header() (h header) {
	if c.peek() != '{' {
		return h
	}
	var seen [4]bool
	for c.open(); c.more(); {
		at := c.pos
		key, value := c.key(), c.skip()
		var index int
		switch string(key) {
		case "apiVersion":
			index, h.apiVersion = 0, stringOf(value)
		case "kind":
			index, h.kind = 1, stringOf(value)
		case "metadata":
			index, h.metadata = 2, value
		case "items":
			index, h.hasItems = 3, value[0] == '[' || value[0] == 'n'
			if value[0] == '[' {
				h.items = c.pos - len(value)
			}
		case "spec", "status":
			h.hasBody = true
			continue
		default:
			h.hasOthers = true
			continue
		}
		if seen[index] && h.fault == nil {
			h.fault, h.faultAt = &note{field: string(key), problem: `is given twice; is a "---" missing between two documents?`}, at
		}
		seen[index] = true
	}
	return h
}

// value handles the document or item at the cursor, and returns its kind for the sake of its items.
func (p *parser) value(c *cursor, list enclosing) typeMeta {
	first := c.peek()
	start := c.pos
	switch first {
	case 'n':
		c.skip()
		p.count(start) // or endless empty documents would meet no limit but that on bytes
		return typeMeta{}
	case '{':
		return p.object(c, list)
	case '[':
		if list.position == atTop {
			p.items(c, typeMeta{})
			return typeMeta{}
		}
	}
	value := c.skip()
	p.count(start)
	_, typed := list.itemType()
	switch {
	case list.position == inUnnamedList:
		p.events = append(p.events, event{line: p.lineAt(start), held: value})
	case list.position == atTop || list.kind == "List" || typed:
		p.add(start, &note{problem: "is " + describeJSON(value) + ", must be a Kubernetes object"})
	case list.kind == "":
		p.add(start, notAManifest())
	}
	return typeMeta{}
}

func (p *parser) items(c *cursor, list typeMeta) {
	for c.open(); c.more(); {
		if p.entries++; p.entries > maxEntries {
			p.add(c.pos, errorNote(errEntries))
			return
		}
		p.value(c, enclosing{list, inList})
	}
}

func (p *parser) object(c *cursor, list enclosing) typeMeta {
	start := c.pos
	h := c.header()
	if h.fault != nil {
		p.add(h.faultAt, h.fault)
		return typeMeta{}
	}
	if list.position == inUnnamedList && (h.kind == "" || h.apiVersion == "") {
		p.count(start)
		p.events = append(p.events, event{line: p.lineAt(start), held: c.data[start:c.pos]})
		return typeMeta{}
	}
	t := p.typeOf(h, list)
	if h.items != 0 {
		p.items(&cursor{data: c.data, pos: h.items}, t)
	}
	if strings.HasSuffix(t.kind, "List") {
		if !h.hasItems {
			p.count(start)
		}
		if _, typed := t.itemType(); !h.hasItems && (typed || t.kind == "List") && (h.hasOthers || h.hasBody || member(c.data[start:], "items") != nil) {
			p.add(start, &note{object: t.kind, field: "items", problem: "must be a list of objects"})
		}
		return t
	}
	if k := kindOf(t); k != nil {
		p.decode(k, t, h, start)
		return t
	}
	if !h.hasItems {
		p.count(start)
	}
	if n := p.whySkipped(t, h, list); n != nil {
		p.add(start, n)
	}
	return t
}

// typeOf completes what an object says of its kind from the list around it, or else from the hint.
func (p *parser) typeOf(h header, list enclosing) typeMeta {
	t, fallback := h.typeMeta, typeMeta{p.hint.APIVersion, p.hint.Kind}
	if list.kind != "" && list.kind != "List" {
		fallback, _ = list.itemType()
	}
	if t.kind == "" && (!h.hasItems || strings.HasSuffix(fallback.kind, "List")) {
		t.kind = fallback.kind
	}
	if t.apiVersion == "" && strings.TrimSuffix(t.kind, "List") == strings.TrimSuffix(fallback.kind, "List") {
		t.apiVersion = fallback.apiVersion
	}
	return t
}

// whySkipped returns the fault or warning, if any, for an object of no kind that we read.
func (p *parser) whySkipped(t typeMeta, h header, list enclosing) *note {
	if t.kind != "" {
		n := skippedKind(t)
		if n != nil {
			n.object = describeHeader(t.kind, h)
		}
		return n
	}
	hasMetadata := len(h.metadata) > 0 && h.metadata[0] == '{'
	switch {
	case list.kind != "" && list.kind != "List": // part of an object that is itself skipped
		return nil
	case h.hasItems && p.hint.Kind != "":
		return nil
	case list.kind == "List", h.apiVersion != "" && (hasMetadata || h.hasBody || h.hasItems), hasMetadata && h.hasBody:
		n := &note{field: "kind", problem: "is missing"}
		if name := stringOf(member(h.metadata, "name")); name != "" {
			n.object = "object " + quote(name)
		}
		return n
	case h.hasOthers || h.hasBody || h.apiVersion != "" || hasMetadata && !h.hasItems:
		return notAManifest()
	}
	return nil
}

func notAManifest() *note {
	return &note{code: CodeNotAManifest, topic: "documents that are not manifests", problem: "is not a Kubernetes manifest (it has no kind), and was skipped"}
}

func describeHeader(kindName string, h header) string {
	name := stringOf(member(h.metadata, "name"))
	if name == "" {
		name = stringOf(member(h.metadata, "generateName"))
	}
	namespace := stringOf(member(h.metadata, "namespace"))
	if k := kindsByName[kindName]; len(k) > 0 && k[0].namespaced || len(k) == 0 && namespace != "" {
		return describeNamespaced(kindName, namespace, name)
	}
	return describeNamed(kindName, name)
}

func (p *parser) decode(k *kind, t typeMeta, h header, start int) {
	line := p.lineAt(start)
	b := binder{cursor: cursor{data: p.doc.data, pos: start}, findings: findings{path: p.path[:0], entries: p.entries}}
	wire := k.newWire()
	b.bindInto(wire)
	p.path, p.entries = b.path, b.entries
	var value any
	if !b.failed {
		value = k.finish(wire, t, &b.findings)
	}
	for _, f := range b.notes {
		f.note.object, f.note.topic = describeHeader(t.kind, h), t.kind+" "+f.note.topic
		p.add(max(f.offset, start), f.note)
	}
	if b.failed {
		value = nil
	}
	p.events = append(p.events, event{line: line, value: value, counts: !p.doc.counted})
	p.doc.counted = false
}
