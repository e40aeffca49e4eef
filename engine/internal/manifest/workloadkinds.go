package manifest

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
)

// A WorkloadKind says which pods an operator makes for the objects of one kind.
type WorkloadKind struct {
	Name        string
	Group, Kind string
	Parts       []Part
	Ends        bool // its pods run to completion
}

// A Part says where an object holds some like pods. Paths are dotted, and start at each entry of Each if that is given.
type Part struct {
	Name                  string
	Each, Template, Count string

	// The rest only the built-in kinds have.
	fallback string // the template to use if the part has none
	// labels returns those that the operator gives the pods.
	labels func(object, set string) map[string]string
	// adjust applies what else of the object and the entry bears on the pods.
	adjust func(r *extraction, at entry, set *PodSet)
}

func (p *Part) spell(path string) string { return strings.TrimPrefix(p.Each+"[*]."+path, "[*].") }

func (k *WorkloadKind) reads(t typeMeta) bool { return k.Kind == t.kind && k.Group == t.group() }

var builtInKinds = []*WorkloadKind{
	{Group: "argoproj.io", Kind: "Rollout", Parts: []Part{{Template: "spec.template", Count: "spec.replicas", adjust: argoStrategy}}},
	{Group: "batch", Kind: CronJobKind, Parts: []Part{{Template: "spec.jobTemplate.spec.template", adjust: jobAt("spec.jobTemplate")}}},
	{Group: "ray.io", Kind: "RayCluster", Parts: []Part{
		{Name: "head", Template: "spec.headGroupSpec.template", labels: func(object, _ string) map[string]string {
			return map[string]string{"ray.io/cluster": object, "ray.io/node-type": "head"}
		}},
		{Each: "spec.workerGroupSpecs", Template: "template", adjust: rayWorkers, labels: func(object, set string) map[string]string {
			return map[string]string{"ray.io/cluster": object, "ray.io/node-type": "worker", "ray.io/group": set}
		}},
	}},
	{Group: "jobset.x-k8s.io", Kind: "JobSet", Ends: true, Parts: []Part{{
		Each: "spec.replicatedJobs", Template: "template.spec.template", Count: "replicas", adjust: jobAt("template"),
		labels: func(object, set string) map[string]string {
			return map[string]string{"jobset.sigs.k8s.io/jobset-name": object, "jobset.sigs.k8s.io/replicatedjob-name": set}
		},
	}}},
	{Group: "leaderworkerset.x-k8s.io", Kind: "LeaderWorkerSet", Parts: []Part{
		{Name: "leader", Template: lwsSpec + "leaderTemplate", fallback: lwsSpec + "workerTemplate", Count: "spec.replicas",
			labels: func(object, _ string) map[string]string {
				return map[string]string{lwsLabel + "name": object, lwsLabel + "worker-index": "0"}
			}},
		{Name: "worker", Template: lwsSpec + "workerTemplate", Count: "spec.replicas",
			labels: func(object, _ string) map[string]string { return map[string]string{lwsLabel + "name": object} },
			adjust: func(r *extraction, at entry, set *PodSet) { set.Each = max(0, r.count(at.field(lwsSpec+"size"), 1)-1) }},
	}},
	training("PyTorchJob", "pytorch"), training("TFJob", "tf"), training("MPIJob", "mpi"), training("XGBoostJob", "xgb"),
	training("PaddleJob", "paddle"), training("JAXJob", "jax"), training("MXJob", "mx"),
}

// CronJobKind is the kind whose pods are planned only on request.
const CronJobKind = "CronJob"

const (
	lwsSpec  = "spec.leaderWorkerTemplate."
	lwsLabel = "leaderworkerset.sigs.k8s.io/"
)

// training is one of Kubeflow's jobs.
func training(kind, prefix string) *WorkloadKind {
	role := "training.kubeflow.org/replica-type"
	if kind == "MPIJob" {
		role = "training.kubeflow.org/job-role"
	}
	return &WorkloadKind{Group: "kubeflow.org", Kind: kind, Ends: true, Parts: []Part{{
		Each: "spec." + prefix + "ReplicaSpecs", Template: "template", Count: "replicas",
		labels: func(object, set string) map[string]string {
			return map[string]string{"training.kubeflow.org/job-name": object, role: strings.ToLower(set)}
		},
	}}}
}

