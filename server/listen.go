package server

import (
	"fmt"
	"net"

	"github.com/stowage-project/stowage/server/internal/sniff"
)

const listenOff = "off"

// listen opens the ports. The second listener is nil if the HTTP port is off.
func (s *instance) listen() (forGRPC, forHTTP net.Listener, err error) {
	if forGRPC, err = s.open("--listen", s.config.Listen); err != nil {
		return nil, nil, err
	}
	if s.config.HTTPListen == listenOff {
		return forGRPC, nil, nil
	}
	if forHTTP, err = s.open("--http-listen", s.config.HTTPListen); err != nil {
		forGRPC.Close()
		return nil, nil, err
	}
	s.plainHTTP = s.config.AllowPlaintext || isLoopback(forHTTP.Addr())
	if config := s.gate.TLSConfig(); config != nil {
		forHTTP = sniff.TLSOrPlain(forHTTP, config)
	}
	return forGRPC, forHTTP, nil
}

func (s *instance) open(flag, address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	if s.config.TLSCertFile == "" && !s.config.AllowPlaintext && !isLoopback(resolved) {
		return nil, fmt.Errorf("%s %s can be reached from other machines; give --tls-cert and --tls-key, or --allow-plaintext", flag, address)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

func isLoopback(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
