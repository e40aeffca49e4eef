package model

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// SpellNeed spells a need. It rounds up and SpellRoom rounds down, so that a shortage always shows.
func SpellNeed(resource string, n int64) string {
	if n == 1 && (resource == "pods" || resource == "nodes") {
		return "1 " + strings.TrimSuffix(resource, "s")
	}
	name := resource
	if rest, is := strings.CutPrefix(resource, DevicePrefix); is && !strings.HasPrefix(rest, "of ") {
		name = "device " + rest
	} else if is {
		name = map[bool]string{true: "device ", false: "devices "}[n == 1] + rest
	}
	return spell(resource, n, math.Ceil) + " " + name
}

// SpellRoom spells what there is of a resource, without its name.
func SpellRoom(resource string, n int64) string { return spell(resource, max(n, 0), math.Floor) }

func spell(resource string, n int64, round func(float64) float64) string {
	switch {
	case resource == "cpu":
		return strconv.FormatFloat(float64(n)/1000, 'f', -1, 64)
	case InBytes(resource), strings.HasPrefix(resource, DevicePrefix) && strings.Contains(resource, "memory of "):
		for i, unit := range []string{"Ti", "Gi", "Mi", "Ki"} {
			if size := int64(1) << (40 - 10*i); n >= size {
				return strconv.FormatFloat(round(float64(n)/float64(size)*100)/100, 'f', -1, 64) + unit
			}
		}
	}
	return strconv.FormatInt(n, 10)
}

// Describe names an offer.
func (s *Site) Describe() string {
	return cmp.Or(s.Name, "a node") + " (" + s.CapacityType + ", " + cmp.Or(s.Zone, "any zone") + ")"
}
