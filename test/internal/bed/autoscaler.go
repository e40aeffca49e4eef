//go:build e2e

package bed

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/selfsigned"
)

const (
	// GroupLabel is the one that EKS gives a managed group's nodes.
	GroupLabel = "eks.amazonaws.com/nodegroup"
	// bootTaint keeps pods off a node until its kubelet has given it a hostname.
	bootTaint = "startup-taint.cluster-autoscaler.kubernetes.io/booting"
)

// groupTypes are two sizes each of machines with 2, 4 and 8 GiB to a CPU. Each has a group in each zone.
var groupTypes = []string{"compute2a.8", "compute1i.16", "general2a.8", "general1i.4", "memory2a.8", "memory1i.16"}

// StartWithGroups brings up a cluster with 18 empty node groups, and as yet no autoscaler. Its catalogue states the groups.
func StartWithGroups(t testing.TB) *Bed {
	t.Helper()
	b := start(t)
	var templates []any
	var stated []string
	for _, name := range groupTypes {
		it := b.types[name]
		for _, o := range it.Offerings {
			group := strings.ReplaceAll(name, ".", "-") + "-" + o.Zone
			labels := map[string]string{GroupLabel: group, corev1.LabelInstanceTypeStable: name, corev1.LabelTopologyZone: o.Zone}
			for key, value := range it.Labels {
				labels[key] = value
			}
			templates = append(templates, &corev1.Node{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
				ObjectMeta: metav1.ObjectMeta{Name: group, Labels: labels, Annotations: map[string]string{
					"cluster-autoscaler.kwok.nodegroup/name": group, "cluster-autoscaler.kwok.nodegroup/max-count": "200",
				}},
				Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: bootTaint, Effect: corev1.TaintEffectNoSchedule}}},
				Status: corev1.NodeStatus{
					Capacity: it.Capacity, Allocatable: it.Allocatable, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				},
			})
			stated = append(stated, asJSON(t, fields{"apiVersion": "stowage.dev/v1", "kind": "NodeGroup", "metadata": fields{"name": group}, "spec": fields{
				"instanceType": name, "zones": []string{o.Zone}, "labels": fields{GroupLabel: group},
			}}))
		}
	}
	catalogue, err := os.ReadFile(b.Catalogue)
	check(t, err)
	check(t, os.WriteFile(b.Catalogue, []byte(string(catalogue)+"\n"+strings.Join(stated, "\n")), 0o600))
	b.Kubectl(t, "create", "configmap", "kwok-provider-templates", "--from-literal",
		"templates="+asJSON(t, fields{"apiVersion": "v1", "kind": "List", "items": templates}))
	b.Kubectl(t, "create", "configmap", "kwok-provider-config", "--from-literal", "config="+asJSON(t, fields{
		"apiVersion": "v1alpha1", "readNodesFrom": "configmap", "nodegroups": fields{"fromNodeLabelKey": GroupLabel},
		"nodes": fields{"skipTaint": true}, "configmap": fields{"name": "kwok-provider-templates"},
	}))
	return b
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return string(text)
}

// StartAutoscaler runs a Cluster Autoscaler that was built with its kwok provider. It removes no node.
func (b *Bed) StartAutoscaler(t testing.TB, program string, flags ...string) {
	t.Helper()
	address := "127.0.0.1:" + controlplane.FreePort(t)
	process := controlplane.StartProcess(t, "env", slices.Concat([]string{
		"KUBECONFIG=" + b.Kubeconfig, "KWOK_PROVIDER_MODE=local", "POD_NAMESPACE=default", program,
		"--kubeconfig=" + b.Kubeconfig, "--cloud-provider=kwok", "--namespace=default", "--leader-elect=false", "--address=" + address,
		"--scan-interval=2s", "--scale-down-unneeded-time=24h", "--kube-client-qps=200", "--kube-client-burst=400",
	}, flags)...)
	process.AwaitURL(t, "http://"+address+"/health-check")
	t.Cleanup(func() {
		if t.Failed() {
			log := process.Log()
			t.Log(log[max(0, len(log)-8000):])
		}
	})
}

// An Expander is a stowage server that the autoscaler may ask.
type Expander struct {
	*controlplane.Process
	Flags []string // for the autoscaler
	HTTP  string
}

// StartExpander runs a server with the bed's catalogue and DaemonSets.
func (b *Bed) StartExpander(t testing.TB) *Expander {
	t.Helper()
	certificate, key := selfsigned.New(t, "localhost")
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	check(t, os.WriteFile(certFile, certificate, 0o600))
	check(t, os.WriteFile(keyFile, key, 0o600))
	port, http := controlplane.FreePort(t), "127.0.0.1:"+controlplane.FreePort(t)
	process := controlplane.StartProcess(t, controlplane.BuildStowage(t), "serve", "--listen=127.0.0.1:"+port, "--http-listen="+http,
		"-f", b.Catalogue, "--kubeconfig="+b.Kubeconfig, "--tls-cert="+certFile, "--tls-key="+keyFile)
	process.AwaitURL(t, "http://"+http+"/readyz")
	return &Expander{process, []string{"--expander=grpc,least-waste", "--grpc-expander-url=" + net.JoinHostPort("localhost", port), "--grpc-expander-cert=" + certFile}, http}
}

// ControlGroups installs the chart, starts a controller and the guard, and hands over a namespace.
func (b *Bed) ControlGroups(t testing.TB, namespace string) *Replica {
	t.Helper()
	r := b.Install(t, true, "control.nodeGroups=true")
	r.StartGuard(t)
	replica := r.StartReplica(t)
	b.Kubectl(t, "label", "namespace", namespace, "stowage.dev/control=true")
	Await(t, controlplane.Patience, func() error { return b.WouldHold(t, namespace, true) })
	return replica
}
