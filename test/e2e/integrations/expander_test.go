//go:build e2e

package integrations

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/stowage-project/stowage/test/internal/controlplane"
)

// The client here knows only the protocol's field numbers, and shares no code with the server.

// An encoding is the numbers of the fields that hold the templates and the pods.
type encoding struct{ templates, pods protowire.Number }

var oldEncoding, newEncoding = encoding{2, 4}, encoding{3, 5}

const groups, cheapestGroup = 10, 6

type rawCodec struct{}

func (rawCodec) Name() string                  { return "proto" }
func (rawCodec) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (rawCodec) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = slices.Clone(data)
	return nil
}

func field(message []byte, number protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
}

func groupID(i int) []byte { return fmt.Appendf(nil, "https://cloud.example/groups/%d", i) }

// scaleUp offers like nodes at ten prices. Each option covers so many pods of 3 kB, of many sizes,
// and no two cover quite the same ones.
func scaleUp(t testing.TB, podsEach int, encodings ...encoding) []byte {
	pods := make([][]byte, podsEach+groups*podsEach/50)
	for i := range pods {
		p := pod(fmt.Sprint("web-", i), fmt.Sprint(500+i*7%1000, "m"), 0)
		p.Spec.Containers[0].Name, p.Spec.Containers[0].Args = "web", []string{strings.Repeat("x", 3000)}
		var err error
		pods[i], err = p.Marshal()
		check(t, err)
	}
	var request []byte
	for i := range groups {
		template := node("a-template", "16")
		template.Labels[corev1.LabelInstanceTypeStable] = "type-" + strconv.Itoa(i)
		encoded, err := template.Marshal()
		check(t, err)
		option := protowire.AppendVarint(protowire.AppendTag(field(nil, 1, groupID(i)), 2, protowire.VarintType), uint64(podsEach/15+1))
		for _, e := range encodings {
			request = field(request, e.templates, field(field(nil, 1, groupID(i)), 2, encoded))
			for _, p := range pods[i*podsEach/50:][:podsEach] {
				option = field(option, e.pods, p)
			}
		}
		request = field(request, 1, option)
	}
	return request
}

// startExpander returns a function that asks a server over TLS, and expects the cheapest group alone.
func startExpander(t testing.TB) func(request []byte) {
	var catalogue []byte
	for i := range groups {
		catalogue = fmt.Appendf(catalogue, `---
apiVersion: stowage.dev/v1
kind: InstanceType
metadata: {name: type-%d}
spec: {capacity: {cpu: 16, memory: 64Gi, pods: 110}, offerings: [{zone: a, price: %d}]}
`, i, 2+(i+groups-cheapestGroup)%groups)
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	address, _ := controlplane.Serve(t, controlplane.BuildStowage(t), "-f", write(t, "catalogue.yaml", catalogue),
		"--tls-cert", write(t, "tls.crt", certificate), "--tls-key", write(t, "tls.key", key))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(credentials.NewClientTLSFromCert(roots, "")))
	check(t, err)
	t.Cleanup(func() { conn.Close() })

	return func(request []byte) {
		t.Helper()
		var reply []byte
		check(t, conn.Invoke(t.Context(), "/grpcplugin.Expander/BestOptions", request, &reply, grpc.ForceCodec(rawCodec{})))
		if want := field(nil, 1, field(nil, 1, groupID(cheapestGroup))); !bytes.Equal(reply, want) {
			t.Errorf("a request of %d bytes got %q, want %q", len(request), reply, want)
		}
	}
}

func TestExpander(t *testing.T) {
	ask := startExpander(t)
	ask(scaleUp(t, 200, oldEncoding))
	ask(scaleUp(t, 200, newEncoding))
	ask(scaleUp(t, 200, oldEncoding, newEncoding))
	ask(scaleUp(t, 5000, newEncoding))
}

// BenchmarkExpander sends 150 MB, to which Cluster Autoscaler waits 5 s for an answer.
func BenchmarkExpander(b *testing.B) {
	ask, request := startExpander(b), scaleUp(b, 5000, newEncoding)
	for b.Loop() {
		ask(request)
	}
	b.ReportMetric(float64(len(request))/1e6, "MB/request")
}
