package expander

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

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
	encoded []byte
	shape   *corev1.Pod
	groups  []*group // those whose option covers it
}

// groupsOf reads a request in either encoding. Some autoscalers send both, with the same content.
func groupsOf(req *expanderpb.BestOptionsRequest) ([]*group, error) {
	templates := req.GetNodeBytesMap()
	if len(templates) == 0 {
		templates = req.GetNodeMap()
	}
	pods := podSet{seed: maphash.MakeSeed(), byHash: map[uint64][]*pod{}}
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
			p, err := pods.add(encoded, g)
			if err != nil {
				return nil, fmt.Errorf("pod %d of options[%d] is not a protobuf Pod: %w", j, i, err)
			}
			g.pods = append(g.pods, p)
		}
	}
	return groups, nil
}

// A podSet decodes each pod once. The bulk of a request is the same pods again in every option, and
// Kubernetes encodes a pod the same way each time.
type podSet struct {
	seed   maphash.Seed
	byHash map[uint64][]*pod
	count  int
}

func (s *podSet) add(encoded []byte, g *group) (*pod, error) {
	hash := maphash.Bytes(s.seed, encoded)
	if i := slices.IndexFunc(s.byHash[hash], func(p *pod) bool { return bytes.Equal(p.encoded, encoded) }); i >= 0 {
		p := s.byHash[hash][i]
		if p.groups[len(p.groups)-1] != g {
			p.groups = append(p.groups, g)
		}
		return p, nil
	}
	var whole corev1.Pod
	if err := whole.Unmarshal(encoded); err != nil {
		return nil, err
	}
	s.count++
	p := &pod{encoded: encoded, shape: shapeOf(&whole, s.count), groups: []*group{g}}
	s.byHash[hash] = append(s.byHash[hash], p)
	return p, nil
}
