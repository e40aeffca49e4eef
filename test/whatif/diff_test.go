package whatif_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stowage-project/stowage/engine"
)

func diff(t *testing.T, common, before, after string) *engine.DiffReport {
	t.Helper()
	report, err := engine.Diff(t.Context(), read(t, common, before, after), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func newImage(text string) string { return strings.ReplaceAll(text, "image: v1", "image: v2") }

func TestDiff(t *testing.T) {
	market, web := docs(catalogue, pool("")), deployment("web", 4, 1)
	cluster := docs(market, node("n1", "a"), node("n2", "a"), deployment("web", 6, 1), running("ReplicaSet/web-x", "app: web", 1, "n1", "n1", "n1", "n2", "n2", "n2"))
	sidecars := docs(market, node("n1", "a"), running("ReplicaSet/web-x", "app: web", 2, "n1", "n1"))
	agent := controller("DaemonSet", "agent", "", 1, "")
	scaled := func(fields string, cpu int) string {
		return docs(controller("Deployment", "web", fields, cpu, ""), hpa("Deployment", "web", 2, 9))
	}
	full := docs(market, node("n1", "a"), web, running("ReplicaSet/web-x", "app: web", 1, "n1", "n1", "n1", "n1"))
	job, fullQuota := object("batch/v1", "Job", "j", "template: "+template("j", 4, "")), quota("hard: {cpu: 8}")
	withStatus := func(text, status string) string { return strings.TrimSuffix(text, "}") + ", status: {" + status + "}}" }
	db := func(cpu int) string {
		return controller("StatefulSet", "db", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", cpu, "")
	}
	for name, c := range map[string]struct{ common, before, after, want string }{
		"equal sides":             {market, web, web, "0.2+0"},
		"a new image":             {market, web, newImage(web), "0.2+0"},
		"one machine more":        {market, web, deployment("web", 5, 1), "0.2+0.2 web:4>5+0.2"},
		"spare room":              {market, deployment("web", 3, 1), web, "0.2+0 web:3>4+0"},
		"a first release":         {market, "", web, "0+0.2 web:0>4+0.2"},
		"others do not change":    {docs(market, deployment("api", 4, 1)), web, "", "0.4-0.2 web:4>0-0.2"},
		"each keeps its sign":     {market, docs(web, deployment("api", 4, 1)), docs(deployment("web", 9, 1), deployment("api", 3, 1)), "0.4+0.2 web:4>9+0.25 api:4>3-0.05"},
		"a DaemonSet":             {market, web, docs(web, agent), "0.2+0.2 agent:0>2+0.2"},
		"a price":                 {docs(pool(""), web), catalogue, strings.ReplaceAll(catalogue, "0.2", "0.3"), "0.2+0.1 other+0.1"},
		"a higher floor":          {docs(market, web), hpa("Deployment", "web", 1, 9), hpa("Deployment", "web", 8, 9), "0.2+0.2 web:4>8+0.2"},
		"a pod that is too large": {market, web, deployment("web", 4, 5), "0.2+0 web:4>4+0 lost:default/web-new1/REASON_INSUFFICIENT_RESOURCES"},
		"a limit is raised":       {docs(catalogue, deployment("web", 5, 1)), pool(", limits: {cpu: 4}"), pool(""), "0.2+0.2 web:5>5+0 gained:default/web-new5 other+0.2"},
		"a quota":                 {docs(market, quota("hard: {cpu: 4}")), web, deployment("web", 5, 1), "0.2+0 web:4>5+0 lost:default/web-new5/REASON_NOT_ADMITTED"},

		"nodes have room":               {cluster, deployment("web", 6, 1), deployment("web", 8, 1), "0.4+0 web:6>8+0"},
		"nodes have too little":         {cluster, deployment("web", 6, 1), deployment("web", 9, 1), "0.4+0.2 web:6>9+0.2"},
		"a node is freed":               {cluster, deployment("web", 6, 1), web, "0.4-0.2 web:6>4-0.2"},
		"smaller pods free one":         {cluster, deployment("web", 6, 1), deployment("web", 6, "500m"), "0.4-0.2 web:6>6-0.2"},
		"a deletion frees all":          {cluster, deployment("web", 6, 1), "", "0.4-0.4 web:6>0-0.4"},
		"nobody would free it":          {strings.ReplaceAll(cluster, "karpenter.sh/nodepool", "team"), deployment("web", 6, 1), "", "0.4+0 web:6>0+0"},
		"an autoscaler keeps its count": {cluster, scaled("", 1), scaled("", 2), "0.4+0.2 web:6>6+0.2"},
		"whatever the chart states":     {cluster, scaled("replicas: 2", 1), scaled("replicas: 2", 2), "0.4+0.2 web:6>6+0.2"},
		"a DaemonSet finds no room":     {full, "", agent, "0.2+0 agent:0>1+0 lost:default/agent-n1/REASON_INSUFFICIENT_RESOURCES"},
		"or preempts":                   {full, "", controller("DaemonSet", "agent", "", 1, ", priority: 10"), "0.2+0.2 agent:0>2+0.2"},
		"a finished Job stays so":       {docs(full, withStatus(job, "succeeded: 1")), job, "", "0.2+0"},
		"a quota stays full": {docs(full, withStatus(fullQuota, "used: {cpu: 8}")), fullQuota, docs(fullQuota, deployment("web", 5, 1)),
			"0.2+0 web:4>5+0 lost:default/web-new1/REASON_NOT_ADMITTED"},
		"a partition":               {docs(market, node("n1", "a"), running("StatefulSet/db", "app: db", 1, "n1", "n1")), db(1), db(3), "0.2+0 db:2>2+0"},
		"replicas have the sidecar": {sidecars, deployment("web", 2, 1), deployment("web", 5, 1), "0.2+0.4 web:2>5+0.4"},
		"and so do larger pods":     {sidecars, deployment("web", 2, 1), deployment("web", 2, 2), "0.2+0.2 web:2>2+0.2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := diff(t, c.common, c.before, c.after)
			got := fmt.Sprintf("%g%+g", r.BeforePerHour, r.DeltaPerHour)
			for _, w := range r.Workloads {
				got += fmt.Sprintf(" %s:%d>%d%+g", w.Workload, w.PodsBefore, w.PodsAfter, w.DeltaPerHour)
				if len(w.Lost) > 0 {
					got += " lost:" + w.Lost[0].Pod + "/" + string(w.Lost[0].Reason)
				}
				if len(w.Gained) > 0 {
					got += " gained:" + w.Gained[0]
				}
			}
			if r.OtherDeltaPerHour != 0 {
				got += fmt.Sprintf(" other%+g", r.OtherDeltaPerHour)
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhatASideLacksIsNamed(t *testing.T) {
	web := deployment("web", 1, 1)
	expectSaid(t, "the side after the change holds no object", diff(t, catalogue, web, object("v1", "Service", "web", "")).Warnings)
	expectSaid(t, "", diff(t, catalogue, web, web).Warnings)
	expectSaid(t, "extensions/v1beta1", diff(t, catalogue, strings.Replace(web, "apps/v1", "extensions/v1beta1", 1), web).Warnings)
}

func apart(key string) string {
	return ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + key + ", labelSelector: {matchLabels: {app: web}}}]}}"
}

func TestRollouts(t *testing.T) {
	market, nodes := docs(catalogue, pool("")), docs(node("n1", "a"), node("n2", "b"))
	surging := func(replicas int, cpu any, pod string) string {
		return controller("Deployment", "web", fmt.Sprintf("replicas: %d, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", replicas), cpu, pod)
	}
	with := func(text, strategy string) string {
		return strings.Replace(text, "{rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", strategy, 1)
	}
	listening := strings.Replace(surging(2, 1, ""), "image: v1", "image: v1, ports: [{containerPort: 80, hostPort: 80}]", 1)
	db := func(cpu int, more string) string { return controller("StatefulSet", "db", "replicas: 2"+more, cpu, "") }
	blueGreen := object("argoproj.io/v1alpha1", "Rollout", "web", "replicas: 8, strategy: {blueGreen: {activeService: s}}, template: "+plain)
	claim := object("v1", "PersistentVolumeClaim", "data", "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}")
	volume := object("v1", "PersistentVolume", "pv", "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]}]}}")
	mounting := func(zone string) string {
		return surging(1, 1, ", nodeSelector: {topology.kubernetes.io/zone: "+zone+"}, volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]")
	}
	agent := func(cpu int) string { return controller("DaemonSet", "agent", "", cpu, "") }
	for name, c := range map[string]struct{ common, before, after, want string }{
		"room for the surge":           {market, surging(3, 1, ""), "", "3/3 machines=0  "},
		"a machine for it":             {market, surging(4, 1, ""), "", "4/4 machines=1  "},
		"no surge, no machine":         {market, with(surging(4, 1, ""), "{rollingUpdate: {maxSurge: 0}}"), "", "4/4 machines=0  "},
		"all at once":                  {market, with(surging(4, 1, ""), "{type: Recreate}"), "", "4/4 machines=0  "},
		"blue and green":               {market, blueGreen, "", "8/8 machines=2  "},
		"its own old pods":             {market, surging(2, 1, apart("topology.kubernetes.io/zone")), "", "0/2 machines=0 REASON_POD_ANTI_AFFINITY"},
		"and the way out":              {nodes, surging(2, 1, apart("kubernetes.io/hostname")), "", "once an old pod is gone, which maxUnavailable of 0 does not allow"},
		"which works":                  {nodes, with(surging(2, 1, apart("kubernetes.io/hostname")), "{rollingUpdate: {maxUnavailable: 1}}"), "", "2/2 machines=0  "},
		"a host port":                  {nodes, listening, "", "0/2 machines=0 REASON_HOST_PORT"},
		"a limit":                      {docs(catalogue, pool(", limits: {cpu: 4}")), surging(4, 1, ""), "", "0/4 machines=0 REASON_LIMIT_REACHED"},
		"a quota":                      {docs(market, quota("hard: {pods: 2}")), surging(2, 1, ""), "", "0/2 machines=0 REASON_NOT_ADMITTED the next pod is not created: ResourceQuota"},
		"a quota, half way":            {docs(market, quota("hard: {cpu: 5}")), surging(3, 1, ""), surging(3, 2, ""), "1/3 machines=1 REASON_NOT_ADMITTED"},
		"a StatefulSet":                {node("n1", "a"), db(2, ""), "", "2/2 machines=0  "},
		"one that outgrows":            {node("n1", "a"), db(2, ""), db(3, ""), "0/2 machines=0 REASON_INSUFFICIENT_RESOURCES"},
		"up to its partition":          {node("n1", "a"), db(1, ""), db(3, ", updateStrategy: {rollingUpdate: {partition: 1}}"), "1/1 machines=0  "},
		"behind a pending pod":         {node("n1", "a"), db(3, ""), "", "no pod is replaced until default/db-1 runs"},
		"a DaemonSet":                  {docs(node("n1", "a"), deployment("web", 2, 1)), agent(1), agent(2), "1/1 machines=0  "},
		"one on a node too full":       {docs(node("n1", "a"), deployment("web", 3, 1)), agent(1), agent(2), "0/1 machines=0 REASON_INSUFFICIENT_RESOURCES"},
		"one that preempts too little": {docs(node("n1", "a"), deployment("web", 1, 3), controller("Deployment", "low", "", "10m", ", priority: -1")), agent(0), agent(2), "0/1 machines=0 REASON_INSUFFICIENT"},
		"one past a quota":             {docs(nodes, quota("hard: {cpu: 3}")), agent(1), agent(2), "1/2 machines=0 REASON_NOT_ADMITTED"},
		"behind an unready pod": {docs(nodes, strings.Replace(running("StatefulSet/db", "app: db", 1, "n1"), "spec:", `status: {conditions: [{type: Ready, status: "False"}]}, spec:`, 1)),
			db(1, ""), "", "REASON_NOT_READY no pod is replaced until default/db-0 is ready"},
		"only defaults differ":      {market, strings.Replace(strings.Replace(listening, "name: web}", "name: web, uid: u}", 1), "hostPort: 80", "hostPort: 80, protocol: TCP", 1), listening, ""},
		"a bound claim stays bound": {docs(market, nodes, volume, strings.Replace(claim, "spec: {", "spec: {volumeName: pv, ", 1)), docs(claim, mounting("a")), docs(claim, mounting("b")), "0/1 machines=0 REASON_VOLUME"},
		"paused":                    {market, with(surging(4, 1, ""), "{}, paused: true"), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if c.after == "" {
				c.after = newImage(c.before)
			}
			var got []any
			for _, r := range diff(t, c.common, c.before, c.after).Rollouts {
				got = append(got, fmt.Sprintf("%d/%d machines=%d %s %s.", r.Updated, r.Replicas, r.Machines, r.Reason, r.Message))
			}
			expectSaid(t, c.want, got...)
		})
	}
}
