package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

// Layout says how much the tables show.
type Layout struct {
	// Wide lists every machine, node and cause. Otherwise like rows are merged and long tables cut.
	Wide bool
	// Width is the terminal's, to which sentences and last columns are wrapped. 0 wraps nothing.
	Width int
}

const (
	glanceRows    = 15 // the most rows of a table that is not wide
	glanceNames   = 3  // the most names in one of its cells
	columnGap     = "  "
	minWrapColumn = 30
)

// A page gathers tables and paragraphs, with an empty line between them.
type page struct {
	Layout
	out strings.Builder
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.out.String())
	return err
}

func (p *page) gap() {
	if p.out.Len() > 0 {
		p.out.WriteByte('\n')
	}
}

func (p *page) linef(format string, args ...any) {
	for _, line := range wrap(Text(fmt.Sprintf(format, args...)), p.Width) {
		p.out.WriteString(line + "\n")
	}
}

func (p *page) names(names []string, total int) string {
	if p.Wide {
		return some(names, total, len(names))
	}
	return some(names, total, glanceNames)
}

// A table's first row holds its headings. One that starts with ">" aligns its column to the right.
type table struct {
	right []bool
	rows  [][]string
}

func newTable(headings ...string) *table {
	t := &table{right: make([]bool, len(headings)), rows: [][]string{slices.Clone(headings)}}
	for i, heading := range headings {
		t.rows[0][i], t.right[i] = strings.CutPrefix(heading, ">")
	}
	return t
}

func (t *table) add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = Text(cell)
	}
	t.rows = append(t.rows, row)
}

// section writes a table under a title, unless it is empty, and cuts it if it is long.
func (p *page) section(title string, t *table) {
	rest := len(t.rows) - 1 - glanceRows
	if p.Wide || rest <= 1 {
		p.wholeSection(title, t)
		return
	}
	t.rows = t.rows[:1+glanceRows]
	p.wholeSection(title, t)
	p.linef("... and %s; -o wide lists them.", count(rest, "more row"))
}

func (p *page) wholeSection(title string, t *table) {
	if len(t.rows) == 1 {
		return
	}
	p.gap()
	p.linef("%s", title)

	widths := make([]int, len(t.right))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}
	last := len(widths) - 1
	for _, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			line.WriteString(columnGap)
			switch {
			case t.right[i]:
				line.WriteString(padding + cell)
			case i < last:
				line.WriteString(cell + padding)
			default:
				line.WriteString(p.lastCell(cell, uniseg.StringWidth(line.String())))
			}
		}
		p.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
}

func (p *page) lastCell(cell string, indent int) string {
	if p.Width-indent < minWrapColumn {
		return cell
	}
	return strings.Join(wrap(cell, p.Width-indent), "\n"+strings.Repeat(" ", indent))
}

// wrap breaks text at spaces. A word longer than the width stays whole, so that it can be copied.
func wrap(text string, width int) []string {
	if width <= 0 {
		return []string{text}
	}
	var lines []string
	start, end, used := 0, 0, 0
	for word := range strings.SplitSeq(text, " ") {
		size := uniseg.StringWidth(word)
		if used > 0 && used+size > width {
			lines = append(lines, text[start:end-1])
			start, used = end, 0
		}
		end += len(word) + 1
		used += size + 1
	}
	return append(lines, text[start:])
}
