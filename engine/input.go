package engine

import (
	"context"
	"io"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/internal/parallel"
)

// InputOptions say how an Input reads. A zero limit takes its default.
type InputOptions struct {
	Strict     bool // an unknown field is a fault, not a warning
	Verifiable bool // keep whole objects, which Verify and Objects need
	MaxBytes   int64
	MaxObjects int
	MaxPods    int
}

// A Source describes objects being added.
type Source struct {
	Name             string // quoted in errors
	APIVersion, Kind string // for objects that state none
	Overlay          bool   // they replace objects of the same kind and name from other sources
	Copies           []Copy // further pods like the single pod being added
	Ages             []Age  // of the copies, if they have their own
	// Side, if set, makes them one side of a change, which only [Diff] reads. They replace any others of the same kind and name.
	Side Side
}

// A Side is one of the two sides of a change.
type Side int

// The sides.
const (
	Before Side = iota + 1
	After
)

func (s *Source) layer() intake.Layer {
	switch {
	case s.Side == Before:
		return intake.Before
	case s.Side == After:
		return intake.After
	case s.Overlay:
		return intake.Overlay
	}
	return intake.Base
}

// A Copy is a pod that differs from another only in name and node.
type Copy struct{ Name, NodeName string }

// An Age says when a pod was created and when it started, in Unix seconds. A zero is the original's.
type Age struct{ Created, Started int64 }

// An Input gathers objects. Its Add methods are safe for concurrent use and collect faults for Err.
// Once filled it may be solved many times, also at once.
type Input struct {
	decoder *manifest.Decoder
	store   *intake.Store
	options InputOptions
	maxPods int
}

// NewInput returns an empty Input.
func NewInput(opts InputOptions) *Input {
	return newInput(opts, intake.NewStore(opts.limits().Pods, opts.Verifiable))
}

func newInput(opts InputOptions, store *intake.Store) *Input {
	return &Input{decoder: manifest.NewDecoder(opts.limits(), opts.Strict), store: store, options: opts, maxPods: opts.limits().Pods}
}

func (o InputOptions) limits() manifest.Limits {
	return manifest.Limits{Bytes: o.MaxBytes, Objects: o.MaxObjects, Pods: o.MaxPods}.WithDefaults()
}

// add gives decode a sink into the store. It calls stop once the store is full.
func (in *Input) add(src Source, stop func(), decode func(manifest.Hint, manifest.Sink)) {
	adder := in.store.Intake(src.layer())
	defer adder.Close()
	copies := make([]intake.Copy, len(src.Copies))
	for i, c := range src.Copies {
		if copies[i] = (intake.Copy{Name: c.Name, NodeName: c.NodeName}); i < len(src.Ages) {
			copies[i].Created, copies[i].Started = src.Ages[i].Created, src.Ages[i].Started
		}
	}
	objects := 0
	decode(manifest.Hint{Source: src.Name, APIVersion: src.APIVersion, Kind: src.Kind}, manifest.Sink{
		Object: func(o manifest.Object) {
			objects++
			if objects == 2 && len(copies) > 0 {
				in.store.Fault(manifest.Fault{Origin: o.Origin, Field: "copies", Problem: "are allowed only beside a single pod"})
			}
			adder.Add(o, copies)
			if adder.Full() {
				stop()
			}
		},
		Fault: func(f manifest.Fault) {
			if !adder.Full() {
				adder.Fault(f, copies)
			}
		},
		Warning: in.store.Note,
	})
}

// AddText reads YAML or JSON, as a stream.
func (in *Input) AddText(ctx context.Context, src Source, r io.Reader) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	in.add(src, stop, func(h manifest.Hint, s manifest.Sink) { in.decoder.Text(ctx, h, r, s) })
}

// AddProtobuf reads one bare Kubernetes protobuf message of the source's kind.
func (in *Input) AddProtobuf(src Source, data []byte) {
	in.add(src, func() {}, func(h manifest.Hint, s manifest.Sink) { in.decoder.Protobuf(h, data, s) })
}

// AddObjects takes k8s.io/api values, and Unstructured ones for other kinds. It does not change
// them, and they must not change while the Input is in use.
func (in *Input) AddObjects(src Source, objects ...runtime.Object) {
	const worthACore = 2000
	parallel.Split(objects, worthACore, func(part []runtime.Object) {
		in.add(src, func() {}, func(h manifest.Hint, s manifest.Sink) {
			for _, object := range part {
				in.decoder.Runtime(h, object, s)
			}
		})
	})
}

// AddProvisioners takes provisioners.
func (in *Input) AddProvisioners(src Source, provisioners ...Provisioner) {
	addValues(in, src, provisioners)
}

// AddInstanceTypes takes instance types.
func (in *Input) AddInstanceTypes(src Source, types ...InstanceType) { addValues(in, src, types) }

// AddTidbClusters takes what Objects returned of another Input's TidbClusters.
func (in *Input) AddTidbClusters(src Source, clusters ...TidbCluster) { addValues(in, src, clusters) }

func addValues[T any](in *Input, src Source, values []T) {
	in.add(src, func() {}, func(_ manifest.Hint, s manifest.Sink) {
		for _, value := range values {
			s.Object(manifest.Object{Origin: manifest.Origin{Source: src.Name}, Value: &value})
		}
	})
}

// Err returns an *InputError if anything added so far is at fault. Faults that show only between
// objects, such as two of one name, come from [Solve] and its siblings.
func (in *Input) Err() error { return inputError(in.store.Err()) }

// Pods returns a number that the pods of the input, injected replicas included, do not exceed.
func (in *Input) Pods() int { return in.store.Pods(false) }

// PeakPods is Pods under [ReplicasMax].
func (in *Input) PeakPods() int { return in.store.Pods(true) }

// Objects returns the objects of a Verifiable input, with overlays applied: pointers to k8s.io/api
// values, to this package's types, and to others that callers should pass over.
func (in *Input) Objects() ([]any, error) {
	objects, err := in.objects()
	values := make([]any, len(objects))
	for i, o := range objects {
		values[i] = o.Value
	}
	return values, err
}

func (in *Input) objects() ([]manifest.Object, error) {
	if !in.options.Verifiable {
		return nil, errNotVerifiable
	}
	objects, err := in.store.Objects()
	return objects, inputError(err)
}
