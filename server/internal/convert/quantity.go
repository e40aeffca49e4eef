package convert

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stowage-project/stowage/engine"
)

// parseResources reads a map of quantities. at names the map, and ok is false if it has a fault.
func parseResources(texts map[string]string, at engine.Fault, faults *Faults) (list corev1.ResourceList, ok bool) {
	if len(texts) == 0 {
		return nil, true
	}
	list, ok = make(corev1.ResourceList, len(texts)), true
	for name, text := range texts {
		quantity, parsed := parseQuantity(text)
		if !parsed {
			fault := at
			fault.Field = fmt.Sprintf("%s[%.320s]", at.Field, name)
			fault.Problem = fmt.Sprintf("is %.40q, must be a quantity such as 500m or 4Gi", text)
			faults.Add(fault)
			ok = false
		}
		list[corev1.ResourceName(name)] = quantity
	}
	return list, ok
}

func parseQuantity(text string) (resource.Quantity, bool) {
	// Kubernetes' parser works "1e-999999999" out in full, which takes minutes.
	const maxLength, maxExponentDigits = 64, 2
	if len(text) > maxLength {
		return resource.Quantity{}, false
	}
	if e := strings.IndexAny(text, "eE"); e >= 0 && len(strings.TrimLeft(text[e+1:], "+-0")) > maxExponentDigits {
		return resource.Quantity{}, false
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, err == nil
}

func formatResources(list corev1.ResourceList) map[string]string { return formatTimes(list, 1) }

// formatTimes writes n times each quantity.
func formatTimes(list corev1.ResourceList, n int) map[string]string {
	if len(list) == 0 {
		return nil
	}
	texts := make(map[string]string, len(list))
	for name, quantity := range list {
		quantity = quantity.DeepCopy()
		quantity.Mul(int64(n))
		texts[string(name)] = quantity.String()
	}
	return texts
}
