package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/stowage-project/stowage/engine/internal/compile/classes"
	"github.com/stowage-project/stowage/engine/internal/compile/sites"
	"github.com/stowage-project/stowage/engine/internal/constraint"
	"github.com/stowage-project/stowage/engine/internal/intake"
	"github.com/stowage-project/stowage/engine/internal/model"
)

// A port is a host port.
type port struct {
	protocol corev1.Protocol
	number   int32
	address  string // empty for all
}

func (p port) String() string {
	text := strconv.Itoa(int(p.number)) + "/" + string(p.protocol)
	if p.address != "" {
		return p.address + ":" + text
	}
	return text
}

// ports lets only one pod on a host have each host port.
type ports struct {
	byNumber map[int32][]*heldPort // only the numbers that a pod to be placed asks for
	needs    [][]*heldPort
	needIDs  map[string]int
}

type heldPort struct {
	port
	token   model.Token
	clashes []model.Token // its own among them
}

func hostPorts(in *Input) classes.Rule {
	p := &ports{byNumber: map[int32][]*heldPort{}, needIDs: map[string]int{}}
	among := in.allShapesIf(func() bool { return len(p.byNumber) > 0 })
	return classes.Rule{Ask: p.ask, Bring: p.bring, Among: among, Rule: constraint.Rule{
		Check: p.check, Word: p.word, ByTokens: true, SameOnTwins: true, Exhaustive: true,
		Cap: func(need int) (model.Token, int) { return p.needs[need][0].token, 1 },
	}}
}

// portsOf lists the ports that a pod holds while it runs, which leaves out those of ordinary init containers.
func portsOf(s *corev1.PodSpec) (all []port) {
	add := func(c *corev1.Container) {
		for _, given := range c.Ports {
			p := port{cmp.Or(given.Protocol, corev1.ProtocolTCP), given.HostPort, given.HostIP}
			if p.number == 0 && s.HostNetwork {
				p.number = given.ContainerPort
			}
			if p.address == "0.0.0.0" {
				p.address = ""
			}
			if p.number > 0 && !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	for i := range s.InitContainers {
		if intake.IsSidecar(&s.InitContainers[i]) {
			add(&s.InitContainers[i])
		}
	}
	for i := range s.Containers {
		add(&s.Containers[i])
	}
	return all
}

func (p *ports) ask(x *sites.Index, d *classes.Draft) {
	wanted := portsOf(d.Shape.Rules)
	if wanted == nil {
		return
	}
	key := fmt.Sprint(wanted)
	if _, known := p.needIDs[key]; !known {
		var need []*heldPort
		for _, one := range wanted {
			need = append(need, p.intern(x, one))
		}
		p.needIDs[key], p.needs = len(p.needs), append(p.needs, need)
	}
	d.Need(p.needIDs[key])
}

func (p *ports) bring(x *sites.Index, d *classes.Draft) {
	for _, one := range portsOf(d.Shape.Rules) {
		if p.byNumber[one.number] != nil {
			d.Hold(p.intern(x, one).token)
		}
	}
}

func (p *ports) intern(x *sites.Index, one port) *heldPort {
	known := p.byNumber[one.number]
	if at := slices.IndexFunc(known, func(held *heldPort) bool { return held.port == one }); at >= 0 {
		return known[at]
	}
	held := &heldPort{port: one, token: x.NewToken(model.TokenUse{Resource: model.None})}
	held.clashes, p.byNumber[one.number] = []model.Token{held.token}, append(known, held)
	for _, other := range known {
		if other.protocol == one.protocol && (other.address == "" || one.address == "") {
			held.clashes, other.clashes = append(held.clashes, other.token), append(other.clashes, held.token)
		}
	}
	return held
}

func (p *ports) check(_ *constraint.State, need int, h *constraint.Host) constraint.Refusal {
	for i, wanted := range p.needs[need] {
		if slices.ContainsFunc(wanted.clashes, h.Holds) {
			return constraint.Refusal{Reason: model.HostPort, Item: i}
		}
	}
	return constraint.Refusal{}
}

func (p *ports) word(s *constraint.State, need, site int, r constraint.Refusal) string {
	holder := "a DaemonSet holds on every new machine"
	if s.IsNode(site) {
		holder = "is taken"
	}
	return "needs host port " + p.needs[need][r.Item].String() + ", which " + holder
}
