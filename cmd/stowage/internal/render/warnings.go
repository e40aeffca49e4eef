package render

import (
	"fmt"
	"io"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

const glanceWarnings = 5 // of one code

// Warnings writes one line a warning, and only the first few of each code unless the layout is wide.
func Warnings(w io.Writer, warnings []*stowagev1.Warning, layout Layout) {
	for _, alike := range groupBy(warnings, (*stowagev1.Warning).GetCode) {
		for i, warning := range alike {
			if rest := len(alike) - i; !layout.Wide && i == glanceWarnings && rest > 1 {
				fmt.Fprintf(w, "warning: and %s more of the kind %s; -o wide lists them\n", number(rest), Text(warning.GetCode()))
				break
			}
			fmt.Fprintln(w, "warning:", Text(warning.GetMessage()))
		}
	}
}
