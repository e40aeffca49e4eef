package expander

import (
	"bytes"
	"fmt"
	"hash/maphash"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/server/internal/expander/expanderpb"
)

// A group is a node group and the option to grow it.
type group struct {
	id       string
	nodes    int
	template *corev1.Node // nil if none was sent
	pods     []*pod

	pricePerNode float64
	soldOut      bool
}

func (g *group) cost() float64 { return float64(g.nodes) * g.pricePerNode }

// A pod is one pending pod, however many options repeat it.
type pod struct {
	shape  *corev1.Pod
	groups []*group // those whose option covers it
}

// groupsOf reads a request in either encoding. Some autoscalers send both, with the same content.
func groupsOf(req *expanderpb.BestOptionsRequest) ([]*group, error) {
	templates := req.GetNodeBytesMap()
	if len(templates) == 0 {
		templates = req.GetNodeMap()
	}
	pods := podSet{seed: maphash.MakeSeed(), byHash: map[uint64]sighting{}, byName: map[podName]*pod{}}
	groups := make([]*group, len(req.GetOptions()))
	for i, option := range req.GetOptions() {
		g := &group{id: option.GetNodeGroupId(), nodes: int(option.GetNodeCount())}
		groups[i] = g
		if g.nodes < 1 {
			return nil, fmt.Errorf("options[%d].nodeCount: is %d, must be at least 1", i, g.nodes)
		}
		if encoded, ok := templates[g.id]; ok {
			g.template = &corev1.Node{}
			if err := g.template.Unmarshal(encoded); err != nil {
				return nil, fmt.Errorf("the template of options[%d] is not a protobuf Node: %w", i, err)
			}
		}
		encodedPods := option.GetPodBytes()
		if len(encodedPods) == 0 {
			encodedPods = option.GetPod()
		}
		for j, encoded := range encodedPods {
			if err := pods.add(encoded, g); err != nil {
				return nil, fmt.Errorf("pod %d of options[%d] is not a protobuf Pod: %w", j, i, err)
			}
		}
	}
	return groups, nil
}

// A podSet finds the same pod in several options. They are the bulk of a request, and Kubernetes
// encodes a pod the same way each time, so most are known by their bytes without being decoded.
type podSet struct {
	seed   maphash.Seed
	byHash map[uint64]sighting
	byName map[podName]*pod
}

type sighting struct {
	encoded []byte
	pod     *pod
}

type podName struct{ namespace, name, uid string }

func (s *podSet) add(encoded []byte, g *group) error {
	hash := maphash.Bytes(s.seed, encoded)
	seen := s.byHash[hash]
	if seen.pod == nil || !bytes.Equal(seen.encoded, encoded) {
		var whole corev1.Pod
		if err := whole.Unmarshal(encoded); err != nil {
			return err
		}
		name := podName{whole.Namespace, whole.Name, string(whole.UID)}
		if s.byName[name] == nil {
			s.byName[name] = &pod{shape: shapeOf(&whole, len(s.byName))}
		}
		seen = sighting{encoded, s.byName[name]}
		s.byHash[hash] = seen
	}
	if p := seen.pod; len(p.groups) == 0 || p.groups[len(p.groups)-1] != g {
		p.groups, g.pods = append(p.groups, g), append(g.pods, p)
	}
	return nil
}
