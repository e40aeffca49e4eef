//go:build e2e

// Package chart_test installs the Helm chart on a real API server, and runs what it describes.
package chart_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/selfsigned"
)

const (
	chart      = "../../deploy/chart"
	namespace  = "stowage"
	serverName = "stowage.test"
	token      = "a-token-that-the-server-knows"
)

func TestValuesThatCannotWorkAreRefused(t *testing.T) {
	for values, want := range map[string]string{
		"replicas=1": "set tls.secretName",
		"allowPlaintext=true,tls.clientCASecretName=ca":                                  "needs tls.secretName",
		"allowPlaintext=true,expander.enabled=true":                                      "speaks only TLS",
		"tls.secretName=tls,expander.enabled=true":                                       "needs catalogue.configMapName",
		"tls.secretName=tls,tokens.secretName=t,metrics.serviceMonitor.enabled=true":     "needs a token",
		"tls.secretName=t,tls.clientCASecretName=ca,metrics.serviceMonitor.enabled=true": "needs a client certificate",
		"allowPlaintext=true,catalogue.configMapName=c,catalogue.volume.nfs.path=/":      "not both",
		"allowPlaintext=true,control.act=true":                                           "needs control.enabled",
		"allowPlaintext=true,control.enabled=true,control.act=true":                      "control.act needs catalogue",
		"allowPlaintext=true,share={catalogue}":                                          "to share the catalogue",
		"allowPlaintext=true,catalogue.builtIn=gce":                                      "builtIn",
		"tls.secretName=tls,token.secretName=misspelt":                                   "'token'",
	} {
		output, err := exec.CommandContext(t.Context(), "helm", "template", chart, "--set", values).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: got %.200q, want an error with %q", values, output, want)
		}
	}
}

func TestInstall(t *testing.T) {
	c, binary := controlplane.Start(t), controlplane.BuildStowage(t)
	kubectl := func(args ...string) string {
		return run(t, controlplane.Program(t, "kubectl"), append(args, "--kubeconfig", c.Kubeconfig, "--namespace", namespace, "--cache-dir", t.TempDir())...)
	}
	kubectl("apply", "-f", "testdata/cluster.yaml")
	kubectl("wait", "--for=condition=Established", "crd", "--all")
	credentials := createSecrets(t, c)

	t.Run("plain text", func(t *testing.T) {
		pod := install(t, c, "plain", "--set", "allowPlaintext=true")
		if roles := kubectl("get", "clusterroles", "-l", "app.kubernetes.io/instance=plain", "-o", "name"); roles != "" || *pod.Spec.AutomountServiceAccountToken {
			t.Errorf("a server that watches nothing has a token, or the roles %q", roles)
		}
		exercise(t, c, binary, pod, func() { check(t, solve(t, pod, clients.Options{})) })
	})

	t.Run("a whole cloud's catalogue", func(t *testing.T) {
		file := compressedCatalogue(t, binary)
		kubectl("create", "configmap", "ec2", "--from-file", file)
		kubectl("create", "secret", "generic", "ec2", "--from-file", file)
		for release, value := range map[string]string{
			"built-in": "builtIn=ec2", "config-map": "configMapName=ec2", "volume": "volume.secret.secretName=ec2",
		} {
			pod := install(t, c, release, "--set", "tls.secretName=server,expander.enabled=true,catalogue."+value)
			exercise(t, c, binary, pod, func() { expectCheapest(t, pod, credentials.CAFile, "z1d.large", "z1d.2xlarge", "z1d.xlarge") })
		}
	})

	t.Run("everything", func(t *testing.T) {
		pod := install(t, c, "all", "-f", "testdata/everything.yaml")
		kubectl("get", "hpa/all-stowage", "pdb/all-stowage", "networkpolicy/all-stowage", "servicemonitor/all-stowage", "service/all-stowage-extender")
		// Readiness waits for the informers, so it also shows that the ClusterRole is enough.
		exercise(t, c, binary, pod, func() {
			check(t, solve(t, pod, clients.Options{TLS: &credentials, Token: token}))
			if err := solve(t, pod, clients.Options{TLS: &credentials}); status.Code(err) != codes.Unauthenticated {
				t.Errorf("without a token: %v", err)
			}
			expectSharedParts(t, pod, clients.Options{TLS: &credentials, Token: token})
			if got := httpStatus(t, pod, http.MethodGet, "/metrics", clients.TLSOptions{CAFile: credentials.CAFile}); got != http.StatusOK {
				t.Errorf("Prometheus, with no credentials: status %d", got)
			}
			if got := httpStatus(t, pod, http.MethodPost, "/scheduler/filter", credentials); got != http.StatusOK {
				t.Errorf("kube-scheduler, with a certificate and no token: status %d", got)
			}
			if got := httpStatus(t, pod, http.MethodPost, "/scheduler/filter", clients.TLSOptions{CAFile: credentials.CAFile}); got != http.StatusUnauthorized {
				t.Errorf("the extender, with no credentials: status %d", got)
			}
		})
	})
}

