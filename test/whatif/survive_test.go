package whatif_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stowage-project/stowage/engine"
)

func TestSurvive(t *testing.T) {
	spread := func(policy string) string {
		return controller("Deployment", "web", "replicas: 2", 1, ", topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, "+
			"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: "+policy+"}]")
	}
	nodes := docs(node("n1", "a"), node("n2", "b"))
	db := docs(controller("StatefulSet", "db", "volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: disk, accessModes: [ReadWriteOnce], "+
		"resources: {requests: {storage: 1Gi}}}}]", 1, ", nodeSelector: {}"),
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: disk, volumeBindingMode: WaitForFirstConsumer}`)
	spot := strings.Replace(catalogue, "{zone: b, price: 0.2}", "{zone: a, capacityType: spot, price: 0.1}", 1)
	defaults := object("v1", "LimitRange", "l", "limits: [{type: Container, defaultRequest: {memory: 10Gi}}]")
	for name, c := range map[string]struct {
		input string
		want  []string // as "name xNodes: lost down machines price reason"
		words string
	}{
		"a failed zone is still a domain": {docs(nodes, spread("Ignore")), []string{
			"a x1: 1 1 0 0 REASON_TOPOLOGY_SPREAD", "b x1: 1 1 0 0 REASON_TOPOLOGY_SPREAD", "n1 x1: 1 1 0 0 REASON_TOPOLOGY_SPREAD", "n2 x1: 1 1 0 0 REASON_TOPOLOGY_SPREAD",
		}, "nodeTaintsPolicy: Honor"},
		"unless taints are honoured": {docs(nodes, spread("Honor")), []string{"a x1: 1 0 0 0", "b x1: 1 0 0 0", "n1 x1: 1 0 0 0", "n2 x1: 1 0 0 0"}, ""},
		"a new volume stays in its zone": {docs(catalogue, pool(""), node("n1", "a"), db), []string{"a x1: 1 1 0 0 REASON_VOLUME", "n1 x1: 1 0 1 0.2"},
			"StatefulSet default/db does not replace a pod"},
		"like machines are tried once": {docs(spot, pool(""), deployment("web", 8, 1)),
			[]string{"a x2: 8 8 0 0 REASON_NOTHING_OFFERED", "spot x2: 8 0 2 0.4", "general-1 x2: 4 0 1 0.1"}, "2 nodes are down"},
		"a failed node counts against the limit": {docs(catalogue, pool(", limits: {cpu: 4}"), node("n1", "a"), deployment("web", 1, 1)),
			[]string{"a x1: 1 1 0 0 REASON_LIMIT_REACHED", "n1 x1: 1 1 0 0 REASON_LIMIT_REACHED"}, "raise the limit"},
		"pods keep their defaults": {docs(nodes, defaults, deployment("web", 2, 1)), []string{
			"a x1: 1 1 0 0 REASON_INSUFFICIENT_RESOURCES", "b x1: 1 1 0 0 REASON_INSUFFICIENT_RESOURCES",
			"n1 x1: 1 1 0 0 REASON_INSUFFICIENT_RESOURCES", "n2 x1: 1 1 0 0 REASON_INSUFFICIENT_RESOURCES",
		}, "10Gi"},
		"no toleration helps": {docs(node("n1", "a"), controller("Deployment", "web", "", 1, ", tolerations: [{operator: Exists}]")),
			[]string{"a x1: 1 1 0 0 REASON_NOTHING_OFFERED", "n1 x1: 1 1 0 0 REASON_NOTHING_OFFERED"}, "tolerates an unreachable node for ever"},
	} {
		t.Run(name, func(t *testing.T) {
			report, err := engine.Survive(t.Context(), read(t, c.input), engine.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			var said []any
			for _, f := range report.Failures {
				row := fmt.Sprintf("%s x%d: %d %d %d %g", f.Name, f.Nodes, f.PodsLost, f.PodsDown, f.Machines, f.PricePerHour)
				for _, d := range f.Down {
					row, said = row+" "+string(d.Reason), append(said, d.Message)
				}
				got = append(got, row)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			expectSaid(t, c.words, append(said, report.Warnings)...)
		})
	}
}
