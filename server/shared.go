package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/runtime"

	stowagev1 "github.com/stowage-project/stowage/api/stowage/v1"
	"github.com/stowage-project/stowage/internal/cluster"
	"github.com/stowage-project/stowage/internal/kinds"
	"github.com/stowage-project/stowage/internal/request"
)

// The names of the parts that a server can share.
const (
	sharedCatalogue = "catalogue"
	sharedCluster   = "cluster"
)

// sharedParts are the server's own, as far as its operator lets callers name them.
type sharedParts struct {
	catalogue []*stowagev1.Part
	cluster   *request.View
	ready     func() bool
}

func (s *sharedParts) named(field, name string) ([]*stowagev1.Part, error) {
	switch {
	case name != sharedCatalogue && name != sharedCluster:
		return nil, requestFault(field, fmt.Sprintf("is %.40q, must be catalogue or cluster", name))
	case s != nil && name == sharedCatalogue && s.catalogue != nil:
		return s.catalogue, nil
	case s == nil || name == sharedCatalogue || s.cluster == nil:
		return nil, requestFault(field, "is "+name+", which only a server that runs with --share "+name+" has")
	case !s.ready():
		return nil, status.Error(codes.Unavailable, "the server has yet to read the whole cluster")
	}
	return s.cluster.Parts()
}

// setCatalogue makes parts of the state if that is shared. Since a source opens only once, it returns others to read it from.
func (s *sharedParts) setCatalogue(config Config) ([]Source, error) {
	if !slices.Contains(config.Share, sharedCatalogue) {
		return config.State, nil
	}
	sources := slices.Clone(config.State)
	for _, overlay := range []bool{false, true} {
		b := request.Builder{Ages: true}
		var files []*stowagev1.Object
		for i := range sources {
			if sources[i].Overlay != overlay {
				continue
			}
			file, err := loadSource(&sources[i])
			if err = errors.Join(err, request.Add(&b, sources[i].Name, sources[i].Objects)); err != nil {
				return nil, err
			}
			files = append(files, file...)
		}
		content, err := b.Request(nil)
		if err != nil {
			return nil, err
		}
		content.Objects = append(content.Objects, files...)
		part, err := request.NewPart(content)
		if err != nil {
			return nil, err
		}
		s.catalogue = append(s.catalogue, part)
	}
	return sources, nil
}

// loadSource returns a source's text, if it has any, and has the source read it from memory.
func loadSource(s *Source) ([]*stowagev1.Object, error) {
	if s.Open == nil {
		return nil, nil
	}
	file, err := s.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	s.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil }
	return []*stowagev1.Object{{Source: s.Name, Form: &stowagev1.Object_File{File: text}}}, nil
}

// followCluster returns what must be watched for the cluster to be shared.
func (s *sharedParts) followCluster(config Config, log *zap.Logger) (all []cluster.Subscription) {
	if !slices.Contains(config.Share, sharedCluster) {
		return nil
	}
	s.cluster = new(request.View)
	by := func(change func(...runtime.Object) error) func(any) {
		return func(object any) {
			if err := change(object.(runtime.Object)); err != nil {
				log.Error("a watched object is left out of the shared cluster", zap.Error(err))
			}
		}
	}
	for _, kind := range kinds.All() {
		if !kind.Is(kinds.FilesOnly) {
			all = append(all, cluster.Subscription{Kind: kind, Set: by(s.cluster.Set), Delete: by(s.cluster.Delete)})
		}
	}
	return all
}