// install makes a release and returns its pod, as admitted under the restricted Pod Security Standard.
func install(t *testing.T, c *controlplane.Cluster, release string, values ...string) *corev1.Pod {
	t.Helper()
	ports := fmt.Sprintf("ports.grpc=%s,ports.http=%s,shutdown.delaySeconds=0", controlplane.FreePort(t), controlplane.FreePort(t))
	run(t, "helm", append([]string{"install", release, chart, "--kubeconfig", c.Kubeconfig, "--namespace", namespace, "--set", ports}, values...)...)

	deployment, err := c.Client.AppsV1().Deployments(namespace).Get(t.Context(), release+"-stowage", metav1.GetOptions{})
	check(t, err)
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Name = release
	pod, err = c.Client.CoreV1().Pods(namespace).Create(t.Context(), pod, metav1.CreateOptions{})
	check(t, err)

	services, err := c.Client.CoreV1().Services(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/instance=" + release})
	check(t, err)
	if !slices.ContainsFunc(services.Items, func(s corev1.Service) bool { return s.Spec.ClusterIP == corev1.ClusterIPNone }) {
		t.Error("there is no headless Service")
	}
	for _, service := range services.Items {
		if !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			t.Errorf("Service %s does not select the pod", service.Name)
		}
		for _, port := range service.Spec.Ports {
			address(t, pod.Spec.Containers[0], port.TargetPort.StrVal)
		}
	}
	return pod
}

// exercise takes a pod through its life: probes, use and termination.
func exercise(t *testing.T, c *controlplane.Cluster, binary string, pod *corev1.Pod, use func()) {
	t.Helper()
	process, container := c.RunPod(t, binary, namespace, pod.Spec), pod.Spec.Containers[0]
	process.AwaitURL(t, probeURL(t, container, container.LivenessProbe))
	process.AwaitURL(t, probeURL(t, container, container.ReadinessProbe))
	use()
	if code := process.Terminate(); code != 0 {
		t.Errorf("exit status %d after SIGTERM\n%s", code, process.Log())
	}
}

// createSecrets makes what testdata/everything.yaml names, and returns a caller's side of it.
func createSecrets(t *testing.T, c *controlplane.Cluster) clients.TLSOptions {
	t.Helper()
	serverCert, serverKey := selfsigned.New(t, serverName)
	clientCert, clientKey := selfsigned.New(t, "caller")
	for name, data := range map[string]map[string][]byte{
		"server": {"tls.crt": serverCert, "tls.key": serverKey}, "client": {"ca.crt": clientCert}, "tokens": {"tokens": []byte(token)},
	} {
		_, err := c.Client.CoreV1().Secrets(namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{})
		check(t, err)
	}
	_, err := c.Client.CoreV1().ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "catalogue"}, BinaryData: map[string][]byte{"catalogue.yaml": read(t, "../../examples/shop/catalogue.yaml")},
	}, metav1.CreateOptions{})
	check(t, err)

	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	return clients.TLSOptions{CAFile: write(serverCert), CertFile: write(clientCert), KeyFile: write(clientKey), ServerName: serverName}
}

// solve has the server plan for its own pod.
func solve(t *testing.T, pod *corev1.Pod, options clients.Options) error {
	t.Helper()
	client, err := clients.New(address(t, pod.Spec.Containers[0], "grpc"), options)
	check(t, err)
	defer client.Close()
	message, err := pod.Marshal()
	check(t, err)
	plan, err := client.Solve(t.Context(), &stowagev1.SolveRequest{
		Pods:    []*stowagev1.Object{{Form: &stowagev1.Object_Protobuf{Protobuf: message}}},
		Options: &stowagev1.Options{AllowSampleCatalogue: true},
	})
	if err == nil && len(plan.GetMachines()) != 1 {
		t.Errorf("want one machine for the pod, got %v", plan)
	}
	return err
}

// expectSharedParts sends only names, and wants a place for the server's own pod, which no scheduler has bound.
func expectSharedParts(t *testing.T, pod *corev1.Pod, options clients.Options) {
	t.Helper()
	client, err := clients.New(address(t, pod.Spec.Containers[0], "grpc"), options)
	check(t, err)
	defer client.Close()
	plan, err := client.Solve(t.Context(), &stowagev1.SolveRequest{Parts: []*stowagev1.Part{{Name: "catalogue"}, {Name: "cluster"}}})
	check(t, err)
	if !slices.ContainsFunc(plan.GetMachines(), func(m *stowagev1.Machine) bool { return slices.Contains(m.GetPods(), namespace+"/"+pod.Name) }) {
		t.Errorf("no machine is for the pod: %v", plan)
	}
}

func httpStatus(t *testing.T, pod *corev1.Pod, method, path string, with clients.TLSOptions) int {
	t.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: serverName}
	config.RootCAs.AppendCertsFromPEM(read(t, with.CAFile))
	if with.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(with.CertFile, with.KeyFile)
		check(t, err)
		config.Certificates = []tls.Certificate{pair}
	}
	const filterArgs = `{"Pod": {"metadata": {"namespace": "default", "name": "web"}}, "NodeNames": []}`
	request, err := http.NewRequestWithContext(t.Context(), method, "https://"+address(t, pod.Spec.Containers[0], "http")+path, strings.NewReader(filterArgs))
	check(t, err)
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func address(t *testing.T, container corev1.Container, portName string) string {
	t.Helper()
	i := slices.IndexFunc(container.Ports, func(p corev1.ContainerPort) bool { return p.Name == portName })
	if i < 0 {
		t.Fatalf("the container has no port %q", portName)
	}
	return fmt.Sprintf("127.0.0.1:%d", container.Ports[i].ContainerPort)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(output)
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// probeURL is what the kubelet would fetch.
func probeURL(t *testing.T, container corev1.Container, probe *corev1.Probe) string {
	t.Helper()
	return strings.ToLower(string(probe.HTTPGet.Scheme)) + "://" + address(t, container, probe.HTTPGet.Port.StrVal) + probe.HTTPGet.Path
}
