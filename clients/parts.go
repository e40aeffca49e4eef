package clients

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/request"
)

const (
	// smallPart is the most that a last part may hold to go along unasked, since it is often new.
	smallPart  = 64 << 10
	mostLacked = 1024
)

// lackedParts are those that the last replica to be asked did not hold. They are sent until one does: the replica that
// lacked them need not be the one that gets the next attempt.
type lackedParts struct {
	mu      sync.Mutex
	digests map[string]bool
}

// first returns the first of the parts whose content is to be sent.
func (l *lackedParts) first(parts []*stowagev1.Part) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := slices.IndexFunc(parts, func(p *stowagev1.Part) bool { return l.digests[p.GetDigest()] }); at >= 0 {
		return at
	}
	if last := len(parts) - 1; len(parts[last].GetContent()) <= smallPart {
		return last
	}
	return len(parts)
}

func (l *lackedParts) learn(parts []*stowagev1.Part, held int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.digests == nil || len(l.digests) >= mostLacked {
		l.digests = map[string]bool{}
	}
	for i, p := range parts {
		if delete(l.digests, p.GetDigest()); i >= held && p.GetDigest() != "" {
			l.digests[p.GetDigest()] = true
		}
	}
}

// call makes attempts at a method, each with as little of the parts' content as will do.
func call[Request proto.Message, Answer any](
	ctx context.Context, c *Client, req Request, attempt func(context.Context, Request, ...grpc.CallOption) (*Answer, error),
) (*Answer, error) {
	parts := partsOf(req)
	if len(parts) == 0 {
		return retry(ctx, c.maxAttempts, func(ctx context.Context) (*Answer, error) { return attempt(ctx, req) })
	}
	from := c.lacked.first(parts)
	return retry(ctx, c.maxAttempts, func(ctx context.Context) (*Answer, error) {
		for {
			var trailer metadata.MD
			answer, err := attempt(ctx, withContentFrom(req.ProtoReflect(), from).Interface().(Request), grpc.Trailer(&trailer))
			held, unsaid := strconv.Atoi(append(trailer.Get(request.HeldTrailer), "")[0])
			if unsaid != nil || held < 0 {
				return answer, err
			}
			if c.lacked.learn(parts, held); status.Code(err) != codes.FailedPrecondition || held >= from {
				return answer, err
			}
			from = held
		}
	})
}

func partsOf(req proto.Message) []*stowagev1.Part {
	if outer, ok := req.(interface {
		GetInput() *stowagev1.SolveRequest
	}); ok {
		req = outer.GetInput()
	}
	return req.(*stowagev1.SolveRequest).GetParts()
}

// withContentFrom returns a shallow copy of a request, in which the parts before one have only their digests.
func withContentFrom(m protoreflect.Message, from int) protoreflect.Message {
	lean := m.New()
	lean.SetUnknown(m.GetUnknown())
	for field, value := range m.Range {
		if field.Name() == "input" {
			value = protoreflect.ValueOfMessage(withContentFrom(value.Message(), from))
		}
		lean.Set(field, value)
	}
	if input, ok := lean.Interface().(*stowagev1.SolveRequest); ok {
		input.Parts = slices.Clone(input.GetParts())
		for i, p := range input.GetParts()[:from] {
			if p.GetDigest() != "" {
				input.Parts[i] = &stowagev1.Part{Digest: p.GetDigest()}
			}
		}
	}
	return lean
}
