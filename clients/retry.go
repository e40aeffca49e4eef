package clients

import (
	"context"
	"math/rand/v2"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	defaultAttempts = 6
	firstBackoff    = 50 * time.Millisecond
	maxBackoff      = 5 * time.Second
	maxHint         = time.Minute
)

// retry repeats a whole call, which is safe since no call changes what another gets. gRPC's own retries
// would not do: they stop once the first fragment has arrived.
func retry[Answer any](ctx context.Context, attempts int, call func(context.Context) (*Answer, error)) (*Answer, error) {
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		attemptCtx, cancel := context.WithCancel(ctx)
		answer, err := call(attemptCtx)
		cancel()
		if err == nil {
			return answer, nil
		}
		hint, worthRetrying := retryHint(err)
		if !worthRetrying || attempt == attempts {
			return nil, err
		}

		// The jitter keeps callers that were refused together from coming back together.
		pause := max(hint, backoff)
		pause += rand.N(pause / 2)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, status.FromContextError(ctx.Err()).Err()
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// retryHint says whether another try can help, and how long the server asks to wait before it.
func retryHint(err error) (time.Duration, bool) {
	s := status.Convert(err)
	if s.Code() != codes.Unavailable && s.Code() != codes.ResourceExhausted {
		return 0, false
	}
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return min(info.GetRetryDelay().AsDuration(), maxHint), true
		}
	}
	// ResourceExhausted without a hint is a request that is too large at any time.
	return 0, s.Code() == codes.Unavailable
}
