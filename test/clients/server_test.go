//go:build e2e

package clients_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/test/internal/controlplane"
	"github.com/stowage-project/stowage/test/internal/selfsigned"
)

const shop = "../../examples/shop"

// A binary is the path of the stowage command.
type binary string

func (b binary) serve(t *testing.T, flags ...string) (address string, process *controlplane.Process) {
	t.Helper()
	address, probes := "127.0.0.1:"+controlplane.FreePort(t), "127.0.0.1:"+controlplane.FreePort(t)
	process = controlplane.StartProcess(t, string(b), append([]string{"serve", "--listen", address, "--http-listen", probes}, flags...)...)
	process.AwaitURL(t, "http://"+probes+"/readyz")
	return address, process
}

func TestAgainstTheServer(t *testing.T) {
	b := binary(controlplane.BuildStowage(t))
	t.Run("answers", b.testAnswers)
	t.Run("parts", b.testParts)
	t.Run("bad input", b.testBadInput)
	t.Run("examples", b.testExamples)
	t.Run("credentials", b.testCredentials)
	t.Run("lost replica", b.testLostReplica)
}

func (b binary) testAnswers(t *testing.T) {
	address, _ := b.serve(t)
	for name, c := range map[string]struct {
		method, path, subject string
		asModels              bool
	}{
		"solve":       {method: "solve", path: shop},
		"failures":    {method: "solve", path: "../../examples/failures"},
		"models":      {method: "solve", path: "testdata/models.yaml", asModels: true},
		"consolidate": {method: "consolidate", path: "../../examples/oversized"},
		"capacity":    {method: "capacity", path: shop, subject: "shop/search"},
		"explain":     {method: "explain", path: shop, subject: "shop/web"},
		"diff":        {method: "diff", path: shop},
		"advise":      {method: "advise", path: shop},
		"survive":     {method: "survive", path: shop},
	} {
		t.Run(name, func(t *testing.T) {
			j := solveJob(t, c.path, address)
			j.Method, j.Subject, j.AsModels = c.method, c.subject, c.asModels
			if c.method == "diff" {
				j.After = solveJob(t, "testdata/change.yaml").Path
			}
			want := answer(t, callGo, j)
			inEachLanguage(t, func(t *testing.T, call caller) { expectAll(t, call(t, j), want) })
		})
	}
}

// testParts has two replicas that hold nothing at first. Each is sent the content, and then no more.
func (b binary) testParts(t *testing.T) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS(shop)))
	const ballast, calls = 1 << 20, 12
	check(t, os.WriteFile(filepath.Join(folder, "z.yaml"), []byte("# "+strings.Repeat("-", ballast)+"\napiVersion: v1\nkind: Namespace\nmetadata: {name: idle}\n"), 0o600))
	for _, method := range []string{"solve", "capacity"} {
		t.Run(method, func(t *testing.T) {
			inEachLanguage(t, func(t *testing.T, call caller) {
				var sent counter
				one, _ := b.serve(t)
				other, _ := b.serve(t)
				j := solveJob(t, folder, one)
				if j.Method = method; method == "capacity" {
					j.Subject = "shop/search"
				}
				want := answer(t, callGo, j)
				j.Addresses, j.AsParts, j.Calls = []string{startRelay(t, one, &sent, func() bool { return true }), startRelay(t, other, &sent, func() bool { return true })}, true, calls
				expectAll(t, call(t, j), want)
				if times := sent.Load() / ballast; times < 2 || times > calls/2 {
					t.Errorf("%d calls sent the content %d times", calls, times)
				}
			})
		})
	}
}

