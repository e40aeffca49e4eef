package manifest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// A document is a piece of text that can be decoded by itself: one object, one item of a list, or
// what is left of a list without its items.
type document struct {
	data    []byte
	line    int // of its first byte; 0 if the source has no lines
	gap     gap
	syntax  syntax
	list    enclosing
	ends    bool    // it is what is left of a list whose items came before
	counted bool    // towards the limit on objects, already
	notes   []event // from converting it
}

// A gap is where items were cut out of a document: lines went missing after its line of index after.
type gap struct{ after, lines int }

// lineAt returns the source's line for a line of the document, counted from 0.
func (d *document) lineAt(index int) int {
	switch {
	case d.line == 0:
		return 0
	case index > d.gap.after:
		return d.line + index + d.gap.lines
	}
	return d.line + index
}

type syntax int

const (
	likelyJSON syntax = iota
	checkedJSON
	yamlDocument
	yamlItem   // a sequence that holds the item
	unreadable // its notes say why
)

// An enclosing is what is known of the list around an object.
type enclosing struct {
	typeMeta
	position position
}

type position int

const (
	atTop position = iota
	inList
	inUnnamedList // whose kind may still follow its items
)

// enclosingFrom looks for a list's kind in the JSON of the members before its items.
func enclosingFrom(head []byte) enclosing {
	if h := readHeader(head); h.kind != "" && h.apiVersion != "" {
		return enclosing{h.typeMeta, inList}
	}
	return enclosing{position: inUnnamedList}
}

// A splitter cuts a stream into documents without parsing them.
type splitter struct {
	in         *bufio.Reader
	decoder    *Decoder
	emit       func(document) error
	wholeBytes int // a YAML document up to this size is not split
	line       int // of the next byte
	start      int // the line on which the current document or item began
	buf        []byte
}

var (
	newline       = []byte("\n")
	byteOrderMark = []byte("\xef\xbb\xbf")
)

func (s *splitter) run() error {
	for {
		isJSON, err := s.seekDocument()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case isJSON:
			err = s.splitJSON()
		default:
			err = s.splitYAML()
		}
		if err != nil {
			return err
		}
	}
}

// seekDocument skips blank lines, comments, markers and directives. It leaves YAML's indentation unread.
func (s *splitter) seekDocument() (isJSON bool, err error) {
	for skipped := 0; skipped <= maxObjectBytes; {
		s.start = s.line
		ahead, err := s.in.Peek(512)
		if len(ahead) == 0 {
			return false, readError(err)
		}
		text := bytes.TrimLeft(ahead, " \t")
		indent := len(ahead) - len(text)
		n := 0
		switch {
		case bytes.HasPrefix(ahead, byteOrderMark):
			n = len(byteOrderMark)
		case isMarker(ahead):
			n = 3
		case len(text) == 0:
			n = indent
		case text[0] == '\r':
			n = indent + 1
		case text[0] == '\n':
			n = indent + 1
			s.line++
		case text[0] == '#', bytes.HasPrefix(ahead, []byte("%YAML ")):
			if skipped, err = s.skipLine(skipped); err != nil {
				return false, err
			}
		case startsJSON(text):
			_, err = s.in.Discard(indent)
			return true, err
		default:
			return false, nil
		}
		_, _ = s.in.Discard(n) // peeked above
		skipped += n
	}
	return false, errObjectSize
}

func (s *splitter) skipLine(skipped int) (int, error) {
	for ; skipped <= maxObjectBytes; skipped++ {
		c, err := s.in.ReadByte()
		if err != nil {
			return 0, readError(err)
		}
		if c == '\n' || c == '\r' {
			return skipped, s.in.UnreadByte()
		}
	}
	return 0, errObjectSize
}

// isMarker reports whether a line begins or ends a YAML document.
func isMarker(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && (len(line) == 3 || isSpace(line[3]))
}

// kyamlList opens a dump by "kubectl get -o kyaml". It is YAML, but is quoted and bracketed like JSON.
var kyamlList = regexp.MustCompile(`^\{\s+apiVersion: "v1",\s+items: \[`)

// startsJSON tells JSON from YAML's flow style, whose keys are rarely quoted.
func startsJSON(text []byte) bool {
	if text[0] == '{' && kyamlList.Match(text) {
		return true
	}
	rest := bytes.TrimLeft(text[1:], " \t\r\n")
	return text[0] == '[' || text[0] == '{' && (len(rest) == 0 || rest[0] == '"' || rest[0] == '}')
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func readError(err error) error {
	var limit limitError
	if errors.Is(err, io.EOF) || errors.As(err, &limit) {
		return err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
