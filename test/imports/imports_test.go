// Package imports_test holds the direction of imports. Its rules name folders, and so bind every package below them.
package imports_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/stowage-project/stowage/"

// A rule keeps the packages in some folders from importing others, whether themselves or through packages of this module.
// This module's folders start with "./".
type rule struct {
	why          string
	from, except []string
	never, but   []string
	// directly allows what comes through another package.
	directly bool
}

func engine(names ...string) []string {
	for i, name := range names {
		names[i] = "./engine/internal/" + name
	}
	return names
}

var (
	everything = []string{"."}
	leaves     = []string{
		"./internal/kinds", "./internal/kubelet", "./internal/labelkey", "./internal/quantity", "./internal/textfile",
		"./internal/parallel", "./internal/planned", "./internal/sizing",
	}
	// capped is a helper of tests, which runs them in a process of their own.
	capped = engine("memcap")
)

var rules = []rule{
	{why: "the command line is on top", from: everything, except: []string{"./cmd"}, never: []string{"./cmd"}},
	{why: "tests are no part of the product", from: everything, never: []string{"./test"}},
	{why: "only the command line runs a server", from: everything, except: []string{"./cmd", "./server"}, never: []string{"./server"}},
	{why: "only the command line calls one", from: everything, except: []string{"./cmd", "./clients"}, never: []string{"./clients"}},
	{
		why: "the typed clients are slow to compile, so only the controller has them", from: []string{"./server", "./clients"},
		never: []string{"k8s.io/client-go/kubernetes", "k8s.io/client-go/informers", "k8s.io/client-go/tools/leaderelection"},
	},
	{why: "the API stands alone", from: []string{"./api"}, never: everything, but: []string{"./api"}},
	{
		why: "a client needs only the API", from: []string{"./clients"},
		never: everything, but: append([]string{"./clients", "./api", "./internal/request"}, leaves...),
	},
	{why: "anything may use a leaf", from: leaves, never: everything, but: leaves},
	{why: "the engine is a library", from: []string{"./engine"}, never: everything, but: append([]string{"./engine"}, leaves...)},
	{
		why: "the engine knows nothing of gRPC, logs, files or clusters", from: []string{"./engine"}, except: capped,
		never: []string{"google.golang.org/grpc", "go.uber.org/zap", "k8s.io/client-go", "os", "net"}, but: []string{"net/netip"},
	},
	{why: "only tests cap their memory", from: everything, never: capped},
	{
		why:  "the search and the explanations know no rule by name",
		from: engine("search", "explain"), never: engine("rule", "compile", "intake"),
	},
	{
		why:  "the problem and its state know nothing of what is built on them",
		from: engine("constraint", "model"), never: engine("rule", "compile", "intake", "search", "explain"),
	},
	{
		why:  "the verifier shares no rule with the solver",
		from: engine("verify"), never: append(engine("rule", "constraint", "compile", "intake", "search", "model"),
			"./internal/kubelet", "./internal/labelkey"),
	},
	{
		why: "one package talks to a cluster", from: everything, except: []string{"./internal/cluster"},
		never: []string{"k8s.io/client-go"}, but: []string{"k8s.io/client-go/util/workqueue"}, directly: true,
	},
	{why: "these would weigh on every importer", from: everything, never: []string{"k8s.io/kubernetes", "sigs.k8s.io/karpenter"}},
}

func within(pkg string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") })
}

// A graph holds the imports of each package of the product, those of its tests aside.
type graph map[string][]string

// read parses the files itself, so that every build tag counts and Go's test cache sees them.
func read(root fs.FS) (graph, error) {
	g := graph{}
	return g, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains([]string{".git", ".tools", "bin", "dist", "test", "testdata", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		source, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		pkg := "./" + path.Dir(name)
		for _, spec := range file.Imports {
			imported, err := strconv.Unquote(spec.Path.Value)
			if err != nil {
				return err
			}
			g[pkg] = append(g[pkg], strings.Replace(imported, module, "./", 1))
		}
		return nil
	})
}

// breach returns a chain of imports from the package that the rule forbids, or nil.
func (g graph) breach(r rule, pkg string, seen map[string]bool) []string {
	for _, imported := range g[pkg] {
		if within(imported, r.never) && !within(imported, r.but) {
			return []string{pkg, imported}
		}
		if seen[imported] || r.directly {
			continue
		}
		seen[imported] = true
		if chain := g.breach(r, imported, seen); chain != nil {
			return append([]string{pkg}, chain...)
		}
	}
	return nil
}

func (g graph) breaches() []string {
	var found []string
	for _, r := range rules {
		for _, pkg := range slices.Sorted(maps.Keys(g)) {
			if !within(pkg, r.from) || within(pkg, r.except) {
				continue
			}
			if chain := g.breach(r, pkg, map[string]bool{}); chain != nil {
				found = append(found, fmt.Sprintf("%s: %s", strings.Join(chain, " → "), r.why))
			}
		}
	}
	return found
}

func TestImportsRunOneWay(t *testing.T) {
	g, err := read(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(g["./server"], "./engine") {
		t.Fatal("the module's own imports were not read")
	}
	for _, breach := range g.breaches() {
		t.Error(breach)
	}
}

func TestABreachIsFound(t *testing.T) {
	for want, g := range map[string]graph{
		"./clients → ./engine: a client":                    {"./clients": {"./api/v1", "./engine"}},
		"./engine → ./internal/textfile → os: the engine":   {"./engine": {"./internal/textfile"}, "./internal/textfile": {"os"}},
		"search/place → ./engine/internal/rule: the search": {"./engine/internal/search/place": engine("rule")},
		"./server → k8s.io/client-go/rest: one package":     {"./server": {"k8s.io/client-go/rest"}},
	} {
		if got := g.breaches(); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
