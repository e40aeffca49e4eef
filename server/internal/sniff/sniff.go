// Package sniff serves TLS and plain text on one port, so that turning TLS on breaks no probe.
package sniff

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"
)

const (
	handshakeRecord  = 0x16 // how TLS begins, and no HTTP method does
	firstByteTimeout = 10 * time.Second
)

// TLSOrPlain returns a listener whose connections are *tls.Conn where the client began a handshake.
func TLSOrPlain(inner net.Listener, config *tls.Config) net.Listener {
	open, closeListener := context.WithCancel(context.Background())
	l := &listener{Listener: inner, config: config, results: make(chan result), open: open, close: closeListener}
	go l.acceptAll()
	return l
}

type listener struct {
	net.Listener
	config  *tls.Config
	results chan result
	open    context.Context
	close   context.CancelFunc
}

type result struct {
	conn net.Conn
	err  error
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case r := <-l.results:
		return r.conn, r.err
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.close()
	return l.Listener.Close()
}

func (l *listener) acceptAll() {
	for l.open.Err() == nil {
		conn, err := l.Listener.Accept()
		if err != nil {
			l.deliver(result{err: err})
			continue
		}
		// A silent client must not hold up the next.
		go func() {
			if sorted, err := l.sort(conn); err != nil || !l.deliver(result{conn: sorted}) {
				conn.Close()
			}
		}()
	}
}

func (l *listener) deliver(r result) bool {
	select {
	case l.results <- r:
		return true
	case <-l.open.Done():
		return false
	}
}

func (l *listener) sort(conn net.Conn) (net.Conn, error) {
	first := make([]byte, 1)
	if err := conn.SetReadDeadline(time.Now().Add(firstByteTimeout)); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(conn, first); err != nil {
		return nil, err
	}
	if err := conn.SetReadDeadline(time.Time{}); err != nil {
		return nil, err
	}
	whole := &replayed{Conn: conn, unread: first}
	if first[0] == handshakeRecord {
		return tls.Server(whole, l.config), nil
	}
	return whole, nil
}

// replayed is a connection with the bytes that were read from it put back.
type replayed struct {
	net.Conn
	unread []byte
}

func (c *replayed) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}
