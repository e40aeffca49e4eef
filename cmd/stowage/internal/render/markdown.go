package render

import (
	"fmt"
	"io"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

// A comment on GitHub holds 65,536 characters, and six tables of so many rows, with two such texts each, stay below that.
const (
	markdownRows = 15
	markdownText = 300
)

// DiffMarkdown writes what a change does, for a comment on a pull request.
func DiffMarkdown(w io.Writer, r *stowagev1.DiffReport) error {
	var out strings.Builder
	out.WriteString("**stowage:** " + strings.Join(diffSentences(r), " ") + "\n")
	warnings := newTable("WARNING")
	for _, warning := range r.GetWarnings() {
		warnings.add(codeSpan(warning.GetMessage()))
	}
	for _, s := range append(diffSections(r, codeSpan), section{"Warnings", warnings}) {
		if len(s.rows) == 1 {
			continue
		}
		headings := each(s.rows[0], func(heading string) string { return heading[:1] + strings.ToLower(heading[1:]) })
		rule := each(s.right, func(right bool) string { return map[bool]string{false: "---", true: "--:"}[right] })
		fmt.Fprintf(&out, "\n#### %s\n\n", s.title)
		for _, row := range append([][]string{headings, rule}, s.rows[1:min(len(s.rows), 1+markdownRows)]...) {
			out.WriteString("| " + strings.Join(row, " | ") + " |\n")
		}
		if rest := len(s.rows) - 1 - markdownRows; rest > 0 {
			fmt.Fprintf(&out, "\n... and %s.\n", count(rest, "more row"))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// codeSpan keeps text from being markup. A backslash before each sign would not do: mentions, references
// and links are found in the rendered text, except in code. The two signs that could end the span or its cell are spelt as Go escapes.
func codeSpan(text string) string {
	runes := []rune(spanEnds.Replace(Text(text)))
	if len(runes) > markdownText {
		runes = append(runes[:markdownText], []rune("...")...)
	}
	// Markdown takes the spaces off again. They keep an empty span a span, and a last backslash from the cell's end.
	return "` " + string(runes) + " `"
}

var spanEnds = strings.NewReplacer("`", `\x60`, "|", `\x7c`)
