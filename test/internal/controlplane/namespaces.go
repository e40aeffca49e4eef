//go:build e2e

package controlplane

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A namespace outlives Clear, and is relabelled when it is next used.
type namespace struct {
	labels   map[string]string
	inUse    bool
	anchored bool
}

func (c *Cluster) putNamespaces(ctx context.Context, items []item) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, it := range items {
		if it.kind.Kind == "Namespace" {
			if err := c.putNamespace(ctx, it.GetName(), it.GetLabels()); err != nil {
				return err
			}
		}
	}
	for _, it := range items {
		name := it.GetNamespace()
		if name == "" {
			continue
		}
		if n := c.namespaces[name]; n == nil || !n.inUse {
			if err := c.putNamespace(ctx, name, nil); err != nil {
				return err
			}
		}
		if n := c.namespaces[name]; it.kind.Kind == "LimitRange" && !n.anchored {
			// Where its cache shows no LimitRange, admission asks etcd and trusts the answer for 30 s,
			// which would outlast Clear. One that limits nothing keeps it to its cache.
			anchor := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "no-limits"}}
			if _, err := c.Client.CoreV1().LimitRanges(name).Create(ctx, anchor, metav1.CreateOptions{}); err != nil {
				return err
			}
			n.anchored = true
		}
	}
	return nil
}

func (c *Cluster) putNamespace(ctx context.Context, name string, labels map[string]string) error {
	n := c.namespaces[name]
	if n == nil || !maps.Equal(n.labels, labels) {
		client := c.Client.CoreV1().Namespaces()
		wanted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
		_, err := client.Update(ctx, wanted, metav1.UpdateOptions{})
		if apierrors.IsNotFound(err) {
			_, err = client.Create(ctx, wanted, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
	}
	if n == nil {
		n = &namespace{}
		c.namespaces[name] = n
	}
	n.labels, n.inUse = labels, true
	return nil
}
