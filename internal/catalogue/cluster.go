package catalogue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// A Cluster holds the nodes to derive instance types from. Its zero value is empty.
type Cluster struct {
	nodes        map[string]*node
	volumeLimits map[string]map[string]int32 // by node and driver
	slices       map[string][]published      // by node
}

type node struct {
	origin                string
	labels                map[string]string
	capacity, allocatable amounts
	ready                 bool
}

// An object is a Node, a CSINode, a ResourceSlice or a list. Its parts wait until its kind is known.
type object struct {
	Kind                          string
	Items, Metadata, Spec, Status json.RawMessage
}

// Read takes the Nodes, CSINodes and ResourceSlices in a file of manifests.
func (c *Cluster) Read(file File) error {
	text, err := file.text(maxExportBytes)
	if err != nil {
		return err
	}
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096); ; {
		var o object
		err := decoder.Decode(&o)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = c.add(o, file.Name, 0)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, jsonError(err))
		}
	}
}

// AddObjects takes the same among objects that state their kinds.
func (c *Cluster) AddObjects(origin string, objects []runtime.Object) error {
	for _, o := range objects {
		if kind := o.GetObjectKind().GroupVersionKind().Kind; kind != "Node" && kind != "CSINode" && kind != "ResourceSlice" {
			continue
		}
		text, err := json.Marshal(o)
		if err != nil {
			return err
		}
		if err := c.Read(File{origin, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }}); err != nil {
			return err
		}
	}
	return nil
}

func decodePart(part json.RawMessage, into any) error {
	if part == nil {
		return nil
	}
	return jsonError(json.Unmarshal(part, into))
}

func (c *Cluster) add(o object, origin string, depth int) error {
	const maxListDepth = 8
	if c.nodes == nil {
		c.nodes, c.volumeLimits, c.slices = map[string]*node{}, map[string]map[string]int32{}, map[string][]published{}
	}
	switch o.Kind {
	case "List", "NodeList", "CSINodeList", "ResourceSliceList":
		if depth == maxListDepth {
			return fmt.Errorf("passes the limit of %d lists within lists", maxListDepth)
		}
		var items []object
		err := decodePart(o.Items, &items)
		for i := 0; i < len(items) && err == nil; i++ {
			items[i].Kind = cmp.Or(items[i].Kind, strings.TrimSuffix(o.Kind, "List"))
			err = c.add(items[i], origin, depth+1)
		}
		return err
	case "Node", "CSINode", "ResourceSlice":
		var meta metadata
		err := decodePart(o.Metadata, &meta)
		if err == nil && meta.Name == "" {
			return fmt.Errorf("a %s: metadata.name: is missing", o.Kind)
		}
		switch {
		case err != nil:
		case o.Kind == "Node":
			err = c.addNode(meta, o.Status, origin)
		case o.Kind == "CSINode":
			err = c.addCSINode(meta.Name, o.Spec)
		default:
			err = c.addSlice(meta.Name, o.Spec)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", o.Kind, meta.Name, err)
		}
	}
	return nil
}

func (c *Cluster) addNode(meta metadata, part json.RawMessage, origin string) error {
	type condition struct{ Type, Status string }
	var status struct {
		Capacity, Allocatable map[corev1.ResourceName]json.RawMessage
		Conditions            []condition
	}
	if err := decodePart(part, &status); err != nil {
		return fmt.Errorf("status: %w", err)
	}
	spellBothWays(meta.Labels)
	ready := len(status.Conditions) == 0 || slices.Contains(status.Conditions, condition{"Ready", "True"})
	n := &node{origin: origin, labels: meta.Labels, ready: ready}
	var err error
	if n.capacity, err = parseAmounts(status.Capacity); err != nil {
		return fmt.Errorf("status.capacity%w", err)
	}
	if n.allocatable, err = parseAmounts(status.Allocatable); err != nil {
		return fmt.Errorf("status.allocatable%w", err)
	}
	if len(n.allocatable) == 0 {
		n.allocatable = n.capacity
	} else if len(n.capacity) == 0 {
		n.capacity = n.allocatable
	}
	c.nodes[meta.Name] = n
	return nil
}

func parseAmounts(list map[corev1.ResourceName]json.RawMessage) (amounts, error) {
	parsed := amounts{}
	for _, name := range sortedKeys(list) {
		var err error
		if parsed[name], err = parseAmount(name, strings.Trim(string(list[name]), `"`)); err != nil {
			return nil, fmt.Errorf("[%s]: %w", name, err)
		}
	}
	return parsed, nil
}

func (c *Cluster) addCSINode(name string, part json.RawMessage) error {
	var spec storagev1.CSINodeSpec
	if err := decodePart(part, &spec); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	c.volumeLimits[name] = map[string]int32{}
	for _, driver := range spec.Drivers {
		if driver.Allocatable != nil && driver.Allocatable.Count != nil {
			c.volumeLimits[name][driver.Name] = max(*driver.Allocatable.Count, 0)
		}
	}
	return nil
}
