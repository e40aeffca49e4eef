// Package selfsigned makes certificates for tests.
package selfsigned

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"testing"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// New returns a PEM certificate and key for a host name. The certificate is its own authority, and
// suits a server or a client.
func New(t testing.TB, name string) (certificate, key []byte) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	signed, err := cert.NewSelfSignedCACert(cert.Config{CommonName: name}, private)
	if err != nil {
		t.Fatal(err)
	}
	certificate, certErr := cert.EncodeCertificates(signed)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	if err := errors.Join(certErr, keyErr); err != nil {
		t.Fatal(err)
	}
	return certificate, key
}
