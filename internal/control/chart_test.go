package control

import (
	"os"
	"regexp"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/stowage-project/stowage/internal/kinds"
)

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile("../../" + path)
	check(t, err)
	return text
}

func TestTheDashboardAndTheManualNameTheMetricsThatThereAre(t *testing.T) {
	families, err := newMetrics().registry.Gather()
	check(t, err)
	name := regexp.MustCompile(`stowage_control_([a-z_]+?)(?:_bucket)?\b`)
	var want []string
	for _, family := range families {
		if match := name.FindStringSubmatch(family.GetName()); match != nil {
			want = append(want, match[1])
		}
	}
	for _, path := range []string{"deploy/chart/dashboards/control.json", "docs/control.md"} {
		var got []string
		for _, match := range name.FindAllStringSubmatch(string(read(t, path)), -1) {
			got = append(got, match[1])
		}
		if got = slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(got, want) {
			t.Errorf("%s names %v\nwant %v", path, got, want)
		}
	}
}

func TestTheChartAllowsWhatIsWatchedAndNoMore(t *testing.T) {
	var rules map[string]map[string][]rbacv1.PolicyRule
	check(t, yaml.Unmarshal(read(t, "deploy/chart/control-rules.yaml"), &rules))
	var watched, shared []*kinds.Kind
	for _, s := range newView("stowage").subscriptions() {
		watched = append(watched, s.Kind)
	}
	for _, kind := range kinds.All() {
		if !kind.Is(kinds.FilesOnly) && !slices.Contains(watched, kind) {
			shared = append(shared, kind)
		}
	}
	for set, needed := range map[string][]*kinds.Kind{"watch": watched, "share": shared} {
		var allowed, want []string
		for _, rule := range rules[set]["cluster"] {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					allowed = append(allowed, resource+"."+group)
				}
			}
		}
		for _, kind := range needed {
			want = append(want, kind.Resource+"."+kind.Group)
		}
		slices.Sort(allowed)
		if want = slices.Compact(slices.Sorted(slices.Values(want))); !slices.Equal(allowed, want) {
			t.Errorf("%s allows %v\nwant %v", set, allowed, want)
		}
	}
}
