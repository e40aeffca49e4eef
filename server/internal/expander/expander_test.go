package expander

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/server/internal/expander/expanderpb"
)

var sizes = map[string]int64{"small": 2, "medium": 4, "large": 8, "gpu": 8, "unlisted": 4}

func newExpander() (*Expander, *observer.ObservedLogs) {
	core, logs := observer.New(zap.WarnLevel)
	e := New(zap.New(core), func(string) {})
	for name, price := range map[string]float64{"small": 0.1, "medium": 0.22, "large": 0.36, "gpu": 3} {
		e.Set(&engine.InstanceType{Name: name, Offerings: []engine.Offering{
			{Zone: "a", Price: price}, {Zone: "b", Price: price}, {Zone: "dear", Price: 2 * price},
			{Zone: "a", CapacityType: "spot", Price: price / 3}, {Zone: "empty", Price: price / 2, Available: new(int32(0))},
		}})
	}
	return e, logs
}

// An option's id is its instance type and zone, and perhaps one more label: "small a key=value".
type option struct {
	id    string
	nodes int32
	pods  [][]byte
}

func cpuSpec(cpu string) corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{
		Name: "main", Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu)}},
	}}}
}

// pods of one cpu, which refer to objects that the protocol does not carry.
func pods(n int) [][]byte {
	encoded := make([][]byte, n)
	for i := range encoded {
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("web-", i)}, Spec: cpuSpec("1")}
		pod.Spec.PriorityClassName = "high"
		pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: pod.Name},
		}}}
		encoded[i], _ = pod.Marshal()
	}
	return encoded
}

func request(old, current bool, options ...option) *expanderpb.BestOptionsRequest {
	req, templates := &expanderpb.BestOptionsRequest{}, map[string][]byte{}
	for _, o := range options {
		words := strings.Split(o.id, " ")
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{
			corev1.LabelInstanceTypeStable: words[0], corev1.LabelTopologyZone: words[1], corev1.LabelHostname: "template-node",
			"size": words[0],
		}}}
		for _, label := range words[2:] {
			key, value, _ := strings.Cut(label, "=")
			node.Labels[key] = value
		}
		node.Status.Allocatable = corev1.ResourceList{
			"cpu": *resource.NewQuantity(sizes[words[0]], resource.DecimalSI), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110"),
		}
		templates[o.id], _ = node.Marshal()
		sent := &expanderpb.Option{NodeGroupId: o.id, NodeCount: o.nodes}
		if old {
			sent.Pod, req.NodeMap = o.pods, templates
		}
		if current {
			sent.PodBytes, req.NodeBytesMap = o.pods, templates
		}
		req.Options = append(req.Options, sent)
	}
	return req
}

func choose(ctx context.Context, t *testing.T, e *Expander, req *expanderpb.BestOptionsRequest) string {
	t.Helper()
	reply, err := e.BestOptions(ctx, req)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, o := range reply.GetOptions() {
		ids = append(ids, o.GetNodeGroupId())
	}
	slices.Sort(ids)
	return strings.Join(ids, ", ")
}

func TestChoice(t *testing.T) {
	p := pods(16)
	var padded [][]byte
	for _, encoded := range p {
		padded = append(padded, append(slices.Clip(encoded), 0x1a, 0)) // an empty status once more
	}
	for name, c := range map[string]struct {
		options []option
		want    string
	}{
		"same pods":          {[]option{{"small a", 4, p[:8]}, {"medium a", 2, p[:8]}, {"large a", 1, p[:8]}}, "large a"},
		"encoded otherwise":  {[]option{{"small a", 4, padded[:8]}, {"large a", 1, p[:8]}}, "large a"},
		"half-empty machine": {[]option{{"small a", 2, p[:4]}, {"large a", 1, p[:4]}}, "small a"},
		"a tie stays open":   {[]option{{"large a", 1, p[:8]}, {"large b", 1, p[:8]}, {"large dear", 1, p[:8]}}, "large a, large b"},
		"spot": {
			[]option{{"large a", 1, p[:8]}, {"small a eks.amazonaws.com/capacityType=SPOT", 4, p[:8]}}, "small a eks.amazonaws.com/capacityType=SPOT",
		},
		"no zone is the dearest": {[]option{{"large ", 1, p[:8]}, {"small a", 4, p[:8]}}, "small a"},
		"sold out":               {[]option{{"large empty", 1, p[:8]}, {"small a", 4, p[:8]}}, "small a"},
		"all sold out":           {[]option{{"large empty", 1, p[:8]}, {"small empty", 4, p[:8]}}, "large empty"},
		"cheap but does little":  {[]option{{"small a", 1, p[:2]}, {"large a", 2, p}}, "large a"},
		"cheap for what it does": {[]option{{"large a", 1, p[:8]}, {"medium a", 4, p}}, "large a"},
		// The dear machine must be bought anyway, and has room for the others.
		"free ride": {[]option{{"small a", 2, p[:4]}, {"gpu a", 1, p[:5]}}, "gpu a"},
		// The autoscaler fits only two pods to a large node, so the eight left would not take just one.
		"unseen overhead": {[]option{{"medium a", 1, p[:2]}, {"large a", 5, p[:10]}, {"small a", 10, p[:10]}}, "small a"},
	} {
		for encoding, both := range map[string][2]bool{"old": {true, false}, "new": {false, true}, "both": {true, true}} {
			t.Run(name+"/"+encoding, func(t *testing.T) {
				e, logs := newExpander()
				if got := choose(t.Context(), t, e, request(both[0], both[1], c.options...)); got != c.want || logs.Len() > 0 {
					t.Errorf("chose %q, want %q; logged %v", got, c.want, logs.All())
				}
			})
		}
	}
}

