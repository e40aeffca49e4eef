package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stowage-project/stowage/server"
)

// serveUntil starts a server on a free port, which stops when ctx ends or the test does.
func serveUntil(ctx context.Context, t *testing.T, config server.Config) (address string, stopped <-chan struct{}) {
	t.Helper()
	listening, done := make(chan string, 1), make(chan struct{})
	config.Listen, config.HTTPListen = "127.0.0.1:0", "off"
	config.OnListen = func(grpc, _ net.Addr) { listening <- grpc.String() }
	go func() {
		defer close(done)
		if err := server.Run(ctx, config); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() { <-done })
	select {
	case address = <-listening:
	case <-done:
		t.FailNow()
	}
	return address, done
}

func TestServerAnswersAsTheProcessDoes(t *testing.T) {
	address, _ := serveUntil(t.Context(), t, server.Config{})
	large := oneType + podText("web", "1", "") + strings.Repeat("# a comment, to make the file one that travels compressed\n", 20_000)
	for name, c := range map[string]struct {
		stdin  string
		args   []string
		status int
	}{
		"solve":       {"", []string{"solve", "-f", shopExample, "-o", "json"}, exitOK},
		"failures":    {"", []string{"solve", "-f", failuresExample, "-o", "wide"}, exitIncomplete},
		"consolidate": {"", []string{"consolidate", "-f", oversizedExample, "-o", "json"}, exitOK},
		"capacity":    {"", []string{"capacity", "batch/train", "-f", failuresExample}, exitOK},
		"explain":     {"", []string{"explain", "batch/render", "-f", failuresExample}, exitIncomplete},
		"sample":      {podText("web", "1", ""), []string{"solve", "-f", "-"}, exitOK},
		"large":       {large, []string{"solve", "-f", "-"}, exitOK},
		"gzip":        {gzipped(t, large), []string{"solve", "-f", "-"}, exitOK},
		"bad input":   {podText("a", "-1", "") + podText("b", "lots", ""), []string{"solve", "-f", "-"}, exitNoAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			local := invoke(t, c.stdin, c.args...).exits(c.status)
			remote := invoke(t, c.stdin, append(c.args, "--server", address)...).exits(c.status)
			if local.stdout != remote.stdout || local.stderr != remote.stderr {
				t.Errorf("in the process:\n%s%s\nfrom the server:\n%s%s", local.stdout, local.stderr, remote.stdout, remote.stderr)
			}
		})
	}
}

func TestStoppedServer(t *testing.T) {
	t.Parallel()
	ctx, stop := context.WithCancel(t.Context())
	address, stopped := serveUntil(ctx, t, server.Config{})
	stop()
	<-stopped
	invoke(t, oneType, "solve", "-f", "-", "--server", address).exits(exitNoAnswer).complains("no answer from " + address)
}

// selfSigned returns a certificate that is its own authority, and serves for both ends.
func selfSigned(t *testing.T, name string) (certificate, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestCredentialFlags(t *testing.T) {
	token := rand.Text()
	certificate, key := selfSigned(t, "stowage.test")
	dir := folderOf(t, map[string]string{"crt": certificate, "key": key, "token": token + "\n"})
	crtFile, keyFile, tokenFile := filepath.Join(dir, "crt"), filepath.Join(dir, "key"), filepath.Join(dir, "token")
	address, _ := serveUntil(t.Context(), t, server.Config{TLSCertFile: crtFile, TLSKeyFile: keyFile, TLSClientCAFile: crtFile, TokenFile: tokenFile})
	solve := func(flags ...[]string) outcome {
		base := []string{"solve", "-f", "-", "--server", address, "--tls-ca", crtFile, "--tls-server-name", "stowage.test"}
		return invoke(t, oneType, append(base, slices.Concat(flags...)...)...)
	}
	withCertificate, withToken := []string{"--tls-cert", crtFile, "--tls-key", keyFile}, []string{"--token-file", tokenFile}

	t.Setenv(tokenVariable, "")
	solve(withCertificate, withToken).exits(exitOK)
	solve(withCertificate).exits(exitNoAnswer).complains("--token-file")
	solve(withToken).exits(exitNoAnswer).complains("certificate")
	t.Setenv(tokenVariable, token)
	solve(withCertificate).exits(exitOK)
}
