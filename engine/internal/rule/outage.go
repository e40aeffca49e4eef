package rule

import (
	"slices"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// outage keeps pods off the nodes that are down. kube-scheduler may bind a pod there that tolerates their taints, but it would not run.
func outage() classes.Rule {
	var screen *model.Screen
	return classes.Rule{
		Prepare: func(x *sites.Index, _ int) {
			if p := x.Problem; slices.ContainsFunc(p.Nodes, func(n model.Node) bool { return n.Down }) {
				up := model.SetOf(len(p.Sites), func(site int) bool { return !p.IsNode(site) || !p.Nodes[site].Down })
				screen = x.Screen(model.Taint, up, "cannot run on a node that is down")
			}
		},
		Ask: func(_ *sites.Index, d *classes.Draft) { d.Screen(screen) },
	}
}
