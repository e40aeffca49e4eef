// Package auth holds the server's certificate and checks its callers' credentials.
//
// Credentials are checked for each call, not for each connection, so that one which expires or is
// withdrawn stops working at once and so that probes need none.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
)

// An Area is a part of the server with its own rules of access.
type Area string

// The areas.
const (
	Probe    Area = "probe" // open to all
	API      Area = "api"
	Debug    Area = "debug"
	Expander Area = "expander"
	Extender Area = "extender"
	Metrics  Area = "metrics"
)

// Exemptible lists the areas whose usual callers cannot present every credential.
var Exemptible = []Area{Expander, Extender, Metrics}

// Config names the files. Each is optional.
type Config struct {
	CertFile, KeyFile, ClientCAFile, TokenFile string
	TokenExempt, ClientCertExempt              []string
}

// A Gate admits callers.
type Gate struct {
	config      Config
	certificate *watched[tls.Certificate]
	authorities *watched[x509.CertPool]
	tokens      *watched[tokenList]
	files       []*watchedFile
}

type watchedFile struct {
	path    string
	reload  func() (changed bool, err error)
	failing bool
}

// New reads the files.
func New(config Config) (*Gate, error) {
	g := &Gate{config: config}
	var err error
	if config.CertFile != "" {
		g.certificate, err = watch(parseCertificate, config.CertFile, config.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the certificate %s and its key %s: %w", config.CertFile, config.KeyFile, err)
		}
		g.files = append(g.files, &watchedFile{path: config.CertFile, reload: g.certificate.reload})
	}
	if config.ClientCAFile != "" {
		g.authorities, err = watch(parseAuthorities, config.ClientCAFile)
		if err != nil {
			return nil, fmt.Errorf("the client CA file %s: %w", config.ClientCAFile, err)
		}
		g.files = append(g.files, &watchedFile{path: config.ClientCAFile, reload: g.authorities.reload})
	}
	if config.TokenFile != "" {
		g.tokens, err = watch(func(files [][]byte) (*tokenList, error) { return parseTokens(string(files[0])) }, config.TokenFile)
		if err != nil {
			return nil, fmt.Errorf("the token file %s: %w", config.TokenFile, err)
		}
		// Emptying the file later withdraws every token, but starting so is a slip.
		if len(*g.tokens.value.Load()) == 0 {
			return nil, fmt.Errorf("the token file %s holds no token", config.TokenFile)
		}
		g.files = append(g.files, &watchedFile{path: config.TokenFile, reload: g.tokens.reload})
	}
	return g, nil
}

func parseCertificate(files [][]byte) (*tls.Certificate, error) {
	pair, err := tls.X509KeyPair(files[0], files[1])
	return &pair, err
}

func parseAuthorities(files [][]byte) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(files[0]) {
		return nil, errors.New("holds no PEM certificate")
	}
	return pool, nil
}

// TLSConfig returns nil if the server has no certificate.
func (g *Gate) TLSConfig() *tls.Config {
	if g.certificate == nil {
		return nil
	}
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return g.certificate.value.Load(), nil },
	}
	if g.authorities != nil {
		// The handshake proves that the client holds the key; Check judges the certificate.
		config.ClientAuth = tls.RequestClientCert
	}
	return config
}

// Check says why a caller may not enter an area. state is nil without TLS, and authorization is the
// header of that name. The error quotes nothing that the caller sent.
func (g *Gate) Check(area Area, state *tls.ConnectionState, authorization string) error {
	if area == Probe {
		return nil
	}
	if g.authorities != nil && !slices.Contains(g.config.ClientCertExempt, string(area)) {
		if err := g.checkCertificate(state); err != nil {
			return err
		}
	}
	if g.tokens != nil && !slices.Contains(g.config.TokenExempt, string(area)) {
		return g.tokens.value.Load().check(authorization, time.Now())
	}
	return nil
}

// Identity is equal for callers of the API who have passed Check with the same credentials.
func (g *Gate) Identity(state *tls.ConnectionState, authorization string) string {
	var certificate, token [sha256.Size]byte
	if g.authorities != nil && state != nil && len(state.PeerCertificates) > 0 {
		certificate = sha256.Sum256(state.PeerCertificates[0].Raw)
	}
	if g.tokens != nil {
		token = sha256.Sum256([]byte(authorization))
	}
	return string(certificate[:]) + string(token[:])
}

func (g *Gate) checkCertificate(state *tls.ConnectionState) error {
	if state == nil || len(state.PeerCertificates) == 0 {
		return errors.New("a client certificate is required")
	}
	intermediates := x509.NewCertPool()
	for _, certificate := range state.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{
		Roots:         g.authorities.value.Load(),
		Intermediates: intermediates,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](err)
	switch {
	case err == nil:
		return nil
	case isInvalid && invalid.Reason == x509.Expired:
		return errors.New("the client certificate has expired, or is not valid yet")
	case isInvalid && invalid.Reason == x509.IncompatibleUsage:
		return errors.New("the client certificate is not meant for client authentication")
	default:
		return errors.New("the client certificate is not from an authority that the server trusts")
	}
}

// Watch takes up rotated files, until ctx ends.
func (g *Gate) Watch(ctx context.Context, log *zap.Logger) {
	if len(g.files) == 0 {
		return
	}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, file := range g.files {
			changed, err := file.reload()
			switch {
			case err != nil && !file.failing:
				log.Error("cannot reload; keeping the last good contents", zap.String("file", file.path), zap.Error(err))
			case changed:
				log.Info("reloaded", zap.String("file", file.path))
			}
			file.failing = err != nil
		}
	}
}
