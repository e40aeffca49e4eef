// Package wire handles a gRPC request before it is decoded: it learns the size without reading the
// request, and what decoding would take without doing so.
package wire

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	_ "google.golang.org/grpc/encoding/gzip" // gRPC refuses an encoding that is not registered
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
)

// transport is the part of gRPC's own stream that reads a message in steps. gRPC offers no public
// way to learn a message's size before it is in memory.
type transport interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// A Request has been announced, but not read.
type Request struct {
	// Size is its length on the wire.
	Size int64
	// Gzipped says that Read returns what must go through Gunzip.
	Gzipped bool

	transport transport
}

// Await waits for the stream's request to be announced.
func Await(stream grpc.ServerStream) (*Request, error) {
	t, ok := grpc.ServerTransportStreamFromContext(stream.Context()).(transport)
	if !ok {
		return nil, status.Errorf(codes.Internal, "the server was built with gRPC %s, whose streams it cannot read", grpc.Version)
	}
	var header [5]byte
	if err := t.ReadMessageHeader(header[:]); err != nil {
		return nil, readError(err)
	}
	compressed := header[0] != 0
	if compressed && t.RecvCompress() != "gzip" {
		return nil, status.Error(codes.Unimplemented, "the request is compressed, but not with gzip")
	}
	return &Request{Size: int64(binary.BigEndian.Uint32(header[1:])), Gzipped: compressed, transport: t}, nil
}

// Read returns the request's bytes.
func (r *Request) Read() ([]byte, error) {
	// Reading in steps lets gRPC reuse its buffers, where it would hold a second copy of the whole.
	const step = 1 << 20
	data := make([]byte, r.Size)
	for rest := data; len(rest) > 0; {
		buffers, err := r.transport.Read(min(step, len(rest)))
		if err != nil {
			return nil, readError(err)
		}
		rest = rest[buffers.CopyTo(rest):]
		buffers.Free()
	}
	return data, nil
}

func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return status.Error(codes.InvalidArgument, "the stream ended before its request did")
	}
	return err
}

var errBadGzip = status.Error(codes.InvalidArgument, "the request is not valid gzip")

// GunzippedSize counts up to just past limit, and keeps nothing.
func GunzippedSize(data []byte, limit int64) (int64, error) {
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, errBadGzip
	}
	size, err := io.Copy(io.Discard, io.LimitReader(plain, limit+1))
	if err != nil {
		return 0, errBadGzip
	}
	return size, nil
}

// Gunzip decompresses data whose size GunzippedSize has found.
func Gunzip(data []byte, size int64) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, errBadGzip
	}
	out := make([]byte, size)
	if _, err := io.ReadFull(plain, out); err != nil {
		return nil, errBadGzip
	}
	return out, nil
}
