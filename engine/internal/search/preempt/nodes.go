package preempt

import (
	"container/heap"

	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/tuning"
)

// A queue is a heap with the best eviction first.
type queue []eviction

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].compare(&q[j]) < 0 }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)        { *q = append(*q, e.(eviction)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// survey makes an estimate for every node.
func (e *preemptor) survey(c *model.Class) {
	s := e.planner.State
	for _, h := range s.Hosts[:len(s.Nodes)] {
		if guess, ok := e.estimate(c, h); ok {
			e.guessed = append(e.guessed, guess)
		}
	}
	heap.Init(&e.guessed)
}

// best takes the best node out of the queues, or returns nil once they are empty. Like kube-scheduler, it
// stops looking when it has many candidates, and one of them breaks no budget.
func (e *preemptor) best(c *model.Class) *eviction {
	for {
		from := &e.known
		if e.worthALook(nil) {
			from = &e.guessed
		} else if len(e.known) == 0 {
			return nil
		}
		// Other evictions may have changed what a known node would give.
		next := e.chooseVictims(c, heap.Pop(from).(eviction).host)
		if next == nil {
			continue
		}
		if (len(e.known) == 0 || next.compare(&e.known[0]) <= 0) && !e.worthALook(next) {
			return next
		}
		heap.Push(&e.known, *next)
	}
}

// worthALook reports whether the best estimate should be worked out before an eviction is settled on; by default, the best known.
func (e *preemptor) worthALook(rival *eviction) bool {
	candidates := len(e.known)
	switch {
	case len(e.guessed) == 0:
		return false
	case rival != nil:
		candidates++
	case candidates == 0:
		return true
	default:
		rival = &e.known[0]
	}
	return e.guessed[0].compare(rival) < 0 && (candidates < tuning.PreemptionCandidates || rival.violations > 0)
}
