package whatif_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

func hpa(kind, name string, least, most int) string {
	return object("autoscaling/v2", "HorizontalPodAutoscaler", "hpa-"+name,
		fmt.Sprintf("scaleTargetRef: {kind: %s, name: %s}, minReplicas: %d, maxReplicas: %d", kind, name, least, most))
}

func quota(spec string) string { return object("v1", "ResourceQuota", "team", spec) }

// expectPods wants the injected pods as "Kind/name=count", and the words in the warnings and errors.
func expectPods(t *testing.T, text string, opts engine.Options, want, words string) {
	t.Helper()
	plan := solve(t, docs(catalogue, text), opts)
	var got []string
	for _, i := range plan.Injections {
		got = append(got, fmt.Sprintf("%s=%d", strings.Replace(i.Controller, "/default/", "/", 1), len(i.Pods)))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got the pods %q, want %q", got, want)
	}
	expectSaid(t, words, plan.Warnings, plan.Errors)
}

func TestAutoscalers(t *testing.T) {
	unstated := controller("Deployment", "web", "", 1, "")
	keda := func(spec string) string {
		return object("keda.sh/v1alpha1", "ScaledObject", "web", "scaleTargetRef: {name: web}, triggers: [], "+spec)
	}
	paused := func(annotation string) string {
		return strings.Replace(keda("maxReplicaCount: 9"), "{name: web}", "{name: web, annotations: {autoscaling.keda.sh/"+annotation+"}}", 1)
	}
	for name, c := range map[string]struct {
		input             string
		current, min, max int
	}{
		"within the bounds":             {docs(deployment("web", 3, 1), hpa("Deployment", "web", 2, 7)), 3, 2, 7},
		"above them":                    {docs(deployment("web", 9, 1), hpa("Deployment", "web", 2, 7)), 7, 2, 7},
		"no count":                      {docs(unstated, hpa("Deployment", "web", 4, 7)), 4, 4, 7},
		"zero turns an HPA off":         {docs(deployment("web", 0, 1), hpa("Deployment", "web", 2, 7)), 0, 0, 0},
		"another kind of the same name": {docs(deployment("web", 3, 1), controller("StatefulSet", "web", "replicas: 0", 1, ""), hpa("StatefulSet", "web", 5, 7)), 3, 3, 3},
		"KEDA's defaults":               {docs(unstated, keda("")), 1, 0, 100},
		"KEDA scales up from zero":      {docs(deployment("web", 0, 1), keda("minReplicaCount: 2, maxReplicaCount: 5")), 2, 2, 5},
		"KEDA's idle count":             {docs(unstated, keda("idleReplicaCount: 0, minReplicaCount: 2, maxReplicaCount: 5")), 1, 0, 5},
		"KEDA over its own HPA":         {docs(unstated, keda("maxReplicaCount: 5"), hpa("Deployment", "web", 1, 5)), 1, 0, 5},
		"KEDA paused":                   {docs(deployment("web", 3, 1), paused(`paused: "true"`)), 3, 3, 3},
		"KEDA paused at a count":        {docs(deployment("web", 3, 1), paused(`paused-replicas: "2"`)), 2, 2, 2},
		"running pods count":            {docs(unstated, hpa("Deployment", "web", 1, 7), node("n1", "a"), running("ReplicaSet/web-x", "app: web", 1, "n1", "n1")), 0, 0, 5},
	} {
		t.Run(name, func(t *testing.T) {
			for choice, pods := range map[engine.Replicas]int{engine.ReplicasCurrent: c.current, engine.ReplicasMin: c.min, engine.ReplicasMax: c.max} {
				want := ""
				if pods > 0 {
					want = fmt.Sprint("Deployment/web=", pods)
				}
				expectPods(t, c.input, engine.Options{Replicas: choice}, want, "")
			}
		})
	}
	expectPods(t, hpa("Deployment", "gone", 1, 2), engine.Options{Replicas: engine.ReplicasMax}, "", "Deployment/default/gone, which is no workload")
}

var plain = template("x", 1, "")