type counter struct{ atomic.Int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

func (b binary) testBadInput(t *testing.T) {
	address, _ := b.serve(t)
	inEachLanguage(t, func(t *testing.T, call caller) {
		o := call(t, solveJob(t, "testdata/bad.yaml", address))[0]
		if o.code != codes.InvalidArgument || !strings.Contains(o.message, "bad.yaml") || !strings.Contains(o.message, "spec.replicas") {
			t.Errorf("got %v %q, want InvalidArgument with the file and the field", o.code, o.message)
		}
	})
}

func (b binary) testExamples(t *testing.T) {
	address, _ := b.serve(t)
	j := solveJob(t, shop, address)
	machines := answer(t, callGo, j).(*stowagev1.Plan).GetMachines()
	python := string(runInstalled(t, "venv/bin/python", "example.py", address, j.Path))
	typescript := string(runInstalled(t, "node", "example.js", address, j.Path))
	if python != typescript || len(machines) == 0 || strings.Count(python, "launch ") != len(machines) {
		t.Errorf("want the same %d machines from Python:\n%sand TypeScript:\n%s", len(machines), python, typescript)
	}
}

func (b binary) testCredentials(t *testing.T) {
	write := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		check(t, os.WriteFile(path, content, 0o600))
		return path
	}
	pair := func(name string) (certFile, keyFile string) {
		certificate, key := selfsigned.New(t, name)
		return write(certificate), write(key)
	}
	const token = "a-token-that-the-server-knows"
	serverCert, serverKey := pair(serverName)
	clientCert, clientKey := pair("caller")
	address, _ := b.serve(t, "--tls-cert", serverCert, "--tls-key", serverKey, "--tls-client-ca", clientCert, "--token-file", write([]byte(token)))

	for name, c := range map[string]struct {
		change func(*job)
		want   codes.Code
	}{
		"all":              {func(*job) {}, codes.OK},
		"wrong token":      {func(j *job) { j.Token = "another" }, codes.Unauthenticated},
		"no certificate":   {func(j *job) { j.Cert, j.Key = "", "" }, codes.Unauthenticated},
		"untrusted server": {func(j *job) { j.CA, j.TimeoutMs = clientCert, 2000 }, codes.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := solveJob(t, shop, address)
			j.Token, j.CA, j.Cert, j.Key = token, serverCert, clientCert, clientKey
			c.change(&j)
			inEachLanguage(t, func(t *testing.T, call caller) {
				if o := call(t, j)[0]; o.code != c.want {
					t.Errorf("got %v %q, want %v", o.code, o.message, c.want)
				}
			})
		})
	}
}

// testLostReplica stops one of two replicas when a client has had the first fragment of its plan, and not the last.
func (b binary) testLostReplica(t *testing.T) {
	survivor, _ := b.serve(t)
	want := answer(t, callGo, solveJob(t, "testdata/large.yaml", survivor))
	for _, how := range []string{"killed", "terminated"} {
		t.Run(how, func(t *testing.T) {
			inEachLanguage(t, func(t *testing.T, call caller) {
				address, process := b.serve(t)
				stopped := make(chan struct{})
				relay := startRelay(t, address, io.Discard, func() (carryOn bool) {
					defer close(stopped)
					if how == "killed" {
						process.Stop()
						return false // what the kernel has buffered must not complete the reply
					}
					go process.Terminate()
					return true
				})
				j := solveJob(t, "testdata/large.yaml", relay, survivor)
				j.Calls = 4
				expectAll(t, call(t, j), want)
				select {
				case <-stopped:
				default:
					t.Error("the replica never began a reply, so calls are not balanced")
				}
			})
		})
	}
}

// startRelay forwards connections to a server, with a copy of what is sent. It calls midStream once, when more than
// one whole fragment has come back.
func startRelay(t *testing.T, server string, sent io.Writer, midStream func() (carryOn bool)) (address string) {
	t.Helper()
	const moreThanAFragment = 1<<20 + 1<<16
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	midStream = sync.OnceValue(midStream)
	forward := func(client net.Conn) {
		defer client.Close()
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			return
		}
		defer upstream.Close()
		go func() { _, _ = io.Copy(io.MultiWriter(sent, upstream), client) }()
		if _, err := io.CopyN(client, upstream, moreThanAFragment); err == nil && midStream() {
			_, _ = io.Copy(client, upstream)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	return listener.Addr().String()
}
