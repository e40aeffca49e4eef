package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/server"
)

// A kind is one sort of request in the mix, and what it must be answered with unless the server is busy.
type kind struct {
	name    string
	share   int // in percent
	encoded []byte
	problem *problem // nil if it must be refused, with code
	code    codes.Code
	// token stands for it in a call, so that the callers share one encoding and leave the CPU to the server.
	token *stowagev1.SolveRequest
}

type mix []*kind

func newMix(ctx context.Context, s settings) (mix, error) {
	small, err := prepare(ctx, s.small)
	if err != nil {
		return nil, err
	}
	large, err := prepare(ctx, s.large)
	if err != nil {
		return nil, err
	}
	encode := func(request *stowagev1.SolveRequest) []byte {
		encoded, encodeErr := proto.Marshal(request)
		err = cmp.Or(err, encodeErr)
		return encoded
	}
	text := func(text string) []byte {
		return encode(&stowagev1.SolveRequest{Objects: []*stowagev1.Object{{Form: &stowagev1.Object_Text{Text: text}}}})
	}
	smallBytes := encode(small.request)
	// Encodings that are joined merge, so this is the small request with 32 MiB that change nothing.
	padding := text(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "` + strings.Repeat("x", 1<<20) + `"}}`)
	bulky := slices.Concat(smallBytes, bytes.Repeat(padding, 32))

	m := mix{
		{name: "small", share: 50, encoded: smallBytes, problem: small},
		{name: "large", share: 20, encoded: encode(large.request), problem: large},
		{name: "bulky", share: 4, encoded: bulky, problem: small},
		{name: "cut off", share: 5, encoded: smallBytes[:len(smallBytes)-1], code: codes.InvalidArgument},
		{name: "bad YAML", share: 5, encoded: text("kind: [Pod"), code: codes.InvalidArgument},
		{name: "2e9 replicas", share: 5, code: codes.InvalidArgument, encoded: text(`{"apiVersion": "apps/v1", "kind": "Deployment",
			"metadata": {"name": "a"}, "spec": {"replicas": 2000000000, "selector": {"matchLabels": {"a": "a"}},
			"template": {"metadata": {"labels": {"a": "a"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}}}`)},
		{name: "8M empty objects", share: 1, encoded: bytes.Repeat([]byte{0x22, 0}, 8<<20), code: codes.ResourceExhausted},
		{name: "oversized", share: 10, encoded: make([]byte, server.DefaultConfig().MaxRequestBytes+1), code: codes.ResourceExhausted},
	}
	for _, k := range m {
		k.token = new(stowagev1.SolveRequest)
	}
	return m, err
}

func (m mix) draw(r *rand.Rand) *kind {
	n := r.IntN(100)
	for _, k := range m {
		if n -= k.share; n < 0 {
			return k
		}
	}
	return m[0]
}

// Name, Marshal and Unmarshal make the mix a gRPC codec.
func (mix) Name() string { return "proto" }

func (m mix) Marshal(v any) (mem.BufferSlice, error) {
	for _, k := range m {
		if v == any(k.token) {
			return mem.BufferSlice{mem.SliceBuffer(k.encoded)}, nil
		}
	}
	return nil, fmt.Errorf("a %T is not in the mix", v)
}

func (mix) Unmarshal(data mem.BufferSlice, v any) error {
	return proto.Unmarshal(data.Materialize(), v.(proto.Message))
}