func TestOperators(t *testing.T) {
	ray := func(more, workers string) string {
		return object("ray.io/v1", "RayCluster", "r", more+"headGroupSpec: {template: "+plain+"}, workerGroupSpecs: [{groupName: gpu, template: "+plain+", "+workers+"}]")
	}
	torch := object("kubeflow.org/v1", "PyTorchJob", "p", "pytorchReplicaSpecs: {Master: {template: "+plain+"}, Worker: {replicas: 3, template: "+plain+"}}")
	rollout := object("argoproj.io/v1alpha1", "Rollout", "web", "replicas: 3, selector: {matchLabels: {app: x}}, template: "+plain)
	lws := object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "l", "replicas: 2, leaderWorkerTemplate: {size: 4, workerTemplate: "+plain+"}")
	cron := object("batch/v1", "CronJob", "c", "jobTemplate: {spec: {parallelism: 3, completions: 2, template: "+plain+"}}")
	owned := func(text, kind, name string) string {
		return strings.Replace(text, "metadata: {", fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: x/v1, kind: %s, name: %s, uid: u}], ", kind, name), 1)
	}
	kind := func(group, kind, pods string) string {
		return object("stowage.dev/v1", "WorkloadKind", "k", fmt.Sprintf("group: %s, kind: %s, pods: [%s]", group, kind, pods))
	}
	peak, runs := engine.Options{Replicas: engine.ReplicasMax}, engine.Options{CronJobs: true}
	for name, c := range map[string]struct {
		input       string
		opts        engine.Options
		pods, words string
	}{
		"a Rollout under an HPA": {input: docs(rollout, hpa("Rollout", "web", 1, 6)), opts: peak, pods: "Rollout/web=6"},
		"a Rollout and its ReplicaSet count once": {pods: "Rollout/web=1", input: docs(rollout, node("n1", "a"),
			owned(controller("ReplicaSet", "web-h", "replicas: 3", 1, ""), "Rollout", "web"), running("ReplicaSet/web-h", "app: x", 1, "n1", "n1"))},
		"a Rollout with a Deployment's template": {pods: "Rollout/web=2", input: docs(deployment("model", 0, 1),
			object("argoproj.io/v1alpha1", "Rollout", "web", "replicas: 2, workloadRef: {kind: Deployment, name: model}"))},
		"one that scales it down": {pods: "Rollout/web=2", input: docs(deployment("model", 4, 1),
			object("argoproj.io/v1alpha1", "Rollout", "web", "replicas: 2, workloadRef: {kind: Deployment, name: model, scaleDown: onsuccess}"))},
		"a wrong path to the count": {pods: "Thing/t=1", words: "has no count at spec.sise", input: docs(
			kind("example.com", "Thing", "{template: spec.template, count: spec.sise}"), object("example.com/v1", "Thing", "t", "size: 8, template: "+plain))},
		"a Rollout whose Deployment is missing": {words: `names "model", which is no Deployment`,
			input: object("argoproj.io/v1alpha1", "Rollout", "web", "workloadRef: {kind: Deployment, name: model}")},
		"Ray holds the count within bounds": {input: ray("", "replicas: 1, minReplicas: 2, numOfHosts: 2"), pods: "RayCluster/r-head=1 RayCluster/r-gpu=4"},
		"Ray without its autoscaler":        {input: ray("", "replicas: 1, maxReplicas: 5"), opts: peak, pods: "RayCluster/r-head=1 RayCluster/r-gpu=1"},
		"Ray with it":                       {input: ray("enableInTreeAutoscaling: true, ", "maxReplicas: 5"), opts: peak, pods: "RayCluster/r-head=1 RayCluster/r-gpu=5"},
		"Ray suspended":                     {input: ray("suspend: true, ", "replicas: 1")},
		"Ray's running workers": {pods: "RayCluster/r-head=1 RayCluster/r-gpu=1", input: docs(ray("", "replicas: 3"), node("n1", "a"),
			running("RayCluster/r", "ray.io/cluster: r, ray.io/node-type: worker, ray.io/group: gpu", 1, "n1", "n1"))},
		"a JobSet": {pods: "JobSet/j-driver=1 JobSet/j-work=6", input: object("jobset.x-k8s.io/v1alpha2", "JobSet", "j",
			"replicatedJobs: [{name: driver, template: {spec: {template: "+plain+"}}}, {name: work, replicas: 2, template: {spec: {parallelism: 3, template: "+plain+"}}}]")},
		"a LeaderWorkerSet":      {input: lws, pods: "LeaderWorkerSet/l-leader=2 LeaderWorkerSet/l-worker=6"},
		"an HPA scales groups":   {input: docs(lws, hpa("LeaderWorkerSet", "l", 1, 3)), opts: peak, pods: "LeaderWorkerSet/l-leader=3 LeaderWorkerSet/l-worker=9"},
		"a training job":         {input: torch, pods: "PyTorchJob/p-master=1 PyTorchJob/p-worker=3"},
		"one that has ended":     {input: strings.TrimSuffix(torch, "}") + `, status: {conditions: [{type: Succeeded, status: "True"}]}}`},
		"a CronJob is named":     {input: cron, words: "CronJob default/c: its pods are not planned for; --cron-jobs"},
		"a CronJob on request":   {input: cron, opts: runs, pods: "CronJob/c=2"},
		"its Job is the one run": {input: docs(cron, owned(object("batch/v1", "Job", "c-1", "parallelism: 2, template: "+plain), "CronJob", "c")), opts: runs, pods: "CronJob/c=2"},
		"a kind of the user's, after its object": {pods: "Job/v-ps=2 Job/v-worker=1", input: docs(
			object("batch.volcano.sh/v1alpha1", "Job", "v", "tasks: [{name: ps, replicas: 2, template: "+plain+"}, {name: worker, template: "+plain+"}]"),
			kind("batch.volcano.sh", "Job", `{template: "spec.tasks[*].template", count: "spec.tasks[*].replicas"}`))},
		"a bare pod spec": {pods: "Thing/t=2", input: docs(kind("example.com", "Thing", "{template: .spec.pod, count: $.spec.size}"),
			object("example.com/v1", "Thing", "t", "size: 2, pod: "+podSpec(1, "")))},
		"a wrong path": {words: "Thing t: was skipped: it has no pod template at spec.templat", input: docs(
			kind("example.com", "Thing", "{template: spec.templat}"), object("example.com/v1", "Thing", "t", "template: "+plain))},
		"an unknown kind with a template": {input: object("example.com/v1", "Thing", "t", "a: [{b: "+plain+"}]"), words: "in:4: Thing t: was skipped: it holds a pod template"},
		"one with a limit on GPUs":        {input: object("example.com/v1", "Thing", "t", "resources: {limits: {nvidia.com/gpu: 1}}"), words: "it holds resource requests"},
		"two of one name are no clash":    {input: docs(object("example.com/v1", "Thing", "t", "a: "+plain), object("example.com/v1", "Thing", "t", "b: "+plain)), words: "Thing t"},
		"one that asks for storage alone": {input: object("example.com/v1", "Thing", "t", "resources: {requests: {storage: 1Gi}}")},
		"the schema of one":               {input: object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "t", "openAPIV3Schema: {default: "+plain+"}")},
	} {
		t.Run(name, func(t *testing.T) { expectPods(t, c.input, c.opts, c.pods, c.words) })
	}
}

