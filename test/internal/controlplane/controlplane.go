//go:build e2e

// Package controlplane runs a real etcd, kube-apiserver and kube-scheduler on loopback.
//
// The programs are found in $KUBE_BIN, or else on PATH. There is no kubelet: a bound pod stays
// Pending, and a deleted one lingers unless its grace period is 0. Nothing creates a controller's
// pods unless the controller manager is started. Only the volume controller has a stand-in.
package controlplane

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const loopback = "127.0.0.1"

// A Cluster is a running API server, with an administrator's credentials.
type Cluster struct {
	Kubeconfig string // the path of the file
	Config     *rest.Config
	Client     kubernetes.Interface

	dir, certFile, keyFile string
	admissionMarks         int64
	server                 *Process

	mu sync.Mutex
	inventory
}

// Start starts etcd and kube-apiserver, and stops them when the test ends. It admits by the given plugins, beside those that need no controller.
func Start(t testing.TB, plugins ...string) *Cluster {
	t.Helper()
	return StartWith(t, nil, plugins...)
}

// StartWith gives kube-apiserver further flags.
func StartWith(t testing.TB, flags []string, plugins ...string) *Cluster {
	t.Helper()
	// Most of these wait on a controller. Priority refuses a pod that states its own, so Load does its work.
	disabled := slices.DeleteFunc([]string{
		"ServiceAccount", "TaintNodesByCondition", "StorageObjectInUseProtection", "ResourceQuota", "DefaultTolerationSeconds", "Priority",
	}, func(plugin string) bool { return slices.Contains(plugins, plugin) })
	c := &Cluster{dir: t.TempDir(), inventory: newInventory()}
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	check(t, err)
	c.certFile, c.keyFile = c.write(t, "tls.crt", certificate), c.write(t, "tls.key", key)

	port, token := FreePort(t), rand.Text()
	c.connect(t, "https://"+loopback+":"+port, certificate, token)
	c.server = StartProcess(t, Program(t, "kube-apiserver"), append(slices.Clip(flags),
		"--etcd-servers="+c.startEtcd(t),
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+port,
		"--endpoint-reconciler-type=none", // Endpoints may not hold a loopback address
		"--tls-cert-file="+c.certFile, "--tls-private-key-file="+c.keyFile,
		"--token-auth-file="+c.write(t, "tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.Config.Host,
		"--service-account-key-file="+c.keyFile, "--service-account-signing-key-file="+c.keyFile,
		"--service-cluster-ip-range=10.0.0.0/24",
		"--enable-priority-and-fairness=false", "--max-requests-inflight=0", "--max-mutating-requests-inflight=0",
		"--allow-privileged=true",
		"--disable-admission-plugins="+strings.Join(disabled, ","))...)
	c.server.Await(t, c.ready)
	check(t, c.awaitAdmission(t.Context()))
	c.startVolumeBinder(t)
	return c
}

func (c *Cluster) ready(ctx context.Context) error {
	return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
}

// RestartAPIServer kills kube-apiserver, and returns once another answers in its place.
func (c *Cluster) RestartAPIServer(t testing.TB) {
	t.Helper()
	c.server.Stop()
	c.server = StartProcess(t, c.server.cmd.Path, c.server.cmd.Args[1:]...)
	c.server.Await(t, c.ready)
}

// StartControllers runs kube-controller-manager with the controllers that make, count and clear away pods, and any others.
func (c *Cluster) StartControllers(t testing.TB, others ...string) {
	t.Helper()
	StartProcess(t, Program(t, "kube-controller-manager"), "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers="+strings.Join(append(others, "deployment,replicaset,daemonset,disruption,podgc"), ","), "--kube-api-qps=500", "--kube-api-burst=500")
}

func (c *Cluster) startEtcd(t testing.TB) (url string) {
	t.Helper()
	url, peer := "http://"+loopback+":"+FreePort(t), "http://"+loopback+":"+FreePort(t)
	etcd := StartProcess(t, Program(t, "etcd"),
		"--data-dir="+filepath.Join(c.dir, "etcd"), "--unsafe-no-fsync=true", "--log-outputs=stderr",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	etcd.AwaitURL(t, url+"/health")
	return url
}

func (c *Cluster) connect(t testing.TB, url string, certificate []byte, token string) {
	t.Helper()
	c.Kubeconfig = filepath.Join(c.dir, "kubeconfig")
	check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"e2e": {Server: url, CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"e2e": {Cluster: "e2e", AuthInfo: "admin"}},
		CurrentContext: "e2e",
	}, c.Kubeconfig))

	c.Config = &rest.Config{
		Host: url, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		QPS: -1, WarningHandler: rest.NoWarnings{},
	}
	config := rest.CopyConfig(c.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := kubernetes.NewForConfig(config)
	check(t, err)
	c.Client = client
}

func (c *Cluster) write(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(c.dir, name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
