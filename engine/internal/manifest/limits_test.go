package manifest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stowage-project/stowage/engine/internal/memcap"
)

func thenEndless(head, text string) io.Reader {
	return io.MultiReader(strings.NewReader(head), endless(text))
}

// laughs is a few lines of YAML that expand tenfold with each level.
func laughs(levels int, format string) string {
	text := "l0: &l0 {a: lol}\n"
	for i := range levels {
		text += fmt.Sprintf("l%d: &l%[1]d "+format+"\n", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10))
	}
	return text
}

// Most of these inputs never end, so only a refusal lets their test return.
func TestEachLimitIsNamedAndCostsLittleMemory(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}`
	bulky := `{"kind":"Secret","data":"` + strings.Repeat("x", 1<<16) + `"}`
	few := Limits{Bytes: 64 << 20, Objects: 10_000}
	for name, c := range map[string]struct {
		limits Limits
		text   io.Reader
		want   string
		mib    uint64
	}{
		"bytes":            {few, endless(bulky), "64 MiB in all", 128},
		"bytes after gzip": {few, endless(gzipped(bulky)), "64 MiB in all", 128},
		"bytes of aliases": {few, endless(laughs(5, "[%s]") + "---\n"), "64 MiB in all", 192},
		"objects":          {few, thenEndless(`{"items":[`, pod+"},"), "10000 objects", 128},
		"skipped objects":  {few, endless("kind: Service\n---\n"), "10000 objects", 128},
		"empty documents":  {few, endless("null\n---\n{}\n---\n{kind: List}\n---\n"), "10000 objects", 128},
		"JSON string":      {few, thenEndless(`{"a":"`, "x"), "8 MiB for one object", 128},
		"YAML line":        {few, endless("x"), "8 MiB for one object", 128},
		"YAML item":        {few, thenEndless("items:\n- a:\n", "  - b\n"), "8 MiB for one object", 128},
		"blank lines":      {few, endless(gzipped(strings.Repeat("\n", 1<<20))), "8 MiB for one object", 128},
		"aliases":          {few, strings.NewReader(laughs(30, "[%s]")), "once its aliases are expanded", 128},
		"merges":           {few, strings.NewReader(laughs(30, "{<<: [%s]}")), "once its aliases are expanded", 128},
		"alias of itself":  {few, strings.NewReader("a: &a [*a]"), "256 levels of nesting", 128},
		"JSON nesting":     {few, endless(`{"a":`), "256 levels of nesting", 128},
		"YAML nesting":     {few, strings.NewReader("a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)), "256 levels of nesting", 128},
		"deep YAML":        {few, strings.NewReader("a: " + strings.Repeat("[", 200_000)), "256 levels of nesting", 128},
		"entries":          {few, strings.NewReader(pod + `,"spec":{"containers":[{}` + strings.Repeat(",{}", 1<<20) + "]}}"), "100000 list and map entries", 512},
		"YAML values":      {few, strings.NewReader("a: [" + strings.Repeat("b,", 4_000_000) + "]"), "YAML values", 128},
		"waiting items":    {Limits{}, thenEndless(`{"items":[`, strings.Replace(bulky, "kind", "type", 1)+","), `put the list's "kind" before`, 512},
		"anchors":          {Limits{}, thenEndless("items:\n", "- &a {kind: A, b: ["+strings.Repeat("c,", 1000)+"]}\n"), "1000000 anchored values", 128},
	} {
		t.Run(name, func(t *testing.T) {
			memcap.Run(t, c.mib, func() {
				var r reading
				sink, d := r.sink(), NewDecoder(c.limits, false)
				sink.Object = func(Object) {}
				d.Text(t.Context(), testHint, c.text, sink)
				d.Text(t.Context(), testHint, endless(bulky), sink)
				if len(r.faults) != 1 || !strings.Contains(r.faults[0], c.want) || !d.Exhausted() {
					t.Errorf("got %q, want one fault with %q", r.faults, c.want)
				}
			})
		})
	}
}

func TestProtobufHasTheSameLimits(t *testing.T) {
	const spec, containers = 2, 2
	withContainers := func(n int) []byte {
		return protowire.AppendBytes([]byte{spec<<3 | 2}, bytes.Repeat([]byte{containers<<3 | 2, 0}, n))
	}
	memcap.Run(t, 128, func() {
		for want, data := range map[string][]byte{"100000 list and map entries": withContainers(1 << 20), "8 MiB": withContainers(5 << 20)} {
			if r := readProtobuf(typeMeta{"v1", "Pod"}, data); len(r.faults) != 1 || !strings.Contains(r.faults[0], want) {
				t.Errorf("got %q, want one fault with %q", r.faults, want)
			}
		}
	})
}

func TestInputMayReachItsLimits(t *testing.T) {
	text := clusterYAML(t)
	for limits, faults := range map[Limits]int{
		{Bytes: int64(len(text)), Objects: 5}: 0,
		{Bytes: int64(len(text)) - 1}:         1,
		{Objects: 4}:                          1,
	} {
		expectEqual(t, faults, len(readWith(NewDecoder(limits, false), strings.NewReader(text)).faults))
	}
}

func dumpedPod(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/dumped-pod.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// dump repeats an item between a list's head and tail, without holding the text.
func dump(head, item, tail string, n int) io.Reader {
	return io.MultiReader(strings.NewReader(head), io.LimitReader(endless(item), int64(n*len(item))), strings.NewReader(tail))
}

func jsonDump(t testing.TB, n int) io.Reader {
	return dump(`{"apiVersion":"v1","items":[`, dumpedPod(t)+",", `null],"kind":"List"}`, n)
}

func yamlDump(t testing.TB, n int) io.Reader {
	return dump("apiVersion: v1\nitems:\n", toYAML(t, "["+dumpedPod(t)+"]"), "kind: List\n", n)
}

func countObjects(t testing.TB, text io.Reader) (n int) {
	var r reading
	sink := r.sink()
	sink.Object = func(Object) { n++ }
	NewDecoder(Limits{}, false).Text(context.Background(), testHint, text, sink)
	r.clean(t)
	return n
}

func TestADumpNeedsLessMemoryThanItsText(t *testing.T) {
	memcap.Run(t, 96, func() { expectEqual(t, 20_000, countObjects(t, jsonDump(t, 20_000))) })
}

func BenchmarkDump(b *testing.B) {
	for name, text := range map[string]func(testing.TB, int) io.Reader{"JSON": jsonDump, "YAML": yamlDump} {
		b.Run(name, func(b *testing.B) {
			size, _ := io.Copy(io.Discard, text(b, 1))
			b.SetBytes(size)
			b.ReportAllocs()
			expectEqual(b, b.N, countObjects(b, text(b, b.N)))
		})
	}
}
