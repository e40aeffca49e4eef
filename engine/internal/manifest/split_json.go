package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
)

var (
	errUnclosed   = errors.New("is not valid JSON: it ends before its brackets or quotes are closed")
	errMismatched = errors.New(`is not valid JSON: a list is closed by "}"`)
)

// splitJSON reads one top-level value. An array, or an object's "items", is emitted item by item.
func (s *splitter) splitJSON() error {
	first, _ := s.in.ReadByte() // peeked by the caller
	if first == '[' {
		return s.splitItems(enclosing{position: inList}, 1)
	}
	doc := document{line: s.line}
	s.buf = append(s.buf[:0], first)
	for depth := 1; depth > 0; {
		var err error
		if depth, err = s.scanJSON(depth, 1, '['); err != nil {
			return err
		}
		if depth != 2 || doc.ends || !opensItems(s.buf) {
			continue
		}
		head := bytes.Clone(s.buf)
		list := enclosing{position: inUnnamedList}
		if closed := slices.Concat(head, []byte("]}")); json.Valid(closed) {
			list = enclosingFrom(closed)
		}
		opened := s.line
		if err := s.splitItems(list, depth); err != nil {
			return err
		}
		doc.ends, doc.gap = true, gap{opened - doc.line, s.line - opened}
		s.buf, s.start, depth = append(head, ']'), doc.line, 1
	}
	doc.data = bytes.Clone(s.buf)
	return s.emit(doc)
}

// opensItems reports whether text ends with `"items": [`.
func opensItems(text []byte) bool {
	for _, token := range []string{"[", ":", `"items"`} {
		var found bool
		if text, found = bytes.CutSuffix(text, []byte(token)); !found {
			return false
		}
		text = bytes.TrimRight(text, " \t\r\n")
	}
	return text[len(text)-1] == ',' || text[len(text)-1] == '{'
}

// splitItems emits the elements of an array whose opening bracket has been read.
func (s *splitter) splitItems(list enclosing, depth int) error {
	for {
		s.buf, s.start = s.buf[:0], s.line
		after, err := s.scanJSON(depth, depth, ',')
		if err != nil {
			return err
		}
		item, last := s.buf[:len(s.buf)-1], s.buf[len(s.buf)-1]
		if last == '}' {
			return errMismatched
		}
		if text := bytes.TrimLeft(item, " \t\r\n"); len(text) > 0 {
			line := s.start + bytes.Count(item[:len(item)-len(text)], newline)
			if err := s.emit(document{data: bytes.Clone(text), line: line, list: list}); err != nil {
				return err
			}
		}
		if after < depth {
			return nil
		}
	}
}

// scanJSON appends to s.buf up to and including the bracket that closes the given level, or a stop
// character that stands directly in it. It returns the depth after that.
func (s *splitter) scanJSON(depth, level int, stop byte) (int, error) {
	var inString, escaped, inComment, done bool
	for !done {
		if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
			return 0, errUnclosed
		} else if err != nil {
			return 0, readError(err)
		}
		window, _ := s.in.Peek(s.in.Buffered())
		n := 0
		for ; n < len(window) && !done; n++ {
			c := window[n]
			switch {
			case escaped:
				escaped = false
			case !structural[c]:
			case inString:
				inString, escaped = c != '"', c == '\\'
			case inComment:
				inComment = c != '\n'
			case c == '"':
				inString = true
			case c == '#': // kubectl reads broken JSON as YAML, which has comments
				inComment = true
			case c == '{' || c == '[':
				done = c == stop && depth == level
				if depth++; depth > maxDepth {
					return 0, errDepth
				}
			case c == '}' || c == ']':
				depth--
				done = depth < level
			default:
				done = c == stop && depth == level
			}
		}
		if len(s.buf)+n > maxObjectBytes {
			return 0, errObjectSize
		}
		s.buf = append(s.buf, window[:n]...)
		s.line += bytes.Count(window[:n], newline)
		_, _ = s.in.Discard(n) // peeked above
	}
	return depth, nil
}

var structural = [256]bool{'"': true, '\\': true, '{': true, '}': true, '[': true, ']': true, ',': true, '#': true, '\n': true}
