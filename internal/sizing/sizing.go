// Package sizing prices a machine of which only the size is known.
package sizing

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Alike reports whether two sizes could be of one instance type. A node shows less memory than its type is sold with.
func Alike(a, b corev1.ResourceList) bool {
	const mostHidden = 0.1
	x, y := a.Memory().AsApproximateFloat64(), b.Memory().AsApproximateFloat64()
	return !a.Cpu().IsZero() && a.Cpu().Equal(*b.Cpu()) && gpus(a) == gpus(b) && math.Abs(x-y) <= mostHidden*max(x, y)
}

// Price is about what the large clouds ask for an hour on demand. It serves to rank machines whose prices are not known.
func Price(size corev1.ResourceList) float64 {
	const perCPU, perGiB, perGPU = 0.033, 0.0045, 0.7
	// The conversions keep processors from fusing the steps.
	price := float64(perCPU*size.Cpu().AsApproximateFloat64()) + float64(perGiB*size.Memory().AsApproximateFloat64()/(1<<30)) +
		float64(perGPU*float64(gpus(size)))
	return math.Round(price*1e4) / 1e4
}

func gpus(size corev1.ResourceList) (count int64) {
	for name, q := range size {
		if strings.HasSuffix(string(name), "/gpu") {
			count = max(count, q.Value())
		}
	}
	return count
}
