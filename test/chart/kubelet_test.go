//go:build e2e

package chart_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

// runPod stands in for the kubelet. It starts the binary with the container's own arguments, changed
// in two ways: mounts lie under a temporary folder, and as --in-cluster reads a fixed path, the
// service account's token comes in a kubeconfig.
func runPod(t *testing.T, c *controlplane.Cluster, binary string, pod *corev1.Pod) *controlplane.Process {
	t.Helper()
	container := pod.Spec.Containers[0]
	var changes []string
	for _, mount := range container.VolumeMounts {
		dir := t.TempDir()
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		for name, content := range volumeFiles(t, c, volume) {
			check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
		changes = append(changes, mount.MountPath, dir)
	}
	if *pod.Spec.AutomountServiceAccountToken {
		changes = append(changes, "--in-cluster", "--kubeconfig="+kubeconfigFor(t, c, pod.Spec.ServiceAccountName))
	}
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.NewReplacer(changes...).Replace(arg))
	}
	if slices.Contains(args, "--in-cluster") {
		t.Fatal("the pod watches the cluster, but is given no token")
	}
	return controlplane.StartProcess(t, binary, args...)
}

func volumeFiles(t *testing.T, c *controlplane.Cluster, volume corev1.Volume) map[string][]byte {
	t.Helper()
	if volume.ConfigMap != nil {
		configMap, err := c.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
		check(t, err)
		return configMap.BinaryData
	}
	secret, err := c.Client.CoreV1().Secrets(namespace).Get(t.Context(), volume.Secret.SecretName, metav1.GetOptions{})
	check(t, err)
	if len(volume.Secret.Items) == 0 {
		return secret.Data
	}
	files := map[string][]byte{}
	for _, item := range volume.Secret.Items {
		files[item.Path] = secret.Data[item.Key]
	}
	return files
}

func kubeconfigFor(t *testing.T, c *controlplane.Cluster, account string) string {
	t.Helper()
	token, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	config, err := clientcmd.LoadFromFile(c.Kubeconfig)
	check(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Token = token.Status.Token
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*config, path))
	return path
}

// probeURL is what the kubelet would fetch.
func probeURL(t *testing.T, container corev1.Container, probe *corev1.Probe) string {
	t.Helper()
	return strings.ToLower(string(probe.HTTPGet.Scheme)) + "://" + address(t, container, probe.HTTPGet.Port.StrVal) + probe.HTTPGet.Path
}
