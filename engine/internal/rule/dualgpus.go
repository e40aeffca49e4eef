package rule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/devices"
	"github.com/stowage-project/stowage/engine/internal/compile/match"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// dualGPUs keeps a new machine whose type lists its GPUs both as a resource and as devices from giving them out twice:
// it takes pods of one sort.
type dualGPUs struct {
	anyClaim, anyPlugin   bool // some pod asks in that way
	applies               bool
	byClaims, byResources int // tallies
}

func (g *dualGPUs) prepare(x *sites.Index, stocks []*devices.Stock) {
	if !g.anyClaim || !g.anyPlugin {
		return
	}
	dual := model.SetOf(len(stocks), func(site int) bool {
		var room corev1.ResourceList
		if x.Problem.IsNode(site) {
			room = x.Hosts[site].Allocatable
		} else {
			room = x.Offer(site).Allocatable()
		}
		return slices.ContainsFunc(stocks[site].Devices, func(d *devices.Device) bool {
			name, isGPU := devices.GPUResource(d.Driver)
			return isGPU && d.Pool == "" && !new(room[name]).IsZero() // only promised devices have no pool
		})
	})
	if g.applies = !dual.Empty(); g.applies {
		scope := x.Scope(match.NameField, dual)
		g.byClaims, g.byResources = x.NewTally(scope), x.NewTally(scope)
	}
}

func (g *dualGPUs) ask(d *classes.Draft, claims, resources bool) {
	guard := model.Guard{Reason: model.AntiAffinity, Cause: model.Device, Text: "cannot share a new machine's GPUs between claims and a device plugin"}
	if guard.Tally = g.byResources; g.applies && claims {
		d.Guard(guard, 0)
	}
	if guard.Tally = g.byClaims; g.applies && resources {
		d.Guard(guard, 0)
	}
}

func (g *dualGPUs) bring(d *classes.Draft, claims, resources bool) {
	if g.applies && claims {
		d.Join(g.byClaims)
	}
	if g.applies && resources {
		d.Join(g.byResources)
	}
}