func TestQuotas(t *testing.T) {
	web, job := deployment("web", 6, 1), object("batch/v1", "Job", "j", "parallelism: 3, template: "+template("j", 1, ", activeDeadlineSeconds: 60"))
	limits := object("v1", "LimitRange", "l", "limits: [{type: Container, default: {cpu: 2}}]")
	claims := controller("StatefulSet", "db", "replicas: 4, volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, accessModes: [ReadWriteOnce], "+
		"resources: {requests: {storage: 10Gi}}}}]", 1, "")
	class := `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: disk, volumeBindingMode: WaitForFirstConsumer}`
	used := func(cpu int) string {
		return fmt.Sprintf("%s, status: {used: {cpu: %d}}}", strings.TrimSuffix(quota("hard: {cpu: 5}"), "}"), cpu)
	}
	others := docs(node("n1", "a"), running("ReplicaSet/other", "app: other", 1, "n1", "n1"))
	for name, c := range map[string]struct{ input, pods, words string }{
		"room enough":             {docs(web, quota("hard: {requests.cpu: 6}")), "Deployment/web=6", ""},
		"requests":                {docs(web, quota("hard: {requests.cpu: 4500m}")), "Deployment/web=4", "2 of its replicas: ResourceQuota default/team has 500m left of its requests.cpu of 4500m"},
		"a count":                 {docs(web, quota("hard: {count/pods: 2}")), "Deployment/web=2", "count/pods"},
		"controllers take turns":  {docs(web, deployment("api", 6, 1), quota("hard: {pods: 4}")), "Deployment/api=2 Deployment/web=2", "pods of 4"},
		"running pods":            {docs(web, others, quota("hard: {cpu: 5}")), "Deployment/web=3", "cpu of 5"},
		"its status":              {docs(web, used(4)), "Deployment/web=1", "cpu of 5"},
		"not both":                {docs(web, others, used(2)), "Deployment/web=3", "cpu of 5"},
		"a limit that is missing": {docs(web, quota("hard: {limits.cpu: 50}")), "", "caps limits.cpu, which container app does not state"},
		"a default limit":         {docs(web, limits, quota("hard: {limits.cpu: 7}")), "Deployment/web=3", "a pod takes 2"},
		"a scope":                 {docs(web, job, quota("hard: {pods: 1}, scopes: [Terminating]")), "Deployment/web=6 Job/j=1", "Job/default/j"},
		"another priority class":  {docs(web, quota("hard: {pods: 1}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}")), "Deployment/web=6", ""},
		"claims":                  {docs(claims, class, quota("hard: {fast.storageclass.storage.k8s.io/requests.storage: 25Gi}")), "StatefulSet/db=2", "has 5Gi left"},
		"a pod of the input": {docs(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: `+podSpec(2, "")+`}`, quota("hard: {cpu: 1}")), "",
			"default/p REASON_NOT_ADMITTED would not be created: ResourceQuota"},
	} {
		t.Run(name, func(t *testing.T) { expectPods(t, c.input, engine.Options{}, c.pods, c.words) })
	}

	report, err := engine.Capacity(t.Context(), read(t, docs(catalogue, web, quota("hard: {cpu: 9}"))), engine.CapacityOptions{Workload: "web"})
	if err != nil || report.WithinLimits.Replicas != 3 || report.WithinLimits.Reason != engine.ReasonNotAdmitted {
		t.Errorf("got the capacity %+v and the error %v, want 3 more up to the quota", report, err)
	}
}

func TestAPodPastItsQuotaIsNotMadeAgain(t *testing.T) {
	cluster := docs(catalogue, pool(""), node("n1", "a"), node("n2", "a"), quota("hard: {cpu: 2}"), running("ReplicaSet/web", "app: web", 1, "n1", "n1", "n2"))
	expectSaid(t, "default/web-2 REASON_NOT_ADMITTED", solve(t, cluster, engine.Options{Outage: []string{"n2"}}).Errors)
	c, err := engine.Consolidate(t.Context(), read(t, cluster), engine.ConsolidateOptions{})
	if err != nil || len(c.Removals) > 0 {
		t.Errorf("got %+v and the error %v, want both nodes to stay", c, err)
	}
}

func TestTheVerifierKnowsQuotasAndOutages(t *testing.T) {
	cluster := docs(catalogue, node("n1", "a"), deployment("web", 4, 1))
	plan := solve(t, cluster, engine.Options{})
	for words, c := range map[string]struct {
		more string
		opts engine.Options
	}{"past ResourceQuota": {more: quota("hard: {cpu: 3}")}, "n1 is down": {opts: engine.Options{Outage: []string{"n1"}}}, "lacks 6 pods": {more: hpa("Deployment", "web", 6, 9)}} {
		v, err := engine.Verify(t.Context(), read(t, docs(cluster, c.more)), plan, c.opts)
		if err != nil {
			t.Fatal(err)
		}
		expectSaid(t, words, v.Violations)
	}
}

func TestFaults(t *testing.T) {
	ray := func(workers string) string {
		return object("ray.io/v1", "RayCluster", "r", "workerGroupSpecs: ["+workers+"]")
	}
	kind := func(spec string) string { return object("stowage.dev/v1", "WorkloadKind", "k", spec) }
	for input, words := range map[string]string{
		hpa("Deployment", "web", 3, 2):                                                               "HorizontalPodAutoscaler default/hpa-web: spec.maxReplicas: is 2, must be at least 3",
		quota("hard: {cpu: -1}"):                                                                     "spec.hard[cpu]: is -1",
		quota("scopes: [Sometimes]"):                                                                 "spec.scopes",
		ray("{groupName: w, replicas: many, template: " + plain + "}"):                               `in:1: RayCluster r: spec.workerGroupSpecs[0].replicas: is the text "many"`,
		ray("{groupName: w, template: " + template("x", -1, "") + "}"):                               "spec.workerGroupSpecs[0].template.spec.containers[0].resources.requests[cpu]",
		ray("{groupName: w, template: {spec: {nodeSelectr: {}}}}"):                                   "did you mean nodeSelector?",
		ray("{groupName: w}"):                                                                        "spec.workerGroupSpecs[0].template: is missing",
		ray("{groupName: a/b, template: " + plain + "}"):                                             `is of pods named "a/b"`,
		ray("{groupName: w, replicas: 2000000000, numOfHosts: 2000000000, template: " + plain + "}"): "passes the limit",
		kind("group: x/v1, kind: X, pods: [{template: spec}]"):                                       "spec.group",
		kind(`kind: X, pods: [{template: "a[0].b"}]`):                                                "spec.pods[0].template",
		kind(`kind: X, pods: [{template: "a[*].b", count: c}]`):                                      "spec.pods[0].count",
	} {
		_, err := engine.Solve(t.Context(), read(t, input), engine.Options{})
		expectSaid(t, words, err)
	}
}

func TestCostsFollowTheLargestShare(t *testing.T) {
	hungry := strings.Replace(deployment("cache", 1, "500m"), "cpu: 500m", "cpu: 500m, memory: 12Gi", 1)
	plan := solve(t, docs(catalogue, deployment("web", 1, 1), hungry), engine.Options{Headroom: []engine.Headroom{{Name: "h", Replicas: 1, Like: "cache"}}})
	// They take three quarters of the memory and one of the cpu, and the spare needs a machine of its own.
	expectSaid(t, "{  0 0.2} {default cache 1 0.15} {default web 1 0.05}", plan.WorkloadCosts)
	expectSaid(t, "{  0 0.2} {default  2 0.2}", plan.NamespaceCosts)
}
