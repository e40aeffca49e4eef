package rehearse

import (
	"github.com/stowage-project/stowage/engine/internal/model"
	"github.com/stowage-project/stowage/engine/internal/search/place"
)

// A Rollout replaces old pods with new ones. Without a New, each old pod makes way for its namesake in turn.
type Rollout struct {
	Wanted, Surge, Unavailable int
	Recreate                   bool
	Old                        []OldPod // that are left, in the order of deletion
	New                        *NewPod

	// The rest is how far it has come.
	Running  int     // new pods
	Pending  int     // new pods that have no place
	Next     *NewPod // the kind that it was making last
	Refused  string  // why no more can be created
	Machines int     // that were launched for it
	Price    int64
}

// An OldPod is an occupant of a node.
type OldPod struct {
	Node, Occupant int
	Ready          bool
	Delete         func() // gives back its quota
	Namesake       *NewPod
}

// A NewPod is a kind of pod that a rollout creates.
type NewPod struct {
	Class  *model.Class
	Create func() (refusal string) // takes its quota
}

// Done reports whether the rollout has come to its end.
func (r *Rollout) Done() bool { return r.Running >= r.Wanted }

// Roll plays rollouts side by side, as an upgrade starts them, until none can go on. In each round the
// controllers do all that they may, and then the new pods get a place and become ready.
func (st *Stage) Roll(rollouts []*Rollout) {
	st.planner.Tactics.Loose = true // kube-scheduler does not leave a pod pending for a preference
	for moved := true; moved && !st.planner.Expired(); {
		moved = false
		for _, r := range rollouts {
			for (!r.Done() || len(r.Old) > 0) && st.control(r) {
				moved = true
			}
		}
		for _, r := range rollouts {
			moved = st.schedule(r) || moved
		}
		st.State.Commit()
	}
}

// control takes one step of the rollout's controller, if it has one.
func (st *Stage) control(r *Rollout) bool {
	ready := r.Running
	for i := 0; i < len(r.Old) && r.New != nil; i++ {
		if r.Old[i].Ready {
			ready += len(r.Old) - i // those that are not come first
			break
		}
	}
	made, least := r.Running+r.Pending, r.Wanted-r.Unavailable
	switch {
	case r.New == nil && r.Pending > 0:
		return false
	case r.New == nil && r.Refused == "":
		r.Next = r.Old[0].Namesake
		st.deleteOld(r)
		r.create(r.Next)
	case r.New == nil:
		return r.create(r.Next)
	case len(r.Old) > 0 && (r.Recreate || r.Done() || ready > least || !r.Old[0].Ready && len(r.Old)+r.Running > least):
		st.deleteOld(r)
	default:
		return made < r.Wanted && len(r.Old)+made < r.Wanted+r.Surge && r.create(r.New)
	}
	return true
}

func (r *Rollout) create(p *NewPod) bool {
	if r.Next, r.Refused = p, p.Create(); r.Refused == "" {
		r.Pending++
	}
	return r.Refused == ""
}

func (st *Stage) deleteOld(r *Rollout) {
	st.State.Evict(st.State.Hosts[r.Old[0].Node], r.Old[0].Occupant, true)
	r.Old[0].Delete()
	r.Old = r.Old[1:]
}

// schedule places a rollout's pending pods, and reports whether any got a place.
func (st *Stage) schedule(r *Rollout) bool {
	if r.Pending == 0 {
		return false
	}
	s, class := st.State, r.Next.Class
	price, machines := s.Price(), s.Score().Machines
	s.Want(class, r.Pending)
	place.InsertAll(st.planner, []*model.Class{class})
	placed := r.Pending - s.Left[class.ID]
	s.Want(class, -s.Left[class.ID])
	r.Running, r.Pending = r.Running+placed, r.Pending-placed
	r.Price, r.Machines = r.Price+s.Price()-price, r.Machines+s.Score().Machines-machines
	st.planner.Frozen = len(s.Hosts)
	return placed > 0
}

// BlockedByOld reports whether a stuck rollout's next pod would have a place if one more old pod went first.
func (st *Stage) BlockedByOld(r *Rollout) bool {
	if r.New == nil || len(r.Old) == 0 {
		return false
	}
	s := st.State
	defer s.Rollback(s.Mark())
	s.Evict(s.Hosts[r.Old[0].Node], r.Old[0].Occupant, true)
	s.Want(r.New.Class, 1)
	return place.NewInserter(st.planner, []*model.Class{r.New.Class}).Insert(r.New.Class)
}
