package property_test

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/test/internal/generate"
)

func TestPlansInMotionAreValid(t *testing.T) {
	check(t, generate.Preempting, func(ctx context.Context, w *world) error {
		w, err := newWorld(inMotion(w.Case))
		if err != nil {
			return err
		}
		if err := planIsValid(ctx, w); err != nil {
			return err
		}
		w.Options.Preempt, w.Options.Drain, w.Options.OutageSelectors = false, nil, nil
		_, err = w.consolidate(ctx)
		return err
	})
}

// inMotion deletes some nodes and some running pods, and nominates some pending ones.
func inMotion(c generate.Case) generate.Case {
	c.Objects = slices.Clone(c.Objects)
	var nodes []string
	for i, obj := range c.Objects {
		switch obj := obj.DeepCopyObject().(type) {
		case *corev1.Node:
			if nodes, c.Objects[i] = append(nodes, obj.Name), obj; (i+len(c.Objects))%4 == 0 {
				obj.DeletionTimestamp = new(metav1.Unix(1e9, 0))
			}
		case *corev1.Pod:
			switch c.Objects[i] = obj; {
			case i%3 != 0 || nodes == nil:
			case obj.Spec.NodeName == "":
				obj.Status.NominatedNodeName = nodes[i/3%len(nodes)]
			default:
				obj.DeletionTimestamp = new(metav1.Unix(1e9, 0))
			}
		}
	}
	return c
}
