package nodegroups

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// The annotations that Cluster API gives a node.
const (
	capiCluster   = "cluster.x-k8s.io/cluster-name"
	capiNamespace = "cluster.x-k8s.io/cluster-namespace"
	capiOwnerKind = "cluster.x-k8s.io/owner-kind"
	capiOwnerName = "cluster.x-k8s.io/owner-name"
)

const gkePool = "cloud.google.com/gke-nodepool"

var poolLabels = []string{
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", "kops.k8s.io/instancegroup",
	gkePool, "kubernetes.azure.com/agentpool", "agentpool",
}

// A platformPool is the group that a node says it is of. Its id is empty if the node says nothing.
type platformPool struct {
	id       string
	label    string // that names it
	oneZone  bool   // the platform makes a group for each zone
	aliases  []string
	selector map[string]string
}

// A platform finds a node's group among the autoscaler's ids. The autoscaler asks the cloud; this goes by how each names things.
type platform struct {
	ids         map[string]bool
	byShortName map[string]string // empty where several ids have the name
	deployments map[string]string // by the id of a MachineSet
}

func newPlatform(objects *intake.Inventory, ids []string) *platform {
	p := &platform{ids: map[string]bool{}, byShortName: map[string]string{}, deployments: map[string]string{}}
	for _, id := range ids {
		p.ids[id] = true
		for _, name := range shortNames(id) {
			if _, taken := p.byShortName[name]; taken {
				p.byShortName[name] = ""
			} else {
				p.byShortName[name] = id
			}
		}
	}
	for _, m := range intake.All[manifest.MachineGroup](objects) {
		if m.Deployment != "" {
			p.deployments[m.Stated.ID] = "MachineDeployment/" + m.Namespace + "/" + m.Deployment
		}
	}
	return p
}

// idForms find a pool's name in the ids of EKS, eksctl, AKS's scale sets, AKS's VM pools and kOps.
var idForms = []*regexp.Regexp{
	regexp.MustCompile(`^eks-(.+)-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`),
	regexp.MustCompile(`^eksctl-.+?-nodegroup-(.+)-NodeGroup-\w+$`),
	regexp.MustCompile(`^aks-([a-z0-9]+)-\d+-vmss$`),
	regexp.MustCompile(`^([a-z0-9]+)/Standard_\w+$`),
	regexp.MustCompile(`^([^./]+)\.[^/]+$`),
}

// shortNames returns what else than its id a group may go by.
func shortNames(id string) (names []string) {
	for _, form := range idForms {
		if found := form.FindStringSubmatch(id); found != nil {
			return found[1:]
		}
	}
	if strings.Contains(id, "/") {
		return []string{path.Base(id)}
	}
	return nil
}

var scaleSet = regexp.MustCompile(`(?i)/virtualMachineScaleSets/([^/]+)/`)

func (p *platform) poolOf(n *corev1.Node) platformPool {
	if kind := n.Annotations[capiOwnerKind]; kind == "MachineSet" || kind == "MachinePool" {
		namespace, name := n.Annotations[capiNamespace], n.Annotations[capiOwnerName]
		id := kind + "/" + namespace + "/" + name
		pool := platformPool{id: cmp.Or(p.deployments[id], id)}
		if kind == "MachineSet" && p.deployments[id] == "" {
			pool.aliases = []string{"MachineDeployment/" + namespace + "/" + withoutLastPart(name)}
		}
		return pool
	}
	for _, key := range poolLabels {
		name := n.Labels[key]
		if name == "" {
			continue
		}
		pool := platformPool{id: name, label: key, selector: map[string]string{key: name}}
		if set := scaleSet.FindStringSubmatch(n.Spec.ProviderID); set != nil {
			pool.aliases = set[1:]
		}
		if zone := zoneOf(n.Labels); key == gkePool && zone != "" {
			pool.id, pool.oneZone, pool.aliases = name+"-"+zone, true, []string{withoutLastPart(n.Name) + "-grp"}
		}
		return pool
	}
	return platformPool{}
}

func withoutLastPart(name string) string { return name[:max(0, strings.LastIndex(name, "-"))] }

// idOf returns the id that a node's pool has among those known, or nothing.
func (p *platform) idOf(pool platformPool) string {
	for _, name := range append(pool.aliases, pool.id, pool.selector[pool.label]) {
		if p.ids[name] {
			return name
		}
		if id := p.byShortName[name]; id != "" {
			return id
		}
	}
	return ""
}
