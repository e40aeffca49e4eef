package cluster

import (
	"context"
	"fmt"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/stowage-project/stowage/internal/kinds"
)

// An endpoint is a kind in a version that the cluster serves.
type endpoint struct {
	*kinds.Kind
	version string
	typed   bool // it is read as protobuf into a k8s.io/api value, and not as JSON
}

func newEndpoint(kind *kinds.Kind, version string) *endpoint {
	return &endpoint{kind, version, kinds.Scheme().Recognizes(kind.In(version))}
}

func (e *endpoint) root() string {
	if e.Group == "" {
		return path.Join("/api", e.version)
	}
	return path.Join("/apis", e.Group, e.version)
}

func (e *endpoint) example() runtime.Object {
	if object, err := kinds.Scheme().New(e.In(e.version)); err == nil {
		return object
	}
	return &unstructured.Unstructured{}
}

// trim returns a copy of an object that holds only what scheduling reads, and states its kind.
func (e *endpoint) trim(object runtime.Object) runtime.Object {
	trimmed := e.Fields().Keep(object)
	trimmed.GetObjectKind().SetGroupVersionKind(e.In(e.version))
	return trimmed
}

type finder func(context.Context, *kinds.Kind) (*endpoint, error)

// find returns the best version in which the cluster serves a kind, or nil. It asks discovery, since a
// list of an absent kind is "forbidden" rather than "not found" to a user whose role rightly leaves it out.
func (c *Client) find(ctx context.Context, kind *kinds.Kind) (*endpoint, error) {
	for _, version := range kind.Versions {
		e := newEndpoint(kind, version)
		if e.typed && !kind.Is(kinds.Optional) {
			return e, nil // a server without it is no cluster, and must not pass for an empty one
		}
		if served, err := c.serves(ctx, e); served || err != nil {
			return e, err
		}
	}
	return nil, nil
}

// findAny falls back on a version that the table lacks. Its objects cannot be read, but as in a file they draw a warning.
func (c *Client) findAny(ctx context.Context, kind *kinds.Kind) (*endpoint, error) {
	if e, err := c.find(ctx, kind); e != nil || err != nil {
		return e, err
	}
	var group metav1.APIGroup
	if err := c.discover(ctx, path.Join("/apis", kind.Group), &group); err != nil {
		return nil, fmt.Errorf("looking for %s: %w", kind, err)
	}
	for _, v := range group.Versions {
		if slices.Contains(kind.Versions, v.Version) {
			continue
		}
		e := &endpoint{Kind: kind, version: v.Version}
		if served, err := c.serves(ctx, e); served || err != nil {
			return e, err
		}
	}
	return nil, nil
}

func (c *Client) serves(ctx context.Context, e *endpoint) (bool, error) {
	var served metav1.APIResourceList
	if err := c.discover(ctx, e.root(), &served); err != nil {
		return false, fmt.Errorf("looking for %s: %w", e.Kind, err)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == e.Resource }), nil
}

// discover leaves the answer empty if the server has nothing there.
func (c *Client) discover(ctx context.Context, at string, answer runtime.Object) error {
	err := c.persist(ctx, func() error { return c.builtIn.Get().AbsPath(at).Timeout(requestTimeout).Do(ctx).Into(answer) })
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (c *Client) list(ctx context.Context, e *endpoint, opts metav1.ListOptions) (page runtime.Object, err error) {
	err = c.persist(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		if e.typed {
			page, err = c.get(e, opts).Do(ctx).Get()
		} else {
			page, err = c.custom.Resource(e.WithVersion(e.version)).List(ctx, opts)
		}
		return err
	})
	return page, err
}

func (c *Client) watch(ctx context.Context, e *endpoint, opts metav1.ListOptions) (watch.Interface, error) {
	if !e.typed {
		return c.custom.Resource(e.WithVersion(e.version)).Watch(ctx, opts)
	}
	opts.Watch = true
	return c.get(e, opts).Watch(ctx)
}

func (c *Client) get(e *endpoint, opts metav1.ListOptions) *rest.Request {
	if e.OnlyName != "" { // a role can grant just this
		opts.FieldSelector = "metadata.name=" + e.OnlyName
	}
	return c.builtIn.Get().AbsPath(e.root(), e.Resource).
		SpecificallyVersionedParams(&opts, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
