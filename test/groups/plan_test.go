package groups_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

const (
	inZoneA      = `, nodeSelector: {topology.kubernetes.io/zone: a}`
	overZones    = `, topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]`
	apartByZone  = `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}`
	apartByHost  = `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}`
	besideWeb    = `, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}}`
	byZoneFormat = `, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, %s}]}]}}}`
)

func TestPlans(t *testing.T) {
	wide, web := group("main", "instanceType: cpu-4, zones: [a, b], maxSize: 9"), deployment("web", 2, 4, "")
	inA := func(more string) string { return group("main", "instanceType: cpu-4, zones: [a], "+more) }
	for name, c := range map[string]struct{ input, want, words string }{
		"up to the maximum":       {docs(inA("maxSize: 2"), node("n1", "a"), deployment("web", 3, 4, "")), "main 1>2, 1 left", "maximum of 2"},
		"machines on their way":   {docs(inA("maxSize: 9, targetSize: 2"), node("n1", "a"), deployment("web", 3, 4, "")), "main 2>3", ""},
		"no maximum":              {docs(inA(""), web), "main 0>2", "no known maximum"},
		"below the minimum":       {docs(inA("minSize: 3, maxSize: 9"), web), "main 0>2", "fewer than its minimum"},
		"a template":              {docs(group("own", "capacity: {cpu: 9, memory: 1Gi}, price: 1, maxSize: 9"), web), "own 0>1", ""},
		"a type that is unlisted": {docs(group("own", "instanceType: x, maxSize: 9"), web), "2 left", "which the catalogue lacks"},
		"taints":                  {docs(inA("maxSize: 9, taints: [{key: k, effect: NoSchedule}]"), web), "2 left", "add a toleration"},
		"no label of Karpenter's": {docs(inA("maxSize: 9"), deployment("web", 1, 1, ", nodeSelector: {karpenter.sh/capacity-type: on-demand}")), "1 left", ""},

		"any zone will do":      {docs(wide, deployment("web", 2, 1, apartByHost)), "main 0>2", ""},
		"each zone is allowed":  {docs(wide, deployment("web", 1, 1, fmt.Sprintf(byZoneFormat, "operator: In, values: [a, b]"))), "main 0>1", ""},
		"one zone":              {docs(wide, deployment("web", 1, 1, inZoneA)), "1 left", "cannot promise"},
		"all zones but one":     {docs(wide, deployment("web", 1, 1, fmt.Sprintf(byZoneFormat, "operator: NotIn, values: [b]"))), "1 left", "cannot promise"},
		"spread over zones":     {docs(wide, deployment("web", 2, 1, overZones)), "2 left", "cannot promise"},
		"anti-affinity by zone": {docs(wide, deployment("web", 2, 1, apartByZone)), "2 left", "cannot promise"},
		"counted by zone":       {docs(wide, node("n1", "a"), deployment("web", 1, 4, ""), deployment("cache", 1, 1, besideWeb)), "1 left", ""},
		"on its way to any zone": {
			docs(group("main", "instanceType: cpu-4, zones: [a, b], maxSize: 9, targetSize: 1"), deployment("web", 1, 1, inZoneA)), "1 left", "cannot promise",
		},
		"a dearer group that can promise": {
			docs(wide, group("zonal", "instanceType: cpu-8, zones: [a], maxSize: 9"), deployment("web", 1, 1, inZoneA)), "zonal 0>1", "",
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, solve(t, docs(catalogue, c.input), engine.Options{}), c.want, c.words) })
	}
}

func TestAPlanStatesNoZoneThatItCannotPromise(t *testing.T) {
	text := docs(catalogue, group("main", "instanceType: cpu-4, zones: [a, b], maxSize: 9"))
	plan := solve(t, docs(text, deployment("web", 1, 1, "")), engine.Options{})
	if m := plan.Machines[0]; m.Zone != "" || m.Labels["topology.kubernetes.io/zone"] != "" {
		t.Errorf("it states %q, with the labels %v", m.Zone, m.Labels)
	}
	expectRefusal(t, docs(text, deployment("web", 1, 1, inZoneA)), plan, "another zone")
	plan.Machines[0].Zone = "a"
	expectRefusal(t, docs(text, deployment("web", 1, 1, "")), plan, "cannot promise")
}

