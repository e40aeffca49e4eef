package disruption

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/compile/workload"
	"github.com/stowage-project/stowage/engine/internal/manifest"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// groupBudgets keep a node group at its minimum. A machine that is still starting may never count.
func groupBudgets(x *sites.Index, pool *manifest.NodePool, nodes int) poolBudgets {
	least := pool.Group.Min
	id := x.NewBudget(model.Budget{
		Allowed: max(0, nodes-least), Lasting: true, Spent: model.KeepPoolBudget.Because("node group %s keeps its minimum of %d", pool.Name, least),
	})
	free := x.NewBudget(model.Budget{Allowed: nodes})
	return poolBudgets{all: id, empty: free, busy: free}
}

// autoscalerPin says why Cluster Autoscaler, with its default flags, would not evict a pod that has to move.
func (r *reader) autoscalerPin(p workload.Running) model.Pin {
	const advice = "; annotate it " + safeToEvict + "=true"
	kept := strings.Split(p.Meta.Annotations[safeToEvict+"-local-volumes"], ",")
	local := slices.IndexFunc(p.Meta.LocalVolumes, func(name string) bool { return !slices.Contains(kept, name) })
	settled := p.Created > 0 && r.cluster.Now.Sub(time.Unix(p.Created, 0)) > time.Hour
	switch safe := p.Meta.Annotations[safeToEvict]; {
	case safe == "true":
	case safe == "on-completion":
		return model.KeepDoNotDisrupt.Because("%s is to be left until it completes", p.Key())
	case !slices.Contains([]string{"", "ReplicaSet", "ReplicationController", "Job", "StatefulSet", "Deployment"}, p.Meta.OwnerKind):
		return model.KeepUnownedPod.Because("Cluster Autoscaler does not evict %s, which a %s owns"+advice, p.Key(), p.Meta.OwnerKind)
	case p.Namespace == metav1.NamespaceSystem && len(r.budgets.of(p.Pod.Pod)) == 0 && !settled:
		return model.KeepDoNotDisrupt.Because("Cluster Autoscaler does not evict %s, which has no PodDisruptionBudget and is not known to be an hour old", p.Key())
	case local >= 0:
		return model.KeepDoNotDisrupt.Because("Cluster Autoscaler does not evict %s, which has the local volume %q"+advice, p.Key(), p.Meta.LocalVolumes[local])
	}
	return model.Pin{}
}
