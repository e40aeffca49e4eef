package request

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func nodeOf(name, state string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"state": state}}}
}

// replay returns the state of each node that the parts leave.
func replay(t *testing.T, parts []*stowagev1.Part) map[string]string {
	t.Helper()
	states := map[string]string{}
	for _, part := range parts {
		var content stowagev1.SolveRequest
		must(t, proto.Unmarshal(part.GetContent(), &content))
		for _, gone := range content.GetRemoved() {
			delete(states, gone.GetName())
		}
		for _, object := range content.GetNodes() {
			var node corev1.Node
			must(t, node.Unmarshal(object.GetProtobuf()))
			states[node.Name] = node.Labels["state"]
		}
	}
	return states
}

func TestPartsStayFewAndAddUpToTheObjects(t *testing.T) {
	const nodes = 300
	var view View
	random, want, starts, joins := rand.New(rand.NewPCG(1, 1)), map[string]string{}, map[string]bool{}, 0
	for i := range nodes {
		want[fmt.Sprint(i)] = "first"
	}
	var before []*stowagev1.Part
	for step := range 400 {
		if name := fmt.Sprint(random.IntN(nodes)); random.IntN(4) == 0 {
			delete(want, name)
		} else {
			want[name] = fmt.Sprint(step)
		}
		var objects []runtime.Object
		for name, state := range want {
			objects = append(objects, nodeOf(name, state))
		}
		parts, err := view.Become(objects)
		must(t, err)
		if got := replay(t, parts); !maps.Equal(got, want) || len(parts) > 1+mostChanges {
			t.Fatalf("step %d: %d parts give %v, want %v", step, len(parts), got, want)
		}
		if starts[parts[0].GetDigest()] = true; len(parts) == 2 && len(before) > 2 {
			joins++
		}
		before = parts
	}
	if len(starts) < 2 || len(starts) > 4 || joins == 0 {
		t.Errorf("the view began anew %d times, and joined its changes %d times", len(starts)-1, joins)
	}
}

func TestWhatSchedulingDoesNotReadIsNoChange(t *testing.T) {
	var view View
	must(t, view.Set(nodeOf("a", "up"), nodeOf("b", "up"), nodeOf("c", "up")))
	before, err := view.Parts()
	must(t, err)
	heartbeat := nodeOf("a", "up")
	heartbeat.ResourceVersion = "2"
	must(t, view.Set(heartbeat, nodeOf("brief", "up")))
	must(t, view.Delete(nodeOf("brief", "")))
	if parts, err := view.Parts(); err != nil || len(parts) != 1 || parts[0] != before[0] {
		t.Errorf("got %v and %v", parts, err)
	}
}

func TestAnObjectWithoutANameChangesNothing(t *testing.T) {
	var view View
	for _, bad := range []runtime.Object{nil, (*corev1.Node)(nil), nodeOf("", "up")} {
		if view.Set(nodeOf("a", "up"), bad) == nil || len(view.objects) > 0 {
			t.Errorf("%#v is taken, or the node beside it is", bad)
		}
	}
}