func jobAt(path string) func(*extraction, entry, *PodSet) {
	return func(r *extraction, at entry, set *PodSet) {
		spec := at.field(path + ".spec")
		set.Each = min(r.count(spec.field("parallelism"), 1), r.count(spec.field("completions"), math.MaxInt32))
	}
}

func rayWorkers(r *extraction, at entry, set *PodSet) {
	least, most := r.count(at.field("minReplicas"), 0), r.count(at.field("maxReplicas"), math.MaxInt32)
	set.Replicas, set.Each = new(min(max(r.count(at.field("replicas"), 0), least), most)), r.count(at.field("numOfHosts"), 1)
	if r.root.field("spec.enableInTreeAutoscaling").isTrue() {
		set.Bounds = &Autoscaler{Min: min(least, most), Max: most}
	}
	if at.field("suspend").isTrue() {
		set.Each = 0
	}
}

// argoStrategy states a Rollout's as the Deployment's that takes as much room.
func argoStrategy(r *extraction, at entry, set *PodSet) {
	r.bind(at.field("spec.selector"), &set.Selector)
	if down := rawjson.String(at.field("spec.workloadRef.scaleDown").text); down != "" && down != "never" {
		set.Supersedes = rawjson.String(at.field("spec.workloadRef.name").text)
	}
	canary, rolling := at.field("spec.strategy.canary"), &appsv1.RollingUpdateDeployment{}
	r.bind(canary.field("maxSurge"), &rolling.MaxSurge)
	r.bind(canary.field("maxUnavailable"), &rolling.MaxUnavailable)
	keepsOld := canary.field("trafficRouting").text != nil && !canary.field("dynamicStableScale").isTrue()
	if keepsOld || at.field("spec.strategy.blueGreen").text != nil {
		rolling.MaxSurge, rolling.MaxUnavailable = new(intstr.FromString("100%")), new(intstr.FromInt32(0))
	}
	set.Strategy = &appsv1.DeploymentStrategy{RollingUpdate: rolling}
}

// setName names the pods of an entry: by its key, its own name or its place.
func setName(e entry) string {
	step := e.path[len(e.path)-1]
	return cmp.Or(step.Name, rawjson.String(e.field("groupName").text), rawjson.String(e.field("name").text), strconv.Itoa(step.Index))
}

type workloadKindManifest struct {
	manifestHead
	Spec struct {
		Group string `json:"group"`
		Kind  string `json:"kind"`
		Pods  []struct {
			Name     string `json:"name"`
			Template string `json:"template"`
			Count    string `json:"count"`
		} `json:"pods"`
	} `json:"spec"`
}

// pathForm takes "a.b" and "a[*].b", also as JSONPath begins them.
var pathForm = regexp.MustCompile(`^\$?\.?(?:([\w-]+(?:\.[\w-]+)*)(?:\[\*\]|\.\*)\.)?([\w-]+(?:\.[\w-]+)*)$`)

func (m *workloadKindManifest) convert(_ typeMeta, f *finding.List) any {
	k := &WorkloadKind{Name: m.Metadata.Name, Group: m.Spec.Group, Kind: m.Spec.Kind}
	switch {
	case k.Kind == "":
		f.FailField("spec.kind", "is missing")
	case k.Kind == "DaemonSet":
		f.FailField("spec.kind", "is DaemonSet, whose pods no count describes")
	case strings.Contains(k.Group, "/"):
		f.FailField("spec.group", "is "+finding.Quote(k.Group)+", must be an API group without its version")
	case len(m.Spec.Pods) == 0:
		f.FailField("spec.pods", "is missing")
	}
	for i, given := range m.Spec.Pods {
		field := "spec.pods[" + strconv.Itoa(i) + "]."
		split := func(name, path string) (each, rest string) {
			parts := pathForm.FindStringSubmatch(path)
			if parts == nil {
				f.FailField(field+name, "is "+finding.Quote(path)+", must be a path such as spec.template or spec.groups[*].template")
				return "", ""
			}
			return parts[1], parts[2]
		}
		part := Part{Name: given.Name}
		part.Each, part.Template = split("template", given.Template)
		if given.Count != "" {
			each := ""
			if each, part.Count = split("count", given.Count); each != part.Each && !f.Failed() {
				f.FailField(field+"count", "must have its [*] where the template has, or neither may have one")
			}
		}
		if part.Name == "" && part.Each == "" && len(m.Spec.Pods) > 1 {
			f.FailField(field+"name", "is missing, and tells these pods from the others")
		}
		k.Parts = append(k.Parts, part)
	}
	return k
}
