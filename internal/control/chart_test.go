package control

import (
	"os"
	"regexp"
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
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
	var allowed, watched []string
	for _, rule := range rules["watch"]["cluster"] {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				allowed = append(allowed, resource+"."+group)
			}
		}
	}
	for _, s := range newView("stowage").subscriptions() {
		watched = append(watched, s.Kind.Resource+"."+s.Kind.Group)
	}
	slices.Sort(allowed)
	if watched = slices.Compact(slices.Sorted(slices.Values(watched))); !slices.Equal(allowed, watched) {
		t.Errorf("allowed: %v\nwatched: %v", allowed, watched)
	}
}
