package manifest

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest/bind"
	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/engine/internal/manifest/rawjson"
	"github.com/stowage-project/stowage/engine/internal/value"
)

// An Operated is an object for which an operator makes pods.
type Operated struct {
	Group, Kind string
	Meta        metav1.ObjectMeta
	Sets        []PodSet
	Ends        bool // a pod that has succeeded is not made again
}

// A PodSet is the like pods of an Operated.
type PodSet struct {
	Name     string // the object's, and the set's own if it has one
	Path     string // of the template
	Template corev1.PodTemplateSpec
	Replicas *int32 // nil if it is not stated
	Each     int32  // pods for each replica
	Scales   bool   // an autoscaler of the object sets Replicas
	// Labels are those that the operator gives the pods, and that no others have. The template has them too.
	Labels map[string]string

	Supersedes string      // a Deployment that it scales down
	Bounds     *Autoscaler // the operator's own
	Selector   *metav1.LabelSelector
	Strategy   *appsv1.DeploymentStrategy // nil if it is not known how pods are replaced
}

// An extraction takes the pods out of one Custom.
type extraction struct {
	root  entry
	found finding.List
}

func (r *extraction) bind(e entry, target any) {
	if e.text != nil {
		r.found.Path = slices.Clone(e.path)
		bind.JSON(rawjson.Cursor{Data: e.text}, target, &r.found)
	}
}

func (r *extraction) count(e entry, otherwise int32) int32 {
	if e.text == nil {
		return otherwise
	}
	var n int32
	if r.bind(e, &n); n < 0 {
		r.found.FailField(e.path.String(), finding.TooSmall(int64(n), 0))
	}
	return n
}

// Read hands the sink the Operated that the object is, by the first of the kinds or else a built-in one. If
// there is none, the sink gets a warning. A Rollout may take its template from a Deployment.
func (c *Custom) Read(at Origin, kinds []*WorkloadKind, deployment func(namespace, name string) *appsv1.Deployment, s Sink) {
	skip := func(problem string) {
		s.Warning(Warning{Code: finding.CodeSkippedKind, Message: Fault{Origin: at, Object: c.described, Problem: problem}.String()})
	}
	kinds = slices.Concat(kinds, builtInKinds)
	found := slices.IndexFunc(kinds, func(k *WorkloadKind) bool { return k.reads(c.typeMeta) })
	if found < 0 {
		skip(c.skipped)
		return
	}
	k, r := kinds[found], &extraction{root: entry{text: c.text}}
	o := &Operated{Group: k.Group, Kind: k.Kind, Ends: k.Ends}
	r.bind(r.root.field("metadata"), &o.Meta)
	o.Meta.Namespace, o.Meta.Name = namespaceOf(&o.Meta), cmp.Or(o.Meta.Name, strings.TrimRight(o.Meta.GenerateName, "-."))
	lender := rawjson.String(r.root.field("spec.workloadRef.name").text)
	borrowed := deployment(o.Meta.Namespace, lender)
	for i := range k.Parts {
		part, first := &k.Parts[i], len(o.Sets)
		r.readPart(o, part, borrowed)
		counted := slices.ContainsFunc(o.Sets[first:], func(set PodSet) bool { return set.Replicas != nil })
		if k.Name != "" && part.Count != "" && len(o.Sets) > first && !counted {
			r.found.Path = nil
			r.found.Warn(0, finding.CodeSuspiciousValue, "has no count at "+part.spell(part.Count)+", where WorkloadKind "+k.Name+" looks, so 1 is assumed")
		}
	}
	idle := r.idle(k)
	for i := range o.Sets {
		if o.Sets[i].Scales = o.Sets[i].Scales || len(o.Sets) == 1; idle {
			o.Sets[i].Each = 0
		}
	}
	for _, f := range r.found.Notes {
		if fault := (Fault{at, c.described, f.Note.Field, f.Note.Problem}); isFault(f.Note, c.strict) {
			s.Fault(fault)
		} else {
			s.Warning(Warning{Code: f.Note.Code, Message: fault.String()})
		}
	}
	switch part := k.Parts[0]; {
	case r.found.Failed():
	case len(o.Sets) == 0 && lender != "":
		skip("was skipped: its spec.workloadRef names " + finding.Quote(lender) + ", which is no Deployment of the input")
	case len(o.Sets) == 0:
		skip("was skipped: it has no pod template at " + part.spell(part.Template))
	default:
		s.Object(Object{at, o})
	}
}

func (r *extraction) readPart(o *Operated, part *Part, borrowed *appsv1.Deployment) {
	entries := []entry{r.root}
	if part.Each != "" {
		entries = r.root.field(part.Each).entries()
	}
	for _, at := range entries {
		name, template := part.Name, at.field(part.Template)
		if part.Each != "" {
			name = strings.TrimPrefix(name+"-"+setName(at), "-")
		}
		if template.text == nil && part.fallback != "" {
			template = at.field(part.fallback)
		}
		set := PodSet{Name: strings.TrimSuffix(o.Meta.Name+"-"+strings.ToLower(name), "-"), Path: template.path.String(), Each: 1}
		switch {
		case template.field("containers").text != nil:
			r.bind(template, &set.Template.Spec)
		case template.text != nil:
			r.bind(template, &set.Template)
		case borrowed != nil:
			set.Template = borrowed.Spec.Template
		case part.Each != "":
			r.found.FailField(set.Path, "is missing")
		default:
			continue
		}
		if count := at.field(part.Count); part.Count != "" && count.text != nil {
			set.Replicas = new(r.count(count, 1))
		}
		if set.Scales = part.Count == "spec.replicas"; part.labels != nil {
			set.Labels = part.labels(o.Meta.Name, name)
			set.Template.Labels = value.Overlaid(set.Template.Labels, set.Labels)
		}
		if part.adjust != nil {
			part.adjust(r, at, &set)
		}
		o.Sets = append(o.Sets, set)
	}
}

// idle reports whether the operator has ended the object's pods, or holds them back. What a user's kind means by these fields is not known.
func (r *extraction) idle(k *WorkloadKind) bool {
	ended := func(condition entry) bool {
		return rawjson.String(condition.field("status").text) == "True" &&
			slices.Contains([]string{"Succeeded", "Completed", "Failed"}, rawjson.String(condition.field("type").text))
	}
	return k.Name == "" && (r.root.field("spec.suspend").isTrue() || r.root.field("spec.runPolicy.suspend").isTrue()) ||
		k.Ends && slices.ContainsFunc(r.root.field("status.conditions").entries(), ended)
}
