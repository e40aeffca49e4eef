package clients

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// credentialOptions reads every file once, so that a wrong path fails here and not as a failed call.
func credentialOptions(opts Options, local bool) ([]grpc.DialOption, error) {
	transport := insecure.NewCredentials()
	if opts.TLS != nil {
		config, err := opts.TLS.load()
		if err != nil {
			return nil, err
		}
		transport = rotatingTLS{credentials.NewTLS(config), *opts.TLS}
	}
	dialOptions := []grpc.DialOption{grpc.WithTransportCredentials(transport)}

	switch {
	case opts.Token == "" && opts.TokenFile == "":
		return dialOptions, nil
	case opts.Token != "" && opts.TokenFile != "":
		return nil, errors.New("give a token or a token file, not both")
	case opts.TLS == nil && !local && !opts.AllowPlaintextToken:
		return nil, errors.New("the token would cross the network in plain text; use TLS")
	}
	token := bearer{opts.Token, opts.TokenFile}
	if _, err := token.read(); err != nil {
		return nil, err
	}
	return append(dialOptions, grpc.WithPerRPCCredentials(token)), nil
}

func (o TLSOptions) load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: o.ServerName}
	if o.CAFile != "" {
		authorities, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("reading the CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the CA file %s holds no PEM certificate", o.CAFile)
		}
	}
	if (o.CertFile == "") != (o.KeyFile == "") {
		return nil, errors.New("a client certificate and its key must be given together")
	}
	if o.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("reading the client certificate %s: %w", o.CertFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// rotatingTLS reads its files again for each handshake.
type rotatingTLS struct {
	credentials.TransportCredentials
	files TLSOptions
}

func (r rotatingTLS) ClientHandshake(ctx context.Context, authority string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	config, err := r.files.load()
	if err != nil {
		return nil, nil, err
	}
	return credentials.NewTLS(config).ClientHandshake(ctx, authority, conn)
}

func (r rotatingTLS) Clone() credentials.TransportCredentials { return r }

// bearer presents a token with each call.
type bearer struct{ token, file string }

// read takes a file's first token, so that the server's own token file will do.
func (b bearer) read() (string, error) {
	if b.file == "" {
		return b.token, nil
	}
	text, err := os.ReadFile(b.file)
	if err != nil {
		return "", fmt.Errorf("reading the token file: %w", err)
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			return words[0], nil
		}
	}
	return "", fmt.Errorf("the token file %s holds no token", b.file)
}

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	token, err := b.read()
	if err != nil {
		return nil, err
	}
	return map[string]string{"authorization": "Bearer " + token}, nil
}

// RequireTransportSecurity is false because credentialOptions has already decided.
func (bearer) RequireTransportSecurity() bool { return false }
