package server

import (
	"context"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/convert"
)

// CallOptions are what a call in the process can have beyond its request.
type CallOptions struct {
	// Sources are read as if they were among the request's objects.
	Sources []Source
	Limits  InputLimits
	// Cache, if set, keeps what is compiled of the request's parts for later calls.
	Cache *Cache
	// OnPhase, if set, is called on the caller's goroutine with PhaseRead and then with each of the
	// engine's phases, as they begin.
	OnPhase func(engine.Phase)
}

// PhaseRead is the decoding of the input, which comes before the engine's phases.
const PhaseRead engine.Phase = "read"

// A Source holds Kubernetes objects as a stream of text, as values, or both.
type Source struct {
	// Name is quoted in errors and warnings.
	Name string
	// Open returns YAML or JSON, which may be UTF-16 or compressed with gzip. It is called at most
	// once, and several sources may be open at a time.
	Open func() (io.ReadCloser, error)
	// Objects are k8s.io/api values, or Unstructured ones for other kinds. They are not changed.
	Objects []runtime.Object
	// Overlay makes these objects replace others of the same kind and name.
	Overlay bool
}

// InputLimits bound what one call's input may hold. A zero field takes the engine's default.
type InputLimits struct {
	// MaxBytes counts text after decompression and the expansion of YAML aliases.
	MaxBytes   int64
	MaxObjects int
	// MaxPods counts pods after copies and replicas are expanded.
	MaxPods int
}

// A job is how one call is to be run.
type job struct {
	CallOptions
	verifiable bool
	sides      []objectList // of a diff
	// maxTime caps the request's timeout; 0 is no cap.
	maxTime time.Duration
	// afterRead may hold the call back once the size of its input is known.
	afterRead func(context.Context, *engine.Input, *partsRead) error
	// pace, if set, gives the search its context.
	pace func(context.Context) context.Context
	// caller tells apart those who may not share cached parts.
	caller string
	shared *sharedParts // nil if the job may name none
	// onHeld, if set, is told how many of the request's parts the cache held.
	onHeld func(parts int)
}

// decide reads a request and hands it to one of the engine's methods.
func decide[Answer any](ctx context.Context, j job, req *stowagev1.SolveRequest,
	method func(context.Context, *engine.Input, engine.Options) (*Answer, error),
) (*Answer, error) {
	opts, timeout, err := convert.Options(req.GetOptions())
	if err != nil {
		return nil, err
	}
	opts.OnPhase = j.OnPhase
	if timeout == 0 || (j.maxTime > 0 && j.maxTime < timeout) {
		timeout = j.maxTime
	}

	// Reading is not under the timeout: a plan has to name every pod, even those it never reached.
	began := time.Now()
	in, start, err := j.read(ctx, req)
	if err != nil {
		return nil, err
	}
	if start.live && opts.Now.IsZero() {
		opts.Now = began
	}
	reading := time.Since(began)
	if j.afterRead != nil {
		if err := j.afterRead(ctx, in, start); err != nil {
			return nil, err
		}
	}

	search, cancel := beforeDeadline(ctx)
	defer cancel()
	if timeout > 0 {
		search, cancel = context.WithTimeout(search, timeout-reading)
		defer cancel()
	}
	if j.pace != nil {
		search = j.pace(search)
	}
	answer, err := method(search, in, opts)
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return answer, err
}

// beforeDeadline returns a context that ends soon enough before ctx for a reply to be put together
// and sent: a fifth of the time that is left, within bounds.
func beforeDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	const least, most = 250 * time.Millisecond, 5 * time.Second
	deadline, ok := ctx.Deadline()
	if !ok {
		return ctx, func() {}
	}
	left := time.Until(deadline)
	margin := min(max(left/5, least), most, left/2)
	return context.WithDeadline(ctx, deadline.Add(-margin))
}
