package kinds

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestRolesGrantWhatIsReadAndNoMore(t *testing.T) {
	var listed, watched []string
	for _, k := range table {
		if !k.Is(FilesOnly) {
			listed = append(listed, "list "+k.String()+k.OnlyName)
		}
		if k.Is(Watched) {
			watched = append(watched, "list "+k.String(), "watch "+k.String())
		}
	}
	watched = append(watched, "create events", "patch events")
	for file, want := range map[string][]string{
		"docs/live-cluster.md":             listed,
		"docs/kube-scheduler.md":           watched,
		"deploy/chart/templates/rbac.yaml": watched,
	} {
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), grants(t, page(t, file))); diff != "" {
			t.Errorf("%s (-the table +the role):\n%s", file, diff)
		}
	}
}

func TestTheManualSaysWhichKindsAreOptional(t *testing.T) {
	var want []string
	for _, k := range table {
		if k.Is(Optional) {
			want = append(want, "list "+k.String()+k.OnlyName)
		}
	}
	_, optional, _ := bytes.Cut(page(t, "docs/live-cluster.md"), []byte("# Optional:"))
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), grants(t, optional)); diff != "" {
		t.Errorf("(-the table +the role):\n%s", diff)
	}
}

func page(t *testing.T, file string) []byte {
	text, err := os.ReadFile("../../" + file)
	check(t, err)
	return text
}

func grants(t *testing.T, text []byte) []string {
	var granted []string
	for _, line := range regexp.MustCompile(`\{apiGroups:[^}]*\}`).FindAll(text, -1) {
		var rule struct{ APIGroups, Resources, ResourceNames, Verbs []string }
		check(t, yaml.UnmarshalStrict(line, &rule))
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					granted = append(granted, verb+" "+schema.GroupResource{Group: group, Resource: resource}.String()+strings.Join(rule.ResourceNames, ""))
				}
			}
		}
	}
	slices.Sort(granted)
	return granted
}

// A model of Kubernetes' Python or JavaScript client does not state its API group.
func TestClientsKnowTheGroupOfEveryBuiltInKind(t *testing.T) {
	for _, file := range []string{"clients/python/src/stowage/_manifests.py", "clients/typescript/src/manifests.ts"} {
		for _, k := range table {
			entry := regexp.MustCompile(`\b` + k.Name + `"?: "` + k.Group + `/"`)
			if k.Group != "" && k.Versions[0] == "v1" && Scheme().Recognizes(k.In("v1")) && !entry.Match(page(t, file)) {
				t.Errorf("%s lacks the group of %s", file, k.Name)
			}
		}
	}
}
