package trimming

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/kinds"
)

// Each file of the archive is named "Kind path...: words". It sets those fields, and the answer must have the words.
func TestEveryUnmodelledFieldIsNamedInTheAnswer(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/unmodelled.txtar")
	check(t, err)
	base, shown := archive.Files[0].Data, map[string][]string{}
	quiet := said(t, base, (*kinds.Field).Keep)
	for _, file := range archive.Files[1:] {
		subject, words, _ := strings.Cut(file.Name, ": ")
		kind, paths, _ := strings.Cut(subject, " ")
		shown[kind] = append(shown[kind], strings.Fields(paths)...)
		if strings.Contains(quiet, words) {
			t.Errorf("%s: the answer has %q without the field", subject, words)
		}
		for form, trim := range map[string]func(*kinds.Field, runtime.Object) runtime.Object{
			"a file":     func(_ *kinds.Field, o runtime.Object) runtime.Object { return o },
			"a snapshot": (*kinds.Field).Keep,
			"a request":  func(f *kinds.Field, o runtime.Object) runtime.Object { return f.Drop(o, nil) },
		} {
			if got := said(t, slices.Concat(base, []byte("---\n"), file.Data), trim); !strings.Contains(got, words) {
				t.Errorf("%s in %s: %q is not in %s", subject, form, words, got)
			}
		}
	}
	for _, k := range kinds.All() {
		for _, path := range slices.Concat(k.Fields().Paths(kinds.Unmodelled), k.Fields().Paths(kinds.Withheld)) {
			kind := k.Name
			if _, inPod, isTemplate := strings.Cut(path, "template."); isTemplate { // templates and pods share their code
				kind, path = "Pod", inPod
			}
			if !slices.ContainsFunc(shown[kind], func(p string) bool { return strings.HasPrefix(path+".", p+".") }) {
				t.Errorf("%s: nothing shows that %s is named in the answer", k.Name, path)
			}
		}
	}
}

// said returns a plan's warnings and errors.
func said(t *testing.T, text []byte, trim func(*kinds.Field, runtime.Object) runtime.Object) string {
	in := engine.NewInput(engine.InputOptions{})
	for _, object := range decode(t, text) {
		in.AddObjects(engine.Source{}, trim(kinds.FieldsOf(object.GroupVersionKind()), object))
	}
	plan, err := engine.Solve(t.Context(), in, engine.Options{})
	check(t, err)
	return fmt.Sprint(plan.Warnings, plan.Errors)
}
