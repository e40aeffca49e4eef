package server

import (
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/admission"
	"github.com/stowage-project/stowage/server/internal/auth"
	"github.com/stowage-project/stowage/server/internal/wire"
)

// The server's own phases, around those of a job.
const (
	phaseReceive = "receive"
	phaseQueue   = "queue"
	phaseSend    = "send"
)

// A workStream admits its one request step by step, and holds a slot only between the request and
// the reply, so that a slow caller never has one.
type workStream struct {
	grpc.ServerStream
	*instance
	call      *call
	replyDone func() bool // nil until the reply begins
}

func (w *workStream) RecvMsg(m any) error {
	ctx, message := w.Context(), m.(proto.Message)
	data, err := w.receive()
	if err != nil {
		return err
	}
	// Cluster Autoscaler's protocol is not ours, and may grow.
	strict := w.call.method.area != auth.Expander
	footprint, err := wire.Scan(data, message.ProtoReflect().Descriptor(), strict)
	if fault, ok := errors.AsType[*wire.Error](err); ok {
		return requestFault(fault.Field, fault.Problem)
	}

	w.call.phases.Begin(phaseQueue)
	if err := w.call.ticket.Need(ctx, int64(len(data))+footprint); err != nil {
		return err
	}
	if err := w.call.ticket.Start(ctx); err != nil {
		return err
	}
	w.call.phases.Begin(string(PhaseRead))
	if proto.Unmarshal(data, message) != nil {
		// The scan has passed everything else.
		return requestFault("", "has a string that is not UTF-8; send such bytes as an object's file")
	}
	return nil
}

func requestFault(field, problem string) error {
	return &engine.InputError{Faults: []engine.Fault{{Source: "request", Field: field, Problem: problem}}}
}

// receive returns the request's bytes, which it reads only once there is memory for them.
func (w *workStream) receive() ([]byte, error) {
	ctx, limit := w.Context(), w.config.MaxRequestBytes
	w.call.phases.Begin(phaseReceive)
	done := w.beginTransfer()
	request, err := wire.Await(w.ServerStream)
	done()
	if err != nil {
		return nil, err
	}
	w.call.fields = append(w.call.fields, zap.Int64("request_bytes", request.Size))
	if request.Size > limit {
		return nil, w.tooLarge()
	}

	// A turn that comes too close to the deadline to be of use is better spent on another replica.
	useful, cancel := beforeDeadline(ctx)
	defer cancel()
	deadline, _ := useful.Deadline()
	w.call.phases.Begin(phaseQueue)
	w.call.ticket, err = w.admission.Admit(ctx, admission.Call{
		Caller: callerOf(ctx), Bytes: request.Size, Integration: w.call.method.area != auth.API, Deadline: deadline, Abort: abortOf(ctx),
	})
	if err != nil {
		return nil, err
	}

	w.call.phases.Begin(phaseReceive)
	done = w.beginTransfer()
	data, err := request.Read()
	done()
	if err != nil || !request.Gzipped {
		return data, err
	}
	size, err := wire.GunzippedSize(data, limit)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, w.tooLarge()
	}
	if err := w.call.ticket.Need(ctx, request.Size+2*size); err != nil {
		return nil, err
	}
	return wire.Gunzip(data, size)
}

func (s *instance) tooLarge() *admission.Refusal {
	return &admission.Refusal{Cause: admission.TooLarge, Message: fmt.Sprintf(
		"the request is larger than the server's --max-request-size of %v; send pods as protobuf with copies, or raise that",
		resource.NewQuantity(s.config.MaxRequestBytes, resource.BinarySI))}
}

func (w *workStream) SendMsg(m any) error {
	if w.replyDone == nil {
		w.call.ticket.Stop()
		w.call.phases.Begin(phaseSend)
		w.replyDone = w.beginTransfer()
	}
	return w.ServerStream.SendMsg(m)
}

// beginTransfer aborts the call unless done is called in time.
func (w *workStream) beginTransfer() (done func() bool) {
	abort := abortOf(w.Context())
	return time.AfterFunc(w.config.TransferTimeout, func() { abort(errSlowPeer) }).Stop
}

func (w *workStream) close() {
	if w.replyDone != nil {
		w.replyDone()
	}
	if ticket := w.call.ticket; ticket != nil {
		w.call.fields = append(w.call.fields, zap.String("lane", ticket.Lane()))
		ticket.Release()
	}
}
