package manifest

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
)

var update = flag.Bool("update", false, "rewrite the messages in testdata/*.txtar")

// A messageCase is one file of an archive: an input, then what is said of it on lines that begin with "=> ".
type messageCase struct {
	name, input string
	want        []string
}

const messageMark = "=> "

func parseCase(file txtar.File) messageCase {
	c := messageCase{name: file.Name}
	for line := range strings.Lines(strings.ReplaceAll(string(file.Data), "\r", "")) {
		if message, found := strings.CutPrefix(line, messageMark); found {
			c.want = append(c.want, strings.TrimSpace(message))
		} else {
			c.input += line
		}
	}
	return c
}

func loadArchives(t testing.TB) map[string]*txtar.Archive {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no archives")
	}
	archives := map[string]*txtar.Archive{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		archives[path] = archive
	}
	return archives
}

func TestMessages(t *testing.T) {
	messages := func(r *reading) []string { return slices.Concat(r.validated().faults, r.warnings) }
	for path, archive := range loadArchives(t) {
		for i, file := range archive.Files {
			c := parseCase(file)
			t.Run(c.name, func(t *testing.T) {
				got := messages(read(c.input))
				if *update {
					archive.Files[i].Data = []byte(c.input)
					for _, message := range got {
						archive.Files[i].Data = fmt.Appendln(archive.Files[i].Data, messageMark+message)
					}
					return
				}
				expectEqual(t, c.want, got)
				expectEqual(t, c.want, messages(readSplit(c.input)))
			})
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

const misspeltPod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"nodeSelectr":{}}}` + "\n"

func TestStrictMakesUnknownFieldsFaults(t *testing.T) {
	r := readWith(NewDecoder(Limits{}, true), strings.NewReader(misspeltPod+`{"apiVersion":"batch/v2","kind":"Job"}`))
	expectEqual(t, []string{"in:1: Pod default/a: spec.nodeSelectr: is not a known field; did you mean nodeSelector?"}, r.faults)
	if len(r.warnings) != 1 || !strings.HasPrefix(r.warnings[0], finding.CodeSkippedKind) {
		t.Errorf("other warnings must stay warnings, got %q", r.warnings)
	}
}

func TestRepeatedWarningsAreSummedUp(t *testing.T) {
	r := read(strings.Repeat(misspeltPod, 1000))
	expectEqual(t, []string{"UNKNOWN_FIELD in: 995 more warnings about Pod spec.nodeSelectr"}, r.warnings[maxRepeats:])
	expectEqual(t, 1000, len(r.values))
}

func TestEndlessFaultsEndTheReading(t *testing.T) {
	r := readWith(NewDecoder(Limits{}, true), endless(misspeltPod))
	expectEqual(t, []string{"in:1001: has more than 1000 faults; the rest was not read"}, r.faults[maxFaults:])
}
