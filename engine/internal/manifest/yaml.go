package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// convertYAML returns a document as JSON in which each value stands on the line that it had.
// Aliases are followed only if anchors is given.
func convertYAML(doc document, shared *anchors) document {
	c := converter{doc: &doc, out: make([]byte, 0, len(doc.data)+len(doc.data)/4), aliases: shared != nil}
	root, err := c.parse(shared)
	if err == nil {
		err = c.value(root)
	}
	converted := doc
	converted.data, converted.syntax, converted.notes = c.out, checkedJSON, c.notes
	if err != nil {
		converted.data, converted.syntax = nil, unreadable
		converted.notes = []event{{line: doc.lineAt(c.line), note: errorNote(err)}}
	}
	return converted
}

// parse returns the one value that the document holds. On failure c.line is the line at fault.
func (c *converter) parse(shared *anchors) (*yaml.Node, error) {
	text := c.doc.data
	if len(text) > maxYAMLValues && separators(text) > maxYAMLValues {
		return nil, errYAMLValues
	}
	var borrowed []string
	if c.doc.syntax == yamlItem && shared != nil {
		if text, borrowed = shared.declare(text); len(borrowed) > 0 {
			c.skippedLines = 1
		}
	}
	var values []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, c.syntaxError(err)
		}
		values = append(values, node.Content...)
	}
	if c.doc.syntax == yamlItem && len(values) == 1 && values[0].Kind == yaml.SequenceNode {
		values = values[0].Content
		if len(borrowed) > 0 {
			shared.fill(values[0], borrowed)
			values = values[1:]
		}
	}
	switch len(values) {
	case 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, nil
	case 1:
		if shared != nil {
			return values[0], shared.record(values[0], false)
		}
		return values[0], nil
	}
	// The splitter knows only "\n", but a lone "\r" ends a line too.
	if c.doc.list.position == atTop && !c.doc.ends {
		return &yaml.Node{Kind: yaml.SequenceNode, Content: values}, nil
	}
	return nil, errors.New("is not valid YAML: its lines end in more than one way")
}

// separators estimates a text's values before the library spends some 200 bytes on each.
func separators(text []byte) int {
	n := 0
	for i, c := range text {
		if c == ',' || c == '[' || c == '{' || (c == '-' || c == ':' || c == '?') && i+1 < len(text) && !isAlphanumeric(text[i+1]) {
			n++
		}
	}
	return n
}

var yamlErrorPattern = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func (c *converter) syntaxError(err error) error {
	problem := err.Error()
	if match := yamlErrorPattern.FindStringSubmatch(problem); match != nil {
		line, _ := strconv.Atoi(match[1])
		problem = match[2]
		// The library counts from 0 in its parser, whose errors these are, and from 1 in its scanner.
		if !strings.HasPrefix(problem, "did not find expected") || strings.Contains(problem, "comment") || strings.Contains(problem, "alphabetic") {
			line--
		}
		c.line = max(line-c.skippedLines, 0)
	}
	switch {
	case strings.Contains(problem, "exceeded max depth"):
		return errDepth
	case strings.HasPrefix(problem, "unknown anchor '"): // the library gives no line for these two
		c.line = lineOf(c.doc.data, bytes.Index(c.doc.data, []byte("*"+strings.Split(problem, "'")[1])))
	case strings.Contains(problem, "UTF-8"):
		c.line = lineOf(c.doc.data, bytes.IndexRune(c.doc.data, utf8.RuneError))
		problem = "it is not UTF-8; save it as that"
	case bytes.Contains(c.doc.data, []byte("{{")):
		problem += templateAdvice
	case bytes.Contains(c.doc.data, []byte("\n\t")):
		problem += "; YAML is indented with spaces, not tabs"
	case problem == "did not find expected key", problem == "did not find expected '-' indicator":
		problem += "; check the indentation from this line on"
	}
	return fmt.Errorf("is not valid YAML: %s", problem)
}

func lineOf(text []byte, offset int) int { return bytes.Count(text[:max(offset, 0)], newline) }

const templateAdvice = "; if this is a template, render it first"

// anchors carries anchored values from one item of a split list to the next.
type anchors struct {
	byName map[string]*yaml.Node
	nodes  int
}

// declare puts a line before an item that declares, with placeholders, the anchors that it may use.
func (a *anchors) declare(item []byte) ([]byte, []string) {
	names := slices.DeleteFunc(namesAfter('*', item, len(item)), func(name string) bool { return a.byName[name] == nil })
	if len(names) == 0 {
		return item, nil
	}
	indent := item[:bytes.IndexByte(item, '-')]
	return fmt.Appendf(nil, "%s- [&%s ~]\n%s", indent, strings.Join(names, " ~, &"), item), names
}

func (a *anchors) fill(placeholders *yaml.Node, names []string) {
	for i, name := range names {
		*placeholders.Content[i] = *a.byName[name]
	}
}

func (a *anchors) record(n *yaml.Node, kept bool) error {
	if n.Anchor != "" {
		if a.byName == nil {
			a.byName = map[string]*yaml.Node{}
		}
		a.byName[n.Anchor], kept = n, true
	}
	if kept {
		if a.nodes += 1 + len(n.Value)/128; a.nodes > maxAnchorNodes {
			return errAnchors
		}
	}
	for _, child := range n.Content {
		if err := a.record(child, kept); err != nil {
			return err
		}
	}
	return nil
}
