package generate

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine"
)

func (g *generator) options() engine.Options {
	o := engine.Options{
		IgnorePreferences:   g.sometimes(Preferences, 20),
		Preempt:             g.features[Priorities] && g.sometimes(Preemption, 70),
		CheckMemoryPressure: g.sometimes(Pressure, 50),
		CheckDiskPressure:   g.sometimes(Pressure, 50),
		CheckPIDPressure:    g.sometimes(Pressure, 50),
	}
	if g.features[Efforts] {
		o.Effort = pick(g, engine.EffortDefault, engine.EffortFast, engine.EffortFast, engine.EffortThorough)
	}
	for _, h := range g.hosts {
		if !h.starting && g.sometimes(Drain, 20) {
			o.Drain = append(o.Drain, h.node.Name)
		}
	}
	if len(g.controllers) > 0 && g.sometimes(Injection, 15) {
		o.Injection = pick(g,
			engine.InjectionOptions{Disabled: true},
			engine.InjectionOptions{MaxPods: 2},
			engine.InjectionOptions{SkipControllers: g.controllers[:1]})
	}
	if g.sometimes(Drain, 40) {
		o.OutageSelectors = []string{corev1.LabelTopologyZone + "=" + pick(g, g.zones...)}
	}
	return o
}

// describe lists the options that are set.
func describe(o engine.Options) string {
	var set []string
	for field, value := range reflect.ValueOf(o).Fields() {
		if !value.IsZero() {
			set = append(set, fmt.Sprintf("%s=%+v", field.Name, value))
		}
	}
	if len(set) == 0 {
		return "none"
	}
	return strings.Join(set, " ")
}
