package manifest

import (
	"sync"

	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/lru"
)

const rememberedSelectors = 1024

var selectorFeatures = cel.Features{EnableConsumableCapacity: true}

// Selectors compiles the CEL expressions that select devices, as the API server does.
var Selectors = sync.OnceValue(func() *cel.Cache { return cel.NewCache(rememberedSelectors, selectorFeatures) })

var costs = lru.New(rememberedSelectors)

// CostOf returns the API server's estimate for a valid selector, which Selectors leaves out.
func CostOf(expression string) uint64 {
	cost, known := costs.Get(expression)
	if !known {
		cost = cel.GetCompiler(selectorFeatures).CompileCELExpression(expression, cel.Options{}).MaxCost
		costs.Add(expression, cost)
	}
	return cost.(uint64)
}
