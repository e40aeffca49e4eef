package rule

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// sharedClaims governs claims with several users. Only one may run if the claim is ReadWriteOncePod,
// and all must share a node if it will be bound for one.
func sharedClaims(c *claims) classes.Rule {
	tallies := map[*claim]int{}
	return classes.Rule{
		Ask: func(x *sites.Index, d *classes.Draft) {
			for _, use := range c.mountedBy(d) {
				g, key := model.Guard{Self: true, Cause: model.Volume}, match.NameField
				switch {
				case isExclusive(use):
					g.Reason, key = model.AntiAffinity, match.Everywhere
					g.Text = "mounts the ReadWriteOncePod claim " + use.key + ", which another pod uses"
				case use.users > 1 && use.waits && !use.allows(corev1.ReadWriteMany) && !use.allows(corev1.ReadOnlyMany):
					g.Reason, g.Text = model.Affinity, "must share a node with the other users of the unbound claim "+use.key
				default:
					continue
				}
				if _, known := tallies[use]; !known {
					tallies[use] = x.NewTally(x.Scope(key, x.All))
				}
				g.Tally = tallies[use]
				if g.Reason == model.Affinity {
					g.Peers = []int{g.Tally}
				}
				d.Guard(g, 0)
				d.Join(g.Tally)
			}
		},
		Among: c.in.allShapesIf(func() bool { return len(tallies) > 0 }),
		Bring: func(_ *sites.Index, d *classes.Draft) {
			for _, use := range c.mountedBy(d) {
				if tally, known := tallies[use]; known && isExclusive(use) {
					d.Join(tally)
				}
			}
		},
	}
}

func isExclusive(use *claim) bool { return use.users > 1 && use.allows(corev1.ReadWriteOncePod) }
