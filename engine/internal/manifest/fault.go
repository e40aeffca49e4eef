package manifest

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// The codes of this package's warnings.
const (
	CodeUnknownField       = "UNKNOWN_FIELD"
	CodeDuplicateKey       = "DUPLICATE_KEY"
	CodeMergeOverride      = "MERGE_OVERRIDE"
	CodeSkippedKind        = "SKIPPED_KIND"
	CodeNotAManifest       = "NOT_A_MANIFEST"
	CodeSuspiciousQuantity = "SUSPICIOUS_QUANTITY"
	CodeSuspiciousValue    = "SUSPICIOUS_VALUE"
)

// String returns "web.yaml:12", or as much of that as is known.
func (o Origin) String() string {
	switch {
	case o.Line == 0:
		return printable(o.Source, 400)
	case o.Source == "":
		return "line " + strconv.Itoa(o.Line)
	}
	return printable(o.Source, 400) + ":" + strconv.Itoa(o.Line)
}

// String returns the fault as one line that is safe to print.
func (f Fault) String() string {
	parts := make([]string, 0, 4)
	for _, part := range []string{f.Origin.String(), printable(f.Object, 350), printable(f.Field, 400), printable(f.Problem, 600)} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}

// printable escapes whatever a terminal might act on, and keeps at most limit bytes of s.
func printable(s string, limit int) string {
	s = cut(s, limit)
	var out strings.Builder
	for _, r := range s {
		if strconv.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		escaped := strconv.QuoteRuneToASCII(r)
		out.WriteString(escaped[1 : len(escaped)-1])
	}
	return out.String()
}

func cut(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "..."
}

// quote renders a user's value for a message.
func quote[S ~string](s S) string { return strconv.Quote(cut(string(s), 80)) }

// nearest returns the candidate that word is most likely a misspelling of, or "".
func nearest(word string, candidates []string) string {
	best, least := "", min(len(word)/4, 2)+1
	for _, candidate := range candidates {
		if len(word) > len(candidate)+2 || len(candidate) > len(word)+2 {
			continue
		}
		if d := editDistance(strings.ToLower(word), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
