package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"slices"
	"strings"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/clients"
	"github.com/stowage-project/stowage/server"
)

const (
	// compressAbove is the size from which a file travels compressed. Dumps shrink more than
	// tenfold, which keeps a large cluster within a server's limit on requests.
	compressAbove = 1 << 20
	// maxPackedFile ends the reading of a stream that has no end.
	maxPackedFile = 8 << 30
)

var gzipMagic = []byte{0x1f, 0x8b}

// packRequest puts into a request what a call in this process would read from the sources.
func packRequest(sources []server.Source, options *stowagev1.Options) (*stowagev1.SolveRequest, error) {
	request := &stowagev1.SolveRequest{Options: options}
	for _, source := range sources {
		part, err := clients.NewRequest(clients.Cluster{Objects: source.Objects}, options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Name, err)
		}
		if source.Open != nil {
			file, err := packFile(source)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", source.Name, err)
			}
			part.Objects = append(part.Objects, &stowagev1.Object{Form: &stowagev1.Object_File{File: file}})
		}
		for _, object := range slices.Concat(part.Nodes, part.Pods, part.DaemonSets, part.Objects) {
			object.Source, object.Overlay = strings.ToValidUTF8(source.Name, "?"), source.Overlay
		}
		request.Nodes = append(request.Nodes, part.Nodes...)
		request.Pods = append(request.Pods, part.Pods...)
		request.DaemonSets = append(request.DaemonSets, part.DaemonSets...)
		request.Objects = append(request.Objects, part.Objects...)
	}
	return request, nil
}

func packFile(source server.Source) ([]byte, error) {
	file, err := source.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, compressAbove))
	if err != nil || len(head) < compressAbove {
		return head, err
	}

	var packed bytes.Buffer
	var out io.Writer = &packed
	finish := func() error { return nil }
	if !bytes.HasPrefix(head, gzipMagic) {
		compressor, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		if err != nil {
			return nil, err
		}
		out, finish = compressor, compressor.Close
	}
	size, err := io.Copy(out, io.LimitReader(io.MultiReader(bytes.NewReader(head), file), maxPackedFile+1))
	if err != nil {
		return nil, err
	}
	if size > maxPackedFile {
		return nil, fmt.Errorf("is larger than %d GiB, the most that is sent to a server", maxPackedFile>>30)
	}
	err = finish()
	return packed.Bytes(), err
}
