package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"k8s.io/apimachinery/pkg/runtime/schema"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/kinds"
	"github.com/stowage-project/stowage/internal/parallel"
	"github.com/stowage-project/stowage/server/internal/convert"
)

// An objectList is one of a request's lists of objects, with the kind that it implies.
type objectList struct {
	field, apiVersion, kind string
	objects                 []*stowagev1.Object
	side                    engine.Side
	inPart                  bool
}

// read decodes the request's objects and the job's sources, in parallel, into one input.
func (j job) read(ctx context.Context, req *stowagev1.SolveRequest) (*engine.Input, *partsRead, error) {
	if j.OnPhase != nil {
		j.OnPhase(PhaseRead)
	}
	options := engine.InputOptions{
		Strict:     req.GetOptions().GetStrict(),
		Verifiable: j.verifiable,
		MaxBytes:   j.Limits.MaxBytes,
		MaxObjects: j.Limits.MaxObjects,
		MaxPods:    j.Limits.MaxPods,
	}
	start, err := j.readParts(ctx, req.GetParts(), options)
	if err != nil {
		return nil, nil, err
	}
	in := start.input(options)
	faults := fill(ctx, in, "", req, j.sides, j.Sources)
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	return in, start, joinFaults(faults, in.Err())
}

// fill adds objects to an input. It returns the faults that the input does not know of. Both name the request's fields after the prefix.
func fill(ctx context.Context, in *engine.Input, prefix string, req *stowagev1.SolveRequest, sides []objectList, sources []Source) error {
	var faults convert.Faults
	for i, r := range req.GetRemoved() {
		if fault := remove(in, r); fault != nil {
			fault.Source = fmt.Sprintf("%sremoved[%d]", prefix, i)
			faults.Add(*fault)
		}
	}
	if provisioners := convert.EngineProvisioners(req.GetProvisioners(), &faults); len(provisioners) > 0 {
		in.AddProvisioners(engine.Source{Name: prefix + "provisioners"}, provisioners...)
	}
	if types := convert.EngineInstanceTypes(req.GetInstanceTypes(), &faults); len(types) > 0 {
		in.AddInstanceTypes(engine.Source{Name: prefix + "instance_types"}, types...)
	}
	for _, list := range append([]objectList{
		{field: "nodes", apiVersion: "v1", kind: "Node", objects: req.GetNodes()},
		{field: "pods", apiVersion: "v1", kind: "Pod", objects: req.GetPods()},
		{field: "daemon_sets", apiVersion: "apps/v1", kind: "DaemonSet", objects: req.GetDaemonSets()},
		{field: "objects", objects: req.GetObjects()},
	}, sides...) {
		list.field, list.inPart = prefix+list.field, prefix != ""
		parallel.Each(len(list.objects), func(i int) { addObject(ctx, in, list, i, &faults) })
	}
	parallel.Each(len(sources), func(i int) { addSource(ctx, in, sources[i], &faults) })
	return faults.Err()
}

// remove takes out what a reference names, and returns the reference's fault, if any, without a source.
func remove(in *engine.Input, r *stowagev1.Reference) *engine.Fault {
	version, err := schema.ParseGroupVersion(r.GetApiVersion())
	in.Remove(version.WithKind(r.GetKind()).GroupKind(), r.GetNamespace(), r.GetName())
	switch {
	case err != nil || r.GetKind() == "" || r.GetName() == "":
		return &engine.Fault{Problem: "needs a kind, a name and, if any, a valid api_version"}
	case r.GetApiVersion() == "" && !slices.ContainsFunc(kinds.All(), func(k *kinds.Kind) bool { return k.Group == "" && k.Name == r.GetKind() }):
		return &engine.Fault{Field: "api_version", Problem: fmt.Sprintf("is needed, since %.40q is no kind of v1 that is read", r.GetKind())}
	}
	return nil
}

func addObject(ctx context.Context, in *engine.Input, list objectList, index int, faults *convert.Faults) {
	if ctx.Err() != nil {
		return
	}
	object := list.objects[index]
	source := engine.Source{
		Name:       object.GetSource(),
		APIVersion: object.GetApiVersion(),
		Kind:       cmp.Or(object.GetKind(), list.kind),
		Overlay:    object.GetOverlay(),
		Side:       list.side,
		Copies:     convert.EngineCopies(object.GetCopies()),
		Ages:       convert.EngineAges(object.GetCopies()),
	}
	if source.Name == "" {
		source.Name = fmt.Sprintf("%s[%d]", list.field, index)
	}
	if source.APIVersion == "" && source.Kind == list.kind {
		source.APIVersion = list.apiVersion
	}

	if source.Overlay && list.inPart {
		faults.Add(engine.Fault{Source: source.Name, Field: "overlay", Problem: "is not allowed in a part; put the object in a later one"})
	}
	switch form := object.GetForm().(type) {
	case *stowagev1.Object_Protobuf:
		in.AddProtobuf(source, form.Protobuf)
	case *stowagev1.Object_Text:
		in.AddText(ctx, source, strings.NewReader(form.Text))
	case *stowagev1.Object_File:
		in.AddText(ctx, source, bytes.NewReader(form.File))
	case *stowagev1.Object_Json:
		text, err := protojson.Marshal(form.Json)
		if err != nil {
			faults.Add(engine.Fault{Source: source.Name, Field: "json", Problem: "holds a value that JSON cannot, such as NaN"})
			return
		}
		in.AddText(ctx, source, bytes.NewReader(text))
	default:
		faults.Add(engine.Fault{Source: source.Name, Problem: "is empty; set one of protobuf, json, text and file"})
	}
}

func addSource(ctx context.Context, in *engine.Input, s Source, faults *convert.Faults) {
	if ctx.Err() != nil {
		return
	}
	source := engine.Source{Name: s.Name, Overlay: s.Overlay}
	if len(s.Objects) > 0 {
		in.AddObjects(source, s.Objects...)
	}
	if s.Open == nil {
		return
	}
	text, err := s.Open()
	if err != nil {
		faults.Add(engine.Fault{Source: s.Name, Problem: err.Error()})
		return
	}
	defer text.Close()
	in.AddText(ctx, source, text)
}

// joinFaults makes one error of two that are each nil or an *engine.InputError.
func joinFaults(first, second error) error {
	a, aListsFaults := errors.AsType[*engine.InputError](first)
	b, bListsFaults := errors.AsType[*engine.InputError](second)
	if !aListsFaults || !bListsFaults {
		return cmp.Or(first, second)
	}
	return &engine.InputError{Faults: slices.Concat(a.Faults, b.Faults), Omitted: a.Omitted + b.Omitted}
}
