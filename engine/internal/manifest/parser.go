package manifest

import (
	"bytes"
	"strings"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/limit"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
	"github.com/stowage-project/stowage/engine/internal/manifest/split"
)

// A parser turns documents into events. It finds each object's kind and opens lists.
type parser struct {
	hint   Hint
	events []event

	doc       split.Document
	counted   bool // doc is, towards the limit on objects, already
	entries   int  // of the lists and maps in doc
	countedTo int  // the offset in doc up to which lines have been counted
	lines     int
	found     finding.List // kept for the room in its path
}

func (p *parser) parse(doc split.Document) {
	p.doc = doc // so that a panic in converting it can name its line
	p.doc, p.entries, p.countedTo, p.lines = doc.AsJSON(), 0, 0, 0
	for _, n := range p.doc.Notes {
		p.events = append(p.events, event{line: n.At, note: n.Note})
	}
	var list typeMeta
	if p.doc.Data != nil {
		list = p.value(&rawjson.Cursor{Data: p.doc.Data}, doc.List)
	}
	if doc.Ends {
		p.events = append(p.events, event{listEnd: new(list)})
	}
}

// lineAt returns the source's line for an offset in the document.
func (p *parser) lineAt(offset int) int {
	if offset >= p.countedTo {
		p.lines += bytes.Count(p.doc.Data[p.countedTo:offset], []byte("\n"))
	} else {
		p.lines -= bytes.Count(p.doc.Data[offset:p.countedTo], []byte("\n"))
	}
	p.countedTo = offset
	return p.doc.LineAt(p.lines)
}

func (p *parser) add(offset int, n *finding.Note) {
	p.events = append(p.events, event{line: p.lineAt(offset), note: n})
}

func (p *parser) count(offset int) {
	if !p.counted {
		p.events = append(p.events, event{line: p.lineAt(offset), counts: true})
	}
	p.counted = false
}

// A header is what the top level of an object says about it.
type header struct {
	typeMeta
	metadata  []byte
	items     int // the offset of a list's items, or 0
	hasItems  bool
	hasBody   bool // a spec or a status
	hasOthers bool
	fault     *finding.Note
	faultAt   int
}

func readHeader(c *rawjson.Cursor) (h header) {
	if c.Peek() != '{' {
		return h
	}
	var seen [4]bool
	for c.Open(); c.More(); {
		at := c.Pos
		key, value := c.Key(), c.Skip()
		var index int
		switch string(key) {
		case "apiVersion":
			index, h.apiVersion = 0, rawjson.String(value)
		case "kind":
			index, h.kind = 1, rawjson.String(value)
		case "metadata":
			index, h.metadata = 2, value
		case "items":
			index, h.hasItems = 3, value[0] == '[' || value[0] == 'n'
			if value[0] == '[' {
				h.items = c.Pos - len(value)
			}
		case "spec", "status":
			h.hasBody = true
			continue
		default:
			h.hasOthers = true
			continue
		}
		if seen[index] && h.fault == nil {
			h.fault = &finding.Note{Field: string(key), Problem: `is given twice; is a "---" missing between two documents?`}
			h.faultAt = at
		}
		seen[index] = true
	}
	return h
}

// value handles the document or item at the cursor, and returns its kind for the sake of its items.
func (p *parser) value(c *rawjson.Cursor, list split.List) typeMeta {
	first := c.Peek()
	start := c.Pos
	switch first {
	case 'n':
		c.Skip()
		p.count(start) // or endless empty documents would meet no limit but that on bytes
		return typeMeta{}
	case '{':
		return p.object(c, list)
	case '[':
		if list.Position == split.AtTop {
			p.items(c, typeMeta{})
			return typeMeta{}
		}
	}
	value := c.Skip()
	p.count(start)
	_, typed := itemTypeOf(list)
	switch {
	case list.Position == split.InUnnamedList:
		p.events = append(p.events, event{line: p.lineAt(start), held: value})
	case list.Position == split.AtTop || list.Kind == "List" || typed:
		p.add(start, &finding.Note{Problem: "is " + rawjson.Describe(value) + ", must be a Kubernetes object"})
	case list.Kind == "":
		p.add(start, notAManifest())
	}
	return typeMeta{}
}

func (p *parser) items(c *rawjson.Cursor, list typeMeta) {
	for c.Open(); c.More(); {
		p.entries++
		if p.entries > limit.Entries {
			p.add(c.Pos, finding.OfError(limit.ErrEntries))
			return
		}
		p.value(c, list.asList())
	}
}

