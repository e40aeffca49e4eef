// Package render writes the API's answers for people and programs: tables, JSON, YAML, an HTML
// report and Karpenter NodeClaims.
//
// Names and messages come from the user's input, or from a server. Every renderer keeps them as
// text: none can move a terminal's cursor or add markup to a page.
package render

import (
	"strconv"
	"strings"
	"unicode"
)

// Text returns s with everything that a terminal would act on, or hide, written as a Go escape.
func Text(s string) string {
	s = strings.ToValidUTF8(s, string(unicode.ReplacementChar))
	if !strings.ContainsFunc(s, unprintable) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unprintable(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) }
