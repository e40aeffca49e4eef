package disruption

import (
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stowage-project/stowage/engine/internal/compile/hosts"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// poolBudgets say how many of a pool's nodes may be removed at once: in all, when empty, and when not.
type poolBudgets struct{ all, empty, busy int }

// readPoolBudgets counts as Karpenter does: a share is of the initialised nodes, and those of them
// that are not Ready or are going have used it already.
func readPoolBudgets(x *sites.Index, cluster *hosts.Cluster) []poolBudgets {
	nodes, disrupted, going := map[string]int{}, map[string]int{}, map[string]int{}
	for _, h := range slices.Concat(cluster.Hosts, cluster.Going) {
		if !h.Starting {
			nodes[h.Pool()]++
			if h.Going {
				going[h.Pool()]++
			}
			if h.Going || !h.Ready() {
				disrupted[h.Pool()]++
			}
		}
	}
	var ids []poolBudgets
	for _, pool := range x.Pools {
		if pool.Group != nil {
			ids = append(ids, groupBudgets(x, pool, nodes[pool.Name]-going[pool.Name]))
			continue
		}
		tightest := func(applies func(empty, busy bool) bool) int {
			budget := model.Budget{Allowed: math.MaxInt}
			for _, b := range pool.BudgetsInForce() {
				empty, busy := slices.Contains(b.Reasons, "Empty"), slices.Contains(b.Reasons, "Underutilized")
				allowed := max(0, share(intstr.Parse(b.Nodes), nodes[pool.Name])-disrupted[pool.Name])
				if allowed >= budget.Allowed || !b.ActiveAt(cluster.Now) || !applies(empty || len(b.Reasons) == 0, busy || len(b.Reasons) == 0) {
					continue
				}
				why := "nodes: " + b.Nodes
				if pool.BudgetsAbsent {
					why += ", the default"
				}
				if b.Schedule != "" && cluster.Now.IsZero() {
					why += ", on a schedule; " + noTime
				}
				if n := disrupted[pool.Name]; n > 0 {
					why += fmt.Sprintf(", with %d not Ready or already going", n)
				}
				budget.Allowed = allowed
				budget.Spent = model.KeepPoolBudget.Because("the disruption budget of provisioner %s allows no more nodes to go (%s)", pool.Name, why)
			}
			return x.NewBudget(budget)
		}
		ids = append(ids, poolBudgets{
			all:   tightest(func(empty, busy bool) bool { return empty && busy }),
			empty: tightest(func(empty, _ bool) bool { return empty }),
			busy:  tightest(func(_, busy bool) bool { return busy }),
		})
	}
	return ids
}
