package constraint

import "github.com/stowage-project/stowage/engine/internal/model"

// Allowed returns how much more a budget allows. Evictions and Disrupt draw on it.
func (s *State) Allowed(budget int) int { return s.allowed[budget] }

// Disrupt draws on the budgets for removing a node. If one does not allow that, it draws nothing
// and says why. With later, only those count that time does not refill.
func (s *State) Disrupt(h *Host, later bool) model.Pin {
	mark := s.Mark()
	for _, draw := range s.Nodes[h.ID].Disrupts {
		if later && !s.Budgets[draw.On].Lasting {
			continue
		}
		s.record(change{op: opSpend, item: int32(draw.On), n: int(draw.Amount)})
		s.allowed[draw.On] -= int(draw.Amount)
		if s.allowed[draw.On] < 0 && draw.Amount > 0 {
			s.Rollback(mark)
			return s.Budgets[draw.On].Spent
		}
	}
	return model.Pin{}
}
