// Package compile turns objects into a problem, in phases. Each phase is a package that takes the
// results of those before it and changes none of them, so calls can share a result.
//
// Everything is numbered in an order that depends on the objects alone.
package compile

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/catalogue"
	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/disruption"
	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/rule"
)

// Options say which problem to make of some objects.
type Options struct {
	SampleCatalogue bool
	Now             time.Time // if zero, the time of the latest snapshot
	Hosts           hosts.Options
	Pods            workload.Options
	Rules           rule.Options
	Caps            disruption.Caps
	Detailed        bool // keep Result.Detail, which is large
}

// A Result is a problem that never changes, with the names that its numbers stand for.
type Result struct {
	Rules      *constraint.Rules
	Pods       [][]model.Pod // by class, in order of name
	Workloads  []workload.Workload
	Groups     []workload.Group
	Spares     []SpareClass // as in Options
	OneMore    string       // the pod that the option stands for; empty if none
	Injections []workload.Injection
	Warnings   []manifest.Warning
	Pools      []*manifest.NodePool // as in the problem
	Types      []*manifest.InstanceType
	Asked      match.Asked     // the labels that something selects by
	Going      []string        // the nodes that are left out since they are being deleted
	Nominees   map[string]bool // the pods that a node is reserved for
	Taken      map[string]bool // the names of the input's nodes and claims

	Detail *Detail

	offers      []catalogue.Offer
	daemons     []*workload.Daemon
	daemonSites []model.Set
	granting    *granting
}

// A SpareClass answers a request for spares.
type SpareClass struct {
	Class *model.Class
	workload.SpareAnswer
	Size corev1.ResourceList
}

// Detail is what a problem was made from, for the questions that go on from a plan.
type Detail struct {
	*workload.Pods
	Cluster     *hosts.Cluster
	Classes     []*model.Class // by candidate
	DaemonSites []model.Set    // by daemon: where its pod is still due
}

// Compile makes a problem of some objects. Its error is an *intake.Error.
func Compile(objects *intake.Inventory, options Options) (*Result, error) {
	findings := objects.Findings.Continued()
	objects = objects.At(options.Now)
	offered := catalogue.Read(objects, options.SampleCatalogue, findings)
	cluster := hosts.Read(objects, offered, options.Hosts, findings)
	pods := workload.Gather(objects, cluster, options.Pods, findings)
	if err := findings.Err(); err != nil {
		return nil, err
	}
	in := &rule.Input{
		Options: options.Rules, Findings: findings, Objects: objects, Catalogue: offered, Cluster: cluster, Pods: pods, Asked: match.Asked{},
	}
	formed := form(in, rule.All(in))
	problem, register := formed.Index.Problem, workload.NewRegister(pods)
	r := &Result{
		OneMore: pods.OneMore, Injections: pods.Injections, Pools: offered.Pools, Taken: cluster.Taken,
		offers: formed.Index.Offers, Asked: in.Asked, Types: offered.Types, daemons: pods.Daemons, daemonSites: formed.DaemonSites,
		granting: newGranting(pods, formed.Rules),
	}
	if options.Detailed {
		r.Detail = &Detail{pods, cluster, formed.Of, formed.DaemonSites}
	}
	for _, h := range cluster.Going {
		r.Going = append(r.Going, h.Name)
	}
	r.namePods(pods, formed, register)
	r.readExpected(cluster, pods, problem, register)
	if options.Pods.Evicting || options.Pods.Moving {
		disruption.Read(objects, cluster, pods, formed, register, options.Pods.Moving, options.Caps)
	}
	formed.Shortlist()
	constraint.OpenDomains(problem, formed.Checks(), options.Pods.Moving && !options.Pods.Failing)
	r.Rules, r.Workloads, r.Warnings = constraint.NewRules(problem, formed.Checks()), register.Workloads, findings.Warnings()
	return r, nil
}

// form numbers the sites, with the labels and resources that the rules read, and has the rules draft the classes.
func form(in *rule.Input, rules []classes.Rule) *classes.Formed {
	in.Asked.Note(slices.Concat(in.Cluster.Lost...)...)
	resources := in.Pods.Resources()
	for i := range rules {
		resources = append(resources, rules[i].Resources...)
	}
	return classes.Form(in.Pods, sites.Build(in.Objects, in.Catalogue, in.Cluster, in.Asked, resources, in.Findings), rules)
}

// Policy makes a problem of what the placement policies say to one pod, were the given nodes the only
// ones that it could have. The problem's one profile is the pod's.
func Policy(store *intake.Store, podKey string, nodes []string) (*constraint.Rules, rule.Policy, error) {
	findings := new(intake.Findings)
	objects, err := store.Inventory(intake.Overlay)
	if err != nil {
		return nil, rule.Policy{}, err
	}
	namespace, name, _ := strings.Cut(podKey, "/")
	pod := objects.Pod(namespace, name)
	if pod == nil {
		findings.FaultOption("pod", "is %q, which names no pod of the input", podKey)
		return nil, rule.Policy{}, findings.Err()
	}
	in := &rule.Input{Findings: findings, Objects: objects, Catalogue: &catalogue.Catalogue{Claims: intake.All[manifest.NodeClaim](objects)}, Asked: match.Asked{}}
	in.Cluster = hosts.Read(objects, in.Catalogue, hosts.Options{KeepGoing: true}, findings)
	in.Pods = workload.Alone(objects, in.Cluster, pod, findings)
	rules, policy := rule.PoliciesAlone(in, nodes)
	formed := form(in, rules)
	return constraint.NewRules(formed.Index.Problem, formed.Checks()), policy, nil
}
