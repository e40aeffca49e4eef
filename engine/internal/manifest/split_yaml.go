package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// wholeYAMLBytes is the size up to which a document goes to the parser in one piece. Splitting
// relies on indentation, which the parser, like kubectl's, lets hand-written flow style disregard.
const wholeYAMLBytes = 256 << 10

// splitYAML reads one document, up to the next marker.
func (s *splitter) splitYAML() error {
	first := s.line
	s.buf = s.buf[:0]
	for len(s.buf) <= s.wholeBytes {
		if more, err := s.readLine(); err != nil {
			return err
		} else if !more {
			return s.emitYAML(document{data: bytes.Clone(s.buf), line: first, syntax: yamlDocument}, nil)
		}
	}
	list := yamlList{splitter: s, line: first, rest: document{line: first, syntax: yamlDocument}}
	for more := true; more; {
		for line := range bytes.Lines(s.buf) {
			if err := list.add(line); err != nil {
				return err
			}
		}
		s.buf = s.buf[:0]
		var err error
		if more, err = s.readLine(); err != nil {
			return err
		}
	}
	if err := list.endItem(); err != nil {
		return err
	}
	return s.emitYAML(list.rest, nil)
}

// readLine appends a line to s.buf, unless the document is over.
func (s *splitter) readLine() (more bool, err error) {
	ahead, err := s.in.Peek(8)
	if len(ahead) == 0 && !errors.Is(err, io.EOF) {
		return false, readError(err)
	}
	// Files joined with cat bring their byte order marks along.
	text := bytes.TrimPrefix(ahead, byteOrderMark)
	if len(ahead) == 0 || isMarker(text) {
		return false, nil
	}
	_, _ = s.in.Discard(len(ahead) - len(text)) // peeked above
	for {
		part, err := s.in.ReadSlice('\n')
		if len(s.buf)+len(part) > maxObjectBytes {
			return false, errObjectSize
		}
		s.buf = append(s.buf, part...)
		switch {
		case err == nil || errors.Is(err, io.EOF):
			s.line++
			return true, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return false, readError(err)
		}
	}
}

// emitYAML expands aliases on the spot, so that batches are sized, and the budget charged, by what
// the text grows into. The items of a list also share their anchors, and so need their turn.
func (s *splitter) emitYAML(doc document, shared *anchors) error {
	if len(namesAfter('*', doc.data, 1)) == 0 && (shared == nil || len(namesAfter('&', doc.data, 1)) == 0) {
		return s.emit(doc)
	}
	if shared == nil {
		shared = &anchors{}
	}
	converted := convertYAML(doc, shared)
	if err := s.decoder.spendBytes(max(len(converted.data)-len(doc.data), 0)); err != nil {
		return err
	}
	if err := s.emit(converted); err != nil {
		return err
	}
	for _, e := range converted.notes {
		if e.note.fatal {
			return errStopped
		}
	}
	return nil
}

// A yamlList takes the lines of a large document and emits its block sequence "items", or the
// sequence that it is, item by item.
//
// A cut in the wrong place can only fall inside quotes or brackets, which leaves a piece that does
// not parse. So it is refused, never misread.
type yamlList struct {
	*splitter
	line    int // of the line being added
	state   yamlListState
	indent  int // of the items' dashes
	list    enclosing
	anchors anchors
	item    document
	rest    document
}

type yamlListState int

const (
	atStart yamlListState = iota
	beforeItems
	afterItemsKey
	amongItems
	afterItems
)

func (l *yamlList) add(line []byte) error {
	text := bytes.TrimLeft(line, " ")
	if indent := len(line) - len(text); !isBlank(text) {
		if err := l.advance(text, indent); err != nil {
			return err
		}
	}
	into := &l.rest
	if l.state == amongItems {
		into = &l.item
		l.rest.gap.lines++
	}
	if len(into.data)+len(line) > maxObjectBytes {
		return errObjectSize
	}
	into.data = append(into.data, line...)
	l.line++
	return nil
}

func (l *yamlList) advance(text []byte, indent int) error {
	dash := text[0] == '-' && (len(text) == 1 || isSpace(text[1]))
	switch l.state {
	case atStart, beforeItems:
		if l.state == atStart && dash {
			l.list = enclosing{position: inList}
			return l.beginItem(indent)
		}
		l.state = beforeItems
		if after, found := bytes.CutPrefix(text, []byte("items:")); found && indent == 0 && isBlank(after) {
			l.state = afterItemsKey
		}
	case afterItemsKey:
		l.state = afterItems
		if !dash {
			break
		}
		head := convertYAML(l.rest, &l.anchors)
		if head.syntax != checkedJSON {
			break // "items:" was not a key; the whole document will tell
		}
		l.list, l.rest.ends = enclosingFrom(head.data), true
		l.rest.gap.after = l.line - l.rest.line - 1
		return l.beginItem(indent)
	case amongItems:
		if dash && indent == l.indent {
			return l.beginItem(indent)
		}
		if indent == 0 && !dash && l.rest.ends {
			l.state = afterItems
			return l.endItem()
		}
	case afterItems:
	}
	return nil
}

func (l *yamlList) beginItem(indent int) error {
	size := len(l.item.data)
	err := l.endItem()
	l.state, l.indent, l.start = amongItems, indent, l.line
	l.item = document{data: make([]byte, 0, min(size+size/4, 16<<10)), line: l.line, syntax: yamlItem, list: l.list}
	return err
}

func (l *yamlList) endItem() error {
	item := l.item
	if l.item = (document{}); len(item.data) == 0 {
		return nil
	}
	return l.emitYAML(item, &l.anchors)
}

func isBlank(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) == 0 || text[0] == '#'
}

// namesAfter returns up to limit words that may be aliases (sigil '*') or anchors ('&'). It misses
// none, but also finds some inside strings.
func namesAfter(sigil byte, text []byte, limit int) []string {
	var names []string
	for at := 0; len(names) < limit; {
		i := bytes.IndexByte(text[at:], sigil)
		if i < 0 {
			break
		}
		i += at
		for at = i + 1; at < len(text) && isAnchorChar(text[at]); {
			at++
		}
		if at > i+1 && (i == 0 || !isAnchorChar(text[i-1])) {
			names = append(names, string(text[i+1:at]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isAnchorChar(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' }