func (p *parser) object(c *rawjson.Cursor, list split.List) typeMeta {
	start := c.Pos
	h := readHeader(c)
	if h.fault != nil {
		p.add(h.faultAt, h.fault)
		return typeMeta{}
	}
	if list.Position == split.InUnnamedList && (h.kind == "" || h.apiVersion == "") {
		p.count(start)
		p.events = append(p.events, event{line: p.lineAt(start), held: c.Data[start:c.Pos]})
		return typeMeta{}
	}
	t := p.typeOf(h, list)
	if h.items != 0 {
		p.items(&rawjson.Cursor{Data: c.Data, Pos: h.items}, t)
	}
	if strings.HasSuffix(t.kind, "List") {
		if !h.hasItems {
			p.count(start)
		}
		_, typed := t.itemType()
		if !h.hasItems && (typed || t.kind == "List") && (h.hasOthers || h.hasBody || rawjson.Member(c.Data[start:], "items") != nil) {
			p.add(start, &finding.Note{Object: t.kind, Field: "items", Problem: "must be a list of objects"})
		}
		return t
	}
	if k := kindOf(t); k != nil && (k.OnlyName == "" || k.OnlyName == rawjson.String(rawjson.Member(h.metadata, "name"))) {
		p.decode(k, t, h, start)
		return t
	}
	if !h.hasItems {
		p.count(start)
	}
	n := p.whySkipped(t, h, list)
	if t.kind != "" && t.apiVersion != "" && !h.hasItems {
		if custom := asCustom(t, h, c.Data[start:c.Pos], n); custom != nil {
			p.events = append(p.events, event{line: p.lineAt(start), value: custom})
			return t
		}
	}
	if n != nil {
		p.add(start, n)
	}
	return t
}

func (t typeMeta) asList() split.List {
	return split.List{APIVersion: t.apiVersion, Kind: t.kind, Position: split.InList}
}

func itemTypeOf(list split.List) (typeMeta, bool) {
	return typeMeta{list.APIVersion, list.Kind}.itemType()
}

// typeOf completes what an object says of its kind from the list around it, or else from the hint.
func (p *parser) typeOf(h header, list split.List) typeMeta {
	t, fallback := h.typeMeta, typeMeta{p.hint.APIVersion, p.hint.Kind}
	if list.Kind != "" && list.Kind != "List" {
		fallback, _ = itemTypeOf(list)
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
func (p *parser) whySkipped(t typeMeta, h header, list split.List) *finding.Note {
	if t.kind != "" {
		n := skippedKind(t)
		if n != nil {
			n.Object = describeHeader(t.kind, h)
		}
		return n
	}
	hasMetadata := len(h.metadata) > 0 && h.metadata[0] == '{'
	switch {
	case list.Kind != "" && list.Kind != "List": // part of an object that is itself skipped
		return nil
	case h.hasItems && p.hint.Kind != "":
		return nil
	case list.Kind == "List", h.apiVersion != "" && (hasMetadata || h.hasBody || h.hasItems), hasMetadata && h.hasBody:
		n := &finding.Note{Field: "kind", Problem: "is missing"}
		if name := rawjson.String(rawjson.Member(h.metadata, "name")); name != "" {
			n.Object = "object " + finding.Quote(name)
		}
		return n
	case h.hasOthers || h.hasBody || h.apiVersion != "" || hasMetadata && !h.hasItems:
		return notAManifest()
	}
	return nil
}

func notAManifest() *finding.Note {
	return &finding.Note{
		Code: finding.CodeNotAManifest, Topic: "documents that are not manifests",
		Problem: "is not a Kubernetes manifest (it has no kind), and was skipped",
	}
}

func describeHeader(kindName string, h header) string {
	name := rawjson.String(rawjson.Member(h.metadata, "name"))
	if name == "" {
		name = rawjson.String(rawjson.Member(h.metadata, "generateName"))
	}
	namespace := rawjson.String(rawjson.Member(h.metadata, "namespace"))
	if k := kindsByName[kindName]; len(k) > 0 && k[0].namespaced() || len(k) == 0 && namespace != "" {
		return describeNamespaced(kindName, namespace, name)
	}
	return describeNamed(kindName, name)
}

func (p *parser) decode(k *kind, t typeMeta, h header, start int) {
	line := p.lineAt(start)
	p.found = finding.List{Path: p.found.Path[:0], Entries: p.entries}
	wire := k.newWire()
	bind.JSON(rawjson.Cursor{Data: p.doc.Data, Pos: start}, wire, &p.found)
	p.entries = p.found.Entries
	var value any
	if !p.found.Failed() {
		value = k.finish(wire, t, &p.found)
	}
	if class, ok := value.(*NodeClass); ok {
		class.noteUnmodelled((&rawjson.Cursor{Data: p.doc.Data, Pos: start}).Skip(), k.Fields())
	}
	for _, f := range p.found.Notes {
		f.Note.Object, f.Note.Topic = describeHeader(t.kind, h), t.kind+" "+f.Note.Topic
		p.add(max(f.At, start), f.Note)
	}
	if p.found.Failed() {
		value = nil
	}
	p.events = append(p.events, event{line: line, value: value, counts: !p.counted})
	p.counted = false
}
