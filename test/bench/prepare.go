package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stowage-project/stowage/engine"
	"github.com/stowage-project/stowage/test/internal/workload"
)

// prepare returns the one input that both sides get: what name stands for, in terms that Karpenter reads.
func prepare(ctx context.Context, c config, name string) (w *workload.Workload, err error) {
	if _, missing := os.Stat(name); missing == nil || strings.ContainsRune(name, '/') {
		w, err = workload.Read(name)
	} else {
		w, err = workload.Generate(name, c.seed)
	}
	if err != nil {
		return nil, err
	}
	if len(w.InstanceTypes) == 0 {
		return nil, errors.New("has no InstanceType, so there are no prices to compare")
	}
	if !slices.ContainsFunc(w.Objects, isProvisioner) {
		w.Objects = append(w.Objects, workload.NodePool("default", map[string]any{"requirements": []any{}}))
	}
	if c.priceSeed != 0 {
		w.ShiftPrices(c.priceSeed)
	}
	return w, replaceControllers(ctx, w)
}

func isProvisioner(o runtime.Object) bool {
	kind := o.GetObjectKind().GroupVersionKind()
	return kind.Group == "karpenter.sh" && (kind.Kind == "NodePool" || kind.Kind == "Provisioner")
}

// replaceControllers swaps each controller for the pods that it lacks, since Karpenter sees only pods.
func replaceControllers(ctx context.Context, w *workload.Workload) error {
	templates := map[string]*corev1.PodTemplateSpec{}
	var objects []runtime.Object
	for _, o := range w.Objects {
		template := podTemplate(o)
		if template == nil {
			objects = append(objects, o)
			continue
		}
		meta := o.(metav1.Object)
		if meta.GetNamespace() == "" {
			meta.SetNamespace(metav1.NamespaceDefault)
		}
		templates[o.GetObjectKind().GroupVersionKind().Kind+"/"+meta.GetNamespace()+"/"+meta.GetName()] = template
	}
	if len(templates) == 0 {
		return nil
	}
	plan, err := engine.Solve(ctx, w.Input(engine.InputOptions{}), engine.Options{Effort: engine.EffortFast})
	if err != nil {
		return err
	}
	for _, injection := range plan.Injections {
		template := templates[injection.Controller]
		if template == nil {
			return fmt.Errorf("no pod template for %s", injection.Controller)
		}
		for _, name := range injection.Pods {
			pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			pod.Namespace, pod.Name, _ = strings.Cut(name, "/")
			objects = append(objects, pod)
		}
	}
	w.Objects = objects
	return nil
}

func podTemplate(o runtime.Object) *corev1.PodTemplateSpec {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	}
	return nil
}
