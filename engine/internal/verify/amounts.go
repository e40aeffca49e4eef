package verify

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amounts are resources as kube-scheduler counts them: thousandths of a CPU, whole units of the rest.
type amounts map[corev1.ResourceName]int64

func amountsOf(list corev1.ResourceList) amounts {
	a := make(amounts, len(list)+1)
	for name, q := range list {
		scale := resource.Scale(0)
		if name == corev1.ResourceCPU {
			scale = resource.Milli
		}
		a[name] = math.MaxInt64
		if q.AsApproximateFloat64()*math.Pow10(-int(scale)) < math.MaxInt64 {
			a[name] = q.ScaledValue(scale)
		}
	}
	return a
}

func (a amounts) add(more amounts) {
	for name, n := range more {
		a[name] = sum(a[name], n)
	}
}

// sum saturates, so that huge requests never wrap around and fit.
func sum(a, b int64) int64 {
	if a > math.MaxInt64-b {
		return math.MaxInt64
	}
	return a + b
}

func (a amounts) names() []corev1.ResourceName { return slices.Sorted(maps.Keys(a)) }

// differs returns a resource on which the two disagree. Absent is the same as zero.
func (a amounts) differs(b amounts) (corev1.ResourceName, bool) {
	for _, name := range append(a.names(), b.names()...) {
		if a[name] != b[name] {
			return name, true
		}
	}
	return "", false
}

func show(name corev1.ResourceName, n int64) string {
	if name == corev1.ResourceCPU {
		return resource.NewMilliQuantity(n, resource.DecimalSI).String()
	}
	return resource.NewQuantity(n, resource.BinarySI).String()
}

// samePrice allows for the rounding of sums.
func samePrice(a, b float64) bool {
	return math.Abs(a-b) <= 1e-6+1e-7*math.Min(math.Abs(a), math.Abs(b))
}

func above(a, b float64) bool { return !(a <= b) && !samePrice(a, b) }