func expectRefusal(t *testing.T, text string, plan *engine.Plan, words string) {
	t.Helper()
	found, err := engine.Verify(t.Context(), read(t, text), plan, engine.Options{})
	if err != nil || !strings.Contains(fmt.Sprint(found.Violations), words) {
		t.Errorf("the verifier says %v, %v; want %q", found, err, words)
	}
}

func TestTheVerifierHoldsTheMaximum(t *testing.T) {
	upTo := func(most int) string {
		return docs(catalogue, group("main", fmt.Sprint("instanceType: cpu-4, zones: [a], maxSize: ", most)), node("n1", "a"), deployment("web", 3, 4, ""))
	}
	expectRefusal(t, upTo(2), solve(t, upTo(3), engine.Options{}), "maximum of 2")
}

// A sketch is a small input: pods of some sizes, each for some zones, and empty groups.
type sketch struct {
	pods   []sketchedPod
	groups []sketchedGroup
}

type sketchedPod struct {
	cpu   int
	zone  string
	apart bool
}

type sketchedGroup struct {
	cpu, most int
	price     float64
	zones     string
}

func drawSketch(r *rand.Rand) (s sketch, text string) {
	var manifests []string
	for i := range 2 + r.IntN(3) {
		g := sketchedGroup{cpu: 2 + r.IntN(7), most: r.IntN(4), zones: []string{"a", "b", "a, b"}[r.IntN(3)]}
		g.price = float64(g.cpu*(5+r.IntN(6))) / 100
		s.groups = append(s.groups, g)
		manifests = append(manifests, group(fmt.Sprint("g", i), fmt.Sprintf("capacity: {cpu: %d}, price: %v, maxSize: %d, zones: [%s]", g.cpu, g.price, g.most, g.zones)))
	}
	for i := range 2 + r.IntN(5) {
		p, rules, app := sketchedPod{1 + r.IntN(5), []string{"", "", "a", "b"}[r.IntN(4)], r.IntN(3) == 0}, "", "other"
		if p.zone != "" {
			rules = ", nodeSelector: {topology.kubernetes.io/zone: " + p.zone + "}"
		}
		if p.apart {
			rules, app = rules+apartByHost, "web"
		}
		s.pods = append(s.pods, p)
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: p%d, labels: {app: %s}}, spec: %s}`, i, app, podSpec(p.cpu, rules)))
	}
	return s, docs(manifests...)
}

type sketchedMachine struct {
	group, used int
	apart       bool
}

// cheapest tries every way to place the pods from the given one on.
func (s sketch) cheapest(next int, machines []sketchedMachine) float64 {
	if next == len(s.pods) {
		return 0
	}
	p, best, sizes := s.pods[next], math.Inf(1), make([]int, len(s.groups))
	try := func(at int, m sketchedMachine, price float64) {
		if g := s.groups[m.group]; m.used+p.cpu <= g.cpu && (p.zone == "" || p.zone == g.zones) && (!m.apart || !p.apart) {
			with := append(append(append([]sketchedMachine{}, machines[:at]...), sketchedMachine{m.group, m.used + p.cpu, m.apart || p.apart}), machines[min(at+1, len(machines)):]...)
			best = min(best, price+s.cheapest(next+1, with))
		}
	}
	for at, m := range machines {
		sizes[m.group]++
		try(at, m, 0)
	}
	for i, g := range s.groups {
		if sizes[i] < g.most {
			try(len(machines), sketchedMachine{group: i}, g.price)
		}
	}
	return best
}

func TestSmallPlansEqualTheBruteForce(t *testing.T) {
	feasible := 0
	for seed := range uint64(2000) {
		s, text := drawSketch(rand.New(rand.NewPCG(seed, 0)))
		plan, want := solve(t, text, engine.Options{}), s.cheapest(0, nil)
		if math.IsInf(want, 1) {
			continue
		}
		if feasible++; len(plan.Errors) > 0 || math.Abs(plan.Summary.PricePerHour-want) > 1e-9 {
			t.Fatalf("seed %d: %v with %d pods left, want %v with none\n%s", seed, plan.Summary.PricePerHour, len(plan.Errors), want, text)
		}
	}
	if t.Logf("%d inputs have a place for every pod", feasible); feasible < 500 {
		t.Error("that is too few")
	}
}

func TestPlansUnderZonalRulesHoldInEveryZone(t *testing.T) {
	rules := []string{"", inZoneA, overZones, apartByZone, apartByHost, besideWeb}
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		manifests := []string{catalogue}
		for i := range 1 + r.IntN(3) {
			manifests = append(manifests, group([]string{"main", "g1", "g2"}[i], fmt.Sprintf("instanceType: cpu-%d, zones: [%s], maxSize: %d, targetSize: %d",
				4+4*min(i, r.IntN(2)), []string{"a", "b", "a, b"}[r.IntN(3)], 2+r.IntN(5), r.IntN(3))))
		}
		for i := range r.IntN(4) {
			name := fmt.Sprint("n", i)
			manifests = append(manifests, node(name, []string{"a", "b"}[r.IntN(2)]), running("old-"+name, name, "ReplicaSet", "", ""))
		}
		for _, name := range []string{"web", "cache", "batch"} {
			manifests = append(manifests, deployment(name, r.IntN(6), 1+r.IntN(3), rules[r.IntN(len(rules))]))
		}
		solve(t, docs(manifests...), engine.Options{})
		consolidate(t, docs(manifests...))
	}
}

func TestConsolidation(t *testing.T) {
	cluster := func(least int, pod string) string {
		return docs(catalogue, group("main", fmt.Sprintf("minSize: %d, maxSize: 9", least)), node("n1", "a"), node("n2", "a"),
			running("stays", "n2", "ReplicaSet", `, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}`, ""), pod)
	}
	marked := func(suffix, value string) string {
		return fmt.Sprintf(`, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict%s: %q}`, suffix, value)
	}
	scratch := `, volumes: [{name: tmp, emptyDir: {}}]`
	for name, c := range map[string]struct{ input, keptFor string }{
		"a plain pod":           {cluster(0, running("p", "n1", "ReplicaSet", "", "")), ""},
		"at the minimum":        {cluster(2, running("p", "n1", "ReplicaSet", "", "")), "minimum of 2"},
		"another controller":    {cluster(0, running("p", "n1", "Workflow", "", "")), "which a Workflow owns"},
		"until it completes":    {cluster(0, running("p", "n1", "Job", marked("", "on-completion"), "")), "until it completes"},
		"a scratch disk":        {cluster(0, running("p", "n1", "Job", "", scratch)), `local volume "tmp"`},
		"a path of the host":    {cluster(0, running("p", "n1", "Job", "", `, volumes: [{name: h, hostPath: {path: /h}}]`)), `local volume "h"`},
		"scratch in memory":     {cluster(0, running("p", "n1", "Job", "", `, volumes: [{name: tmp, emptyDir: {medium: Memory}}]`)), ""},
		"scratch that may go":   {cluster(0, running("p", "n1", "Job", marked("-local-volumes", "x,tmp"), scratch)), ""},
		"marked as safe":        {cluster(0, running("p", "n1", "Workflow", marked("", "true"), scratch)), ""},
		"new in kube-system":    {cluster(0, running("p", "n1", "Job", `, namespace: kube-system, creationTimestamp: "2026-01-02T03:00:00Z"`, "")), "an hour old"},
		"older, in kube-system": {cluster(0, running("p", "n1", "Job", `, namespace: kube-system, creationTimestamp: "2026-01-02T01:00:00Z"`, "")), ""},
	} {
		t.Run(name, func(t *testing.T) {
			answer := consolidate(t, c.input)
			if c.keptFor == "" {
				expect(t, answer.Plan, "main 2>1", "")
				return
			}
			if len(answer.Removals) > 0 || !strings.Contains(answer.Kept[0].Message, c.keptFor) {
				t.Errorf("it removes %v and keeps %v, want n1 kept for %q", answer.Removals, answer.Kept, c.keptFor)
			}
			if answer.LaterSavingPerHour > 0 {
				t.Errorf("it promises %v later, and nothing will change", answer.LaterSavingPerHour)
			}
			free := consolidate(t, cluster(0, running("p", "n1", "ReplicaSet", "", "")))
			if name == "new in kube-system" {
				return // its pod has another name
			}
			found, err := engine.VerifyConsolidation(t.Context(), read(t, c.input), free, engine.ConsolidateOptions{Options: engine.Options{Now: now}})
			if err != nil || len(found.Violations) == 0 {
				t.Errorf("the verifier lets n1 go: %v", err)
			}
		})
	}
}

func TestRequestsForRoom(t *testing.T) {
	template := `{apiVersion: v1, kind: PodTemplate, metadata: {name: worker}, template: {spec: ` + podSpec(4, "") + `}}`
	request := func(class string, count int, more string) string {
		return fmt.Sprintf(`{apiVersion: autoscaling.x-k8s.io/v1, kind: ProvisioningRequest, metadata: {name: job},
  spec: {provisioningClassName: %s.autoscaling.x-k8s.io, podSets: [{podTemplateRef: {name: worker}, count: %d}]}%s}`, class, count, more)
	}
	buffer := func(spec string) string {
		return `{apiVersion: autoscaling.x-k8s.io/v1beta1, kind: CapacityBuffer, metadata: {name: spare}, spec: {` + spec + `}}`
	}
	const atomic = "best-effort-atomic-scale-up"
	for name, c := range map[string]struct{ input, want, words string }{
		"a request":           {docs(template, request(atomic, 3, "")), "main 0>3", ""},
		"all or none":         {docs(template, request(atomic, 5, "")), "5 left", ""},
		"answered":            {docs(template, request(atomic, 3, `, status: {conditions: [{type: Provisioned, status: "True"}]}`)), "", ""},
		"only a check":        {docs(template, request("check-capacity", 1, "")), "1 left", "only checks capacity"},
		"a missing template":  {request(atomic, 1, ""), "", `PodTemplate "worker"`},
		"a buffer":            {docs(template, buffer("podTemplateRef: {name: worker}, replicas: 2")), "main 0>2", ""},
		"within its limits":   {docs(template, buffer("podTemplateRef: {name: worker}, replicas: 3, limits: {cpu: 7}")), "main 0>1", ""},
		"by a percentage":     {docs(deployment("web", 3, 4, ""), buffer("scalableRef: {apiGroup: apps, kind: Deployment, name: web}, percentage: 50")), "main 0>4", ""},
		"a buffer of nothing": {buffer("podTemplateRef: {name: worker}, replicas: 2"), "", "keeps no room"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, solve(t, docs(catalogue, group("main", "instanceType: cpu-4, zones: [a], maxSize: 4"), c.input), engine.Options{}), c.want, c.words)
		})
	}
}

func TestOtherQuestions(t *testing.T) {
	common := docs(catalogue, group("main", "instanceType: cpu-4, zones: [a], maxSize: 3"), node("n1", "a"))
	in := read(t, docs(common, deployment("web", 2, 4, "")))
	capacity, err := engine.Capacity(t.Context(), in, engine.CapacityOptions{Workload: "web"})
	if err != nil || capacity.WithinLimits.Replicas != 1 || capacity.WithinLimits.Reason != engine.ReasonLimitReached {
		t.Errorf("capacity: %+v, %v", capacity, err)
	}

	survival, err := engine.Survive(t.Context(), in, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var failures []string
	for _, f := range survival.Failures {
		failures = append(failures, fmt.Sprint(f.Kind, f.Nodes, f.PodsDown, f.Machines))
	}
	if got := strings.Join(failures, ", "); got != "FAILURE_KIND_ZONE2 2 0, FAILURE_KIND_NODE2 0 1" {
		t.Errorf("survive: %s", got)
	}

	in = read(t, common)
	in.AddText(t.Context(), engine.Source{Side: engine.Before}, strings.NewReader(deployment("web", 1, 4, "")))
	in.AddText(t.Context(), engine.Source{Side: engine.After}, strings.NewReader(deployment("web", 4, 4, "")))
	diff, err := engine.Diff(t.Context(), in, engine.Options{})
	if err != nil || diff.BeforePerHour != 0.2 || diff.DeltaPerHour != 0.4 || diff.Workloads[0].UnplacedAfter != 1 {
		t.Errorf("diff: %+v, %v", diff, err)
	}
}

func TestAdvice(t *testing.T) {
	text := docs(catalogue, instanceType("cheap-8", 8, 0.3), instanceType("tiny", 1, 0.06), instanceType("huge", 32, 4),
		group("main", "maxSize: 9"), node("n1", "a"), running("old", "n1", "ReplicaSet", "", ""), deployment("web", 15, 1, ""),
		group("batch", "instanceType: huge, zones: [a], maxSize: 9, labels: {unread: x}, taints: [{key: batch, effect: NoSchedule}]"),
		deployment("job", 1, 20, ", nodeSelector: {pool: batch}, tolerations: [{key: batch, operator: Exists}]"))
	advice, err := engine.Advise(t.Context(), read(t, text), engine.AdviseOptions{MaxTypes: 2})
	if err != nil {
		t.Fatal(err)
	}
	const want = "{[{huge a on-demand 1 4 map[pool:batch] [{batch  NoSchedule <nil>}]} {cheap-8 a on-demand 2 0.6 map[pool:main] []}] 4.8 4.8 4.6 4.6 0 0 [] false}"
	if got := fmt.Sprint(*advice); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := engine.Advise(t.Context(), read(t, text), engine.AdviseOptions{CapacityType: "reserved"}); err == nil || !strings.Contains(err.Error(), "capacity_type") {
		t.Errorf("with nothing to buy: %v", err)
	}
}

func TestAdviceKeepsToWhatTheClusterCanRun(t *testing.T) {
	onArch := func(name, arch string, price float64) string {
		return strings.Replace(instanceType(name, 4, price), "name: "+name, "name: "+name+", labels: {kubernetes.io/arch: "+arch+"}", 1)
	}
	text := docs(onArch("cpu-4", "amd64", 0.2), onArch("arm", "arm64", 0.1), onArch("t3.xlarge", "amd64", 0.15), deployment("web", 1, 4, ""))
	for _, today := range []string{"cpu-4", "arm", "t3.xlarge"} {
		advice, err := engine.Advise(t.Context(), read(t, docs(text, group("main", "maxSize: 9, instanceType: "+today))), engine.AdviseOptions{})
		if err != nil || len(advice.Groups) != 1 || advice.Groups[0].InstanceType != today {
			t.Errorf("from %s: %+v, %v", today, advice, err)
		}
	}
}

func TestAdviceKeepsAPoolsLabel(t *testing.T) {
	const label = "eks.amazonaws.com/nodegroup: main"
	text := docs(catalogue, strings.Replace(node("n1", "a"), "pool: main", label, 1), status(reported("main", 1, 1, "")),
		deployment("web", 2, 4, ", nodeSelector: {"+label+"}"))
	advice, err := engine.Advise(t.Context(), read(t, text), engine.AdviseOptions{})
	if err != nil || advice.PodsUnplaced != 0 || advice.PodsUnplacedNow != 1 || len(advice.Groups[0].Labels) != 1 {
		t.Errorf("%+v, %v", advice, err)
	}
}

func TestBadInput(t *testing.T) {
	for field, text := range map[string]string{
		"spec.maxSize":      group("main", "minSize: 3, maxSize: 2"),
		"spec.targetSize":   group("main", "targetSize: -1"),
		"spec.zones":        group("main", "zones: [a, a]"),
		"spec.price":        group("main", "price: -1"),
		"spec.maxsize":      group("main", "maxsize: 1"),
		"spec.id":           docs(group("one", "id: x"), group("two", "id: x")),
		"spec.nodeSelector": docs(group("main", ""), strings.Replace(group("main", ""), "name: main", "name: other", 1), node("n1", "a")),
		`is not "asg"`: docs(group("main", ""), status(reported("asg", 1, 2, "")),
			strings.Replace(node("n1", "a"), "pool: main", "pool: main, eks.amazonaws.com/nodegroup: asg", 1)),
		"a minimum of 3 and a maximum of 2": docs(group("main", "minSize: 3"), status(reported("main", 1, 2, ""))),
		"data.status":                       status(`{name: x, health: {maxSize: many}}`),
	} {
		if _, err := engine.Solve(t.Context(), read(t, text), engine.Options{}); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want a fault of %s", err, field)
		}
	}
}