// Nine pods take two large nodes, and a small one takes one of them. That saves a large node only if
// the other eight then fit on one, which a DaemonSet prevents.
func TestDaemonSetsCount(t *testing.T) {
	p := pods(9)
	req := request(false, true, option{"small a", 1, p[:1]}, option{"large a", 2, p})
	logs := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "logs"}}
	logs.Spec.Template.Labels = map[string]string{"app": "logs"}
	logs.Spec.Selector = &metav1.LabelSelector{MatchLabels: logs.Spec.Template.Labels}
	logs.Spec.Template.Spec = cpuSpec("500m")
	logs.Spec.Template.Spec.PriorityClassName = "not-in-the-input"
	logs.Spec.Template.Spec.NodeSelector = map[string]string{"size": "large"}

	e, warnings := newExpander()
	e.Set(logs)
	if got := choose(t.Context(), t, e, req); got != "large a" || warnings.Len() > 0 {
		t.Errorf("with the DaemonSet: chose %q; logged %v", got, warnings.All())
	}
	e.Delete(logs)
	if got := choose(t.Context(), t, e, req); got != "small a" {
		t.Errorf("without it: chose %q", got)
	}
}

func TestAbstainsWithoutAPrice(t *testing.T) {
	p := pods(2)
	for _, id := range []string{"unlisted a", "small nowhere", "small b karpenter.sh/capacity-type=spot", " a"} {
		e, logs := newExpander()
		got := choose(t.Context(), t, e, request(false, true, option{id, 1, p}, option{"small a", 1, p}, option{"large a", 1, p}))
		if strings.Count(got, ",") != 2 || logs.Len() != 1 {
			t.Errorf("%q: chose %q, and logged %v", id, got, logs.All())
		}
	}
}

func TestGroupsWithoutTheUsualLabels(t *testing.T) {
	p := pods(8)
	typeless := func(req *expanderpb.BestOptionsRequest) *expanderpb.BestOptionsRequest {
		for id, encoded := range req.GetNodeBytesMap() {
			var node corev1.Node
			_ = node.Unmarshal(encoded)
			node.Labels = nil
			req.NodeBytesMap[id], _ = node.Marshal()
		}
		return req
	}
	sized := func(name, cpu string, price float64) *engine.InstanceType {
		size := corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse("17Gi")}
		return &engine.InstanceType{Name: name, Capacity: size, Offerings: []engine.Offering{{Zone: "a", Price: price}}}
	}
	both := []option{{"small 0", 4, p}, {"large 0", 1, p}}
	for name, c := range map[string]struct {
		req         *expanderpb.BestOptionsRequest
		known       []any
		want, cause string
	}{
		"AKS's zone 0":        {request(false, true, both...), nil, "large 0", ""},
		"by size alone":       {typeless(request(false, true, both...)), nil, "large 0", ""},
		"by types of a size":  {typeless(request(false, true, both...)), []any{sized("x", "2", 0.1), sized("y", "8", 1)}, "small 0", ""},
		"by what is stated":   {typeless(request(false, true, both...)), []any{sized("y", "8", 1), &engine.NodeGroup{ID: "small 0", InstanceType: "small"}}, "small 0", ""},
		"one without a match": {typeless(request(false, true, both...)), []any{sized("y", "8", 1)}, "large 0, small 0", "unknown_type"},
	} {
		e, _ := newExpander()
		cause := ""
		e.abstained = func(counted string) { cause = counted }
		for _, object := range c.known {
			e.Set(object)
		}
		if got := choose(t.Context(), t, e, c.req); got != c.want || cause != c.cause {
			t.Errorf("%s: chose %q and counted %q", name, got, cause)
		}
	}
}

func TestStillChoosesWithNoTimeLeft(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	e, _ := newExpander()
	p := pods(16)
	if got := choose(ctx, t, e, request(false, true, option{"small a", 1, p[:2]}, option{"large a", 2, p})); got != "large a" {
		t.Errorf("chose %q", got)
	}
}

func TestBadRequests(t *testing.T) {
	badTemplate := request(false, true, option{"small a", 1, pods(1)})
	badTemplate.NodeBytesMap["small a"] = []byte(`{"kind":"Node"}`)
	for want, req := range map[string]*expanderpb.BestOptionsRequest{
		"options[0].nodeCount":   request(false, true, option{"small a", 0, pods(1)}),
		"pod 0 of options[0]":    request(true, false, option{"small a", 1, [][]byte{[]byte(`{"kind":"Pod"}`)}}),
		"template of options[0]": badTemplate,
	} {
		e, _ := newExpander()
		if _, err := e.BestOptions(t.Context(), req); status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want InvalidArgument naming %s", err, want)
		}
	}
}
