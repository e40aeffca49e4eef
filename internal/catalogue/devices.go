package catalogue

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A slice is the spec of a ResourceSlice, without its node and pool. Its amounts stay text until the engine reads them.
type slice struct {
	Driver         string           `json:"driver"`
	SharedCounters json.RawMessage  `json:"sharedCounters,omitempty"`
	Devices        []map[string]any `json:"devices,omitempty"`
}

// gpuSlices describes a cloud type's GPUs as NVIDIA's driver would, as far as a cloud's export tells.
func gpuSlices(d *draft) []slice {
	const mostInASlice = 128
	s := slice{Driver: "gpu.nvidia.com"}
	for i := range min(d.capacity[nvidiaGPU], mostInASlice) {
		device := map[string]any{"name": fmt.Sprint("gpu-", i), "attributes": map[string]any{"type": map[string]string{"string": "gpu"}}}
		if mebibytes := d.labels[awsLabelPrefix+"gpu-memory"]; mebibytes != "" {
			device["capacity"] = map[string]any{"memory": map[string]string{"value": mebibytes + "Mi"}}
		}
		s.Devices = append(s.Devices, device)
	}
	if s.Devices == nil {
		return nil
	}
	return []slice{s}
}

// A published slice is one of a node's.
type published struct {
	slice
	name     string
	NodeName string
	Pool     struct {
		Name       string
		Generation int64
	}
}

func (c *Cluster) addSlice(name string, spec json.RawMessage) error {
	s := published{name: name}
	if err := decodePart(spec, &s); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	if s.NodeName != "" {
		c.slices[s.NodeName] = append(slices.DeleteFunc(c.slices[s.NodeName], func(other published) bool { return other.name == name }), s)
	}
	return nil
}

// slicesOf returns the devices of the node that has the fewest, of those that have published any. It leaves out their taints,
// which tell of one device's state.
func (c *Cluster) slicesOf(nodes []string) (fewest []slice) {
	least := 0
	for _, node := range nodes {
		own := slices.SortedFunc(slices.Values(c.slices[node]), func(a, b published) int { return strings.Compare(a.name, b.name) })
		var current []slice
		devices := 0
		for _, s := range own {
			if slices.ContainsFunc(own, func(other published) bool {
				return other.Driver == s.Driver && other.Pool.Name == s.Pool.Name && other.Pool.Generation > s.Pool.Generation
			}) {
				continue
			}
			kept := slice{Driver: s.Driver, SharedCounters: s.SharedCounters}
			for _, device := range s.Devices {
				device = maps.Clone(device)
				delete(device, "taints")
				kept.Devices = append(kept.Devices, device)
			}
			current, devices = append(current, kept), devices+len(kept.Devices)
		}
		if devices > 0 && (least == 0 || devices < least) {
			fewest, least = current, devices
		}
	}
	return fewest
}
