package control

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/stowage-project/stowage/internal/cluster"
)

const (
	// patience is how long rounds may fail before the leader gives up.
	patience     = 15 * time.Second
	roundTimeout = 30 * time.Second
	// A pod whose gate the API server will not lift is set aside for stuckRetry. With maxStuck in a row, the fault is not theirs.
	stuckRetry = 30 * time.Second
	maxStuck   = 10
)

// A leader is one term of leadership. It works in rounds, on one goroutine. Each looks at the
// whole cluster and does what is due, so it does not matter which changes a round stands for.
type leader struct {
	*controller
	*ledger // nil until it is loaded
	record  cluster.Recorder
	queue   workqueue.TypedDelayingInterface[struct{}]

	notes   map[types.UID]*note // of the held pods
	batch   batch
	chains  [][]string // pods that may go, each when the one before it is bound
	checked time.Time
	search  search
	// behind says that the view lacks a claim that exists, so nothing may be planned.
	behind bool
	stuck  atomic.Int32 // pods, since a gate was last lifted
}

// A note is what a leader knows of a held pod beside its seat.
type note struct {
	looked   bool      // a plan has had it
	unseated int       // how often its seat turned out not to hold
	gone     bool      // it has been let go, though the view may not show that yet
	stuck    time.Time // when its gate could not be lifted
}

func newLeader(c *controller, record cluster.Recorder) *leader {
	return &leader{controller: c, record: record, queue: workqueue.NewTypedDelayingQueue[struct{}](), notes: map[types.UID]*note{}}
}

func (l *leader) wakeIn(d time.Duration) { l.queue.AddAfter(struct{}{}, d) }

// run returns an error if it gives up, and nil when ctx ends.
func (l *leader) run(ctx context.Context) error {
	defer l.queue.ShutDown()
	defer context.AfterFunc(ctx, l.queue.ShutDown)()
	l.view.notify(func() { l.wakeIn(0) })
	l.wakeIn(0)
	var failing time.Time
	for {
		item, _ := l.queue.Get()
		w := l.view.snapshot()
		err := l.round(ctx, w)
		l.queue.Done(item)
		l.wakeIn(time.Second)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the round was cut off
		case err == nil:
			// While pods wait for a batch to close, a round proves nothing.
			if l.batch.opened.IsZero() {
				failing = time.Time{}
			}
			continue
		case failing.IsZero():
			failing = w.now
		}
		l.metrics.errors.Inc()
		l.Log.Warn("a round failed", zap.Error(err))
		if time.Since(failing) > patience {
			return err
		}
		outlasts(ctx, 500*time.Millisecond)
	}
}

func (l *leader) round(ctx context.Context, w *world) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if l.ledger == nil {
		if err := l.load(ctx); err != nil {
			return err
		}
	}
	var failures error
	for _, do := range []func(context.Context, *world) error{l.followLaunches, l.clearPlaceholders, l.followPods, l.release, l.scaleUp, l.scaleDown} {
		if failures = errors.Join(failures, do(ctx, w)); l.ledger == nil {
			return failures
		}
	}
	l.metrics.shunned.Set(float64(len(l.Shunned)))
	if l.dirty {
		return errors.Join(failures, l.save(ctx))
	}
	return failures
}

// The causes for which a pod is let go without a seat.
const (
	notHandedOver = "not_handed_over"
	noPlace       = "no_place"
	overCap       = "over_cap"
	heldTooLong   = "held_too_long"
	seatsFailed   = "seats_failed"
	claimRefused  = "claim_refused"
)

// A dismissal leaves a pod to kube-scheduler and Karpenter. With a message, it gets an event.
type dismissal struct {
	pod            *corev1.Pod
	cause, message string
}

func (l *leader) dismiss(ctx context.Context, all []dismissal) error {
	for _, d := range all {
		delete(l.Seats, keyOf(d.pod))
	}
	return eachAtOnce(all, func(d dismissal) error {
		if lifted, err := l.lift(ctx, d.pod, ""); !lifted {
			return err
		}
		l.notes[d.pod.UID].gone = true
		l.metrics.pods.WithLabelValues(d.cause).Inc()
		if d.message != "" {
			l.record.Warn(d.pod, "LeftToAutoscaler", d.message)
		}
		return nil
	})
}

// lift keeps one pod that an admission policy protects from failing every round.
func (l *leader) lift(ctx context.Context, pod *corev1.Pod, node string) (lifted bool, err error) {
	if err = lift(ctx, l.Cluster, pod, node); err == nil {
		l.stuck.Store(0)
		l.notes[pod.UID].stuck = time.Time{}
		return true, nil
	}
	note := l.notes[pod.UID]
	if !refused(err) || note.stuck.IsZero() && l.stuck.Add(1) >= maxStuck {
		return false, err
	}
	note.gone, note.stuck = true, time.Now()
	l.record.Warn(pod, "GateStuck", "the API server will not lift its gate: "+err.Error())
	return false, nil
}
