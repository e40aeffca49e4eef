package admission

import (
	"fmt"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

// A Cause is why a call is refused. It is a metric's label.
type Cause string

// The causes.
const (
	QueueFull    Cause = "queue_full"
	QueueTimeout Cause = "queue_timeout"
	Memory       Cause = "memory"
	TooLarge     Cause = "too_large"
)

// A Refusal is a call that the server has no room for.
type Refusal struct {
	Cause   Cause
	Message string
	// RetryAfter is 0 if the call would be refused at any time.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	if r.RetryAfter == 0 {
		return r.Message
	}
	return fmt.Sprintf("%s; try again in %v", r.Message, r.RetryAfter)
}

// GRPCStatus is ResourceExhausted, with a hint if another try can help.
func (r *Refusal) GRPCStatus() *status.Status {
	s := status.New(codes.ResourceExhausted, r.Error())
	if r.RetryAfter == 0 {
		return s
	}
	if hinted, err := s.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(r.RetryAfter)}); err == nil {
		return hinted
	}
	return s
}

func mebibytes(n int64) string { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }
