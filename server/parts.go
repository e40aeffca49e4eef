package server

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/internal/request"
	"github.com/stowage-project/stowage/server/internal/parts"
)

// A Cache keeps what is compiled of requests' parts. It changes no answer, and is safe for concurrent use.
type Cache struct{ parts *parts.Cache }

// NewCache returns a cache of about so many bytes.
func NewCache(bytes int64) *Cache { return &Cache{parts.New(bytes)} }

const mostParts = 256

// A step is a part to be read: one of the request's, or one of those that it names.
type step struct {
	index   int // in the request
	content []byte
	lacking bool // only its digest is there
}

// partsRead is what a request's parts come to.
type partsRead struct {
	entry *parts.Entry // nil if there are none
	// cachedPods are those that the call had no need to read.
	cachedPods int
	live       bool // the watched cluster is among them
}

func (r *partsRead) input(options engine.InputOptions) *engine.Input {
	if r.entry == nil {
		return engine.NewInput(options)
	}
	return r.entry.Input()
}

// discount returns how many new pods would cost as much as the input's so many do, with some of them cached.
func (r *partsRead) discount(pods int) int {
	const cachedPerNew = 256
	if r.cachedPods == 0 {
		return pods
	}
	return max(0, pods-r.cachedPods) + r.cachedPods/cachedPerNew + int(r.entry.Planned.Load())
}

func (r *partsRead) notePlanned(s *stowagev1.Summary) {
	if r.entry != nil {
		r.entry.Planned.Store(int64(s.GetPodsNominated() + s.GetPodsOnMachines() + s.GetPodsUnplaced()))
	}
}

func (j job) readParts(ctx context.Context, given []*stowagev1.Part, options engine.InputOptions) (*partsRead, error) {
	r := &partsRead{live: slices.ContainsFunc(given, func(p *stowagev1.Part) bool { return p.GetName() == sharedCluster })}
	if len(given) == 0 {
		return r, nil
	}
	steps, keys, err := j.stepsOf(given, options)
	if err != nil {
		return nil, err
	}
	cache, done := parts.New(0), 0
	if j.Cache != nil {
		cache = j.Cache.parts
	}
	if r.entry, done = cache.Longest(keys); r.entry != nil {
		r.cachedPods = r.entry.Pods
	}
	held := len(given)
	if done < len(steps) {
		held = steps[done].index
	}
	if j.onHeld != nil {
		j.onHeld(held)
	}
	if at := slices.IndexFunc(steps[done:], func(s step) bool { return s.lacking }); at >= 0 {
		return nil, status.Errorf(codes.FailedPrecondition,
			"parts[%d] has only a digest, and this server does not hold it; send the content of parts[%d] and of all after it", steps[done+at].index, held)
	}
	for i := done; i < len(steps); i++ {
		if r.entry, err = r.readStep(ctx, steps[i], keys[i], options); err != nil {
			return nil, err
		}
	}
	if done < len(steps) {
		cache.Keep(r.entry)
	}
	return r, nil
}

// stepsOf gives each step the key of all up to it. Only the server's own parts, at the start, are the same for every caller.
func (j job) stepsOf(given []*stowagev1.Part, options engine.InputOptions) (steps []step, keys []parts.Key, err error) {
	if len(given) > mostParts {
		return nil, nil, requestFault("parts", fmt.Sprintf("has %d entries, and at most %d are allowed; join the older ones", len(given), mostParts))
	}
	key := parts.Key{}.Then(fmt.Sprint(options))
	for i, p := range given {
		field, digest := fmt.Sprintf("parts[%d]", i), p.GetDigest()
		if p.GetName() != "" {
			if digest != "" || len(p.GetContent()) > 0 || slices.ContainsFunc(given[:i], func(q *stowagev1.Part) bool { return q.GetName() == p.GetName() }) {
				return nil, nil, requestFault(field+".name", "may be given only once, and without a digest or content")
			}
			named, err := j.shared.named(field+".name", p.GetName())
			if err != nil {
				return nil, nil, err
			}
			for _, own := range named {
				key = key.Then(own.GetDigest())
				steps, keys = append(steps, step{index: i, content: own.GetContent()}), append(keys, key)
			}
			continue
		}
		actual := request.Digest(p.GetContent())
		lacking := digest != "" && digest != actual
		switch {
		case !lacking:
			digest = actual
		case len(p.GetContent()) > 0:
			return nil, nil, requestFault(field+".digest", "is not the SHA-256 of the content, which is "+actual)
		case len(digest) != len(actual):
			return nil, nil, requestFault(field+".digest", "must be a SHA-256 in lower-case hexadecimal")
		}
		key = key.Then(j.caller).Then(digest)
		steps, keys = append(steps, step{i, p.GetContent(), lacking}), append(keys, key)
	}
	return steps, keys, nil
}

func (r *partsRead) readStep(ctx context.Context, s step, key parts.Key, options engine.InputOptions) (*parts.Entry, error) {
	field, content := fmt.Sprintf("parts[%d]", s.index), new(stowagev1.SolveRequest)
	if proto.Unmarshal(s.content, content) != nil {
		return nil, requestFault(field+".content", "is not an encoded SolveRequest")
	}
	if content.GetOptions() != nil || len(content.GetParts()) > 0 {
		return nil, requestFault(field+".content", "has options or parts, which only the request itself may have")
	}
	in := r.input(options)
	faults := fill(ctx, in, field+".", content, nil, nil)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	base, err := in.Base()
	if err := joinFaults(faults, err); err != nil {
		return nil, err
	}
	const leastBytes = 16 << 10
	return parts.NewEntry(key, r.entry, base, leastBytes+base.Bytes()+min(base.Bytes(), int64(len(s.content))), in.Pods()), nil
}
