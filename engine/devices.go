package engine

import (
	"fmt"

	"github.com/stowage-project/stowage/engine/internal/intake"
)

// A DeviceGrant is a device that a planned pod is expected to get.
type DeviceGrant struct {
	Pod, Claim, Request  string
	Driver, Pool, Device string // the pool is empty on a machine that has yet to publish it
}

func (r *reporter) reportDevices() {
	for _, h := range r.state.Hosts {
		var pods [][]string // by a consolidation's step
		for i := 0; r.HasDevices() && h.Open && i < len(r.pods.Of(h)); i++ {
			p := r.pods.Of(h)[i]
			pods = append(pods, make([][]string, max(0, p.Step+1-len(pods)))...)
			pods[p.Step] = append(pods[p.Step], p.Name)
		}
		if pods == nil {
			continue
		}
		grants, ok := r.Grants(h, pods)
		if !ok {
			r.plan.Warnings = joinWarnings(r.plan.Warnings, []Warning{{intake.WarnDevices,
				fmt.Sprintf("no order was found in which the pods of %s all get their devices", r.names[h.ID])}})
		}
		for _, g := range grants {
			r.plan.Devices = append(r.plan.Devices, DeviceGrant(g))
		}
	}
}

func (r *reporter) divideDevices(steps []Step) {
	planOf := map[string]*Plan{}
	for i := 0; i < len(r.pods.On) && len(r.plan.Devices) > 0; i++ {
		for _, p := range r.pods.On[i] {
			planOf[p.Name] = steps[p.Step].Plan
		}
	}
	for _, g := range r.plan.Devices {
		planOf[g.Pod].Devices = append(planOf[g.Pod].Devices, g)
	}
}
