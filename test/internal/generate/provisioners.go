package generate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

type pool struct {
	name                  string
	labels                map[string]string
	taints, startupTaints []corev1.Taint
}

func nodeClassRef() fields {
	return fields{"group": "example.com", "kind": "NodeClass", "name": "default"}
}

func (g *generator) addProvisioners() {
	if !g.mostly(Provisioners, 90) {
		return
	}
	for i := range g.between(1, g.cfg.MaxProvisioners) {
		p := pool{name: fmt.Sprintf("pool-%d", i+1), labels: map[string]string{}, taints: g.taints()}
		if g.percent(30) {
			p.labels[teamKey] = pick(g, teams...)
		}
		if g.sometimes(InFlight, 50) {
			p.startupTaints = []corev1.Taint{{Key: "example.com/starting", Effect: corev1.TaintEffectNoSchedule}}
		}
		g.pools = append(g.pools, p)
		g.add(custom("karpenter.sh/v1", "NodePool", "", p.name, g.poolSpec(p)))
	}
}

func (g *generator) poolSpec(p pool) fields {
	template := p.claimSpec()
	template["requirements"] = g.requirements(p)
	spec := fields{"template": fields{"metadata": fields{"labels": stringFields(p.labels)}, "spec": template}}
	if g.sometimes(Weights, 70) {
		spec["weight"] = int64(pick(g, 10, 50, 100))
	}
	if g.sometimes(Limits, 70) {
		spec["limits"] = g.limits()
	}
	if g.sometimes(Budgets, 50) {
		spec["disruption"] = fields{
			"consolidateAfter":    pick(g, "0s", "0s", "0s", "Never"),
			"consolidationPolicy": pick(g, "WhenEmptyOrUnderutilized", "WhenEmptyOrUnderutilized", "WhenEmpty"),
			"budgets":             []any{fields{"nodes": pick(g, "100%", "50%", "1", "0")}},
		}
	} else {
		// Karpenter's default of 10% would let a small pool lose only one node.
		spec["disruption"] = fields{"consolidateAfter": "0s", "budgets": []any{fields{"nodes": "100%"}}}
	}
	return spec
}

// claimSpec is what a pool's template and its NodeClaims share.
func (p pool) claimSpec() fields {
	spec := fields{"nodeClassRef": nodeClassRef(), "requirements": []any{}}
	if len(p.taints) > 0 {
		spec["taints"] = listOf(p.taints, taintFields)
	}
	if len(p.startupTaints) > 0 {
		spec["startupTaints"] = listOf(p.startupTaints, taintFields)
	}
	return spec
}

func (g *generator) limits() fields {
	limits := fields{}
	for _, name := range some(g, "cpu", "nodes", "memory") {
		limits[name] = pick(g, map[string][]string{
			"cpu":    {"16", "12", "8", "6", "4"},
			"nodes":  {"4", "3", "2", "1"},
			"memory": {"64Gi", "32Gi", "16Gi"},
		}[name]...)
	}
	if g.sometimes(ExtendedResources, 25) {
		limits[string(gpu)] = pick(g, "4", "2", "0")
	}
	return limits
}

func (g *generator) requirements(p pool) []any {
	list := []any{}
	require := func(key, operator string, values ...string) fields {
		f := fields{"key": key, "operator": operator}
		if len(values) > 0 {
			f["values"] = listOf(values, func(v string) any { return v })
		}
		list = append(list, f)
		return f
	}
	if g.sometimes(Requirements, 30) {
		require(zoneKey, pick(g, "In", "In", "NotIn"), some(g, g.zones...)...)
	}
	if g.sometimes(Requirements, 30) {
		require(capacityTypeKey, "In", some(g, capacityTypes...)...)
	}
	if g.sometimes(Requirements, 20) {
		require(typeKey, pick(g, "In", "NotIn"), pick(g, g.typeNames()...))
	}
	if g.sometimes(Requirements, 20) {
		require(generationKey, pick(g, "Gt", "Lt", "Gte", "Lte"), "5")
	}
	// No instance type has these keys, so the plan chooses their values.
	if g.sometimes(Requirements, 40) {
		require(rackKey, "In", some(g, racks...)...)
	}
	if p.labels[teamKey] == "" && g.sometimes(Requirements, 25) {
		switch g.between(0, 2) {
		case 0:
			require(teamKey, "In", teams...)
		case 1:
			require(teamKey, "Exists")
		default:
			require(teamKey, "DoesNotExist")
		}
	}
	if g.sometimes(MinValues, 40) {
		require(pick(g, typeKey, familyKey), "Exists")["minValues"] = int64(2)
	}
	return list
}
