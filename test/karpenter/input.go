package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// An input holds objects as Karpenter would get them from an API server.
type input struct {
	instanceTypes []*instanceType
	pools         []*karpv1.NodePool
	claims        []*karpv1.NodeClaim
	nodes         []*corev1.Node
	pods          []*corev1.Pod
	daemonSets    []*appsv1.DaemonSet
	namespaces    []*corev1.Namespace
	storage       []client.Object
}

func readInput(dir string) (*input, error) {
	in := &input{}
	return in, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)) {
			return err
		}
		if err := in.readFile(path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

func (in *input) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for decoder := yaml.NewYAMLOrJSONDecoder(bufio.NewReader(file), 4096); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := in.add(document); err != nil {
			return err
		}
	}
}

func (in *input) add(document json.RawMessage) error {
	if len(document) == 0 {
		return nil
	}
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(document, &head); err != nil {
		return err
	}
	var object metav1.Object
	namespaced := false
	switch head.Kind {
	case "List":
		for _, item := range head.Items {
			if err := in.add(item); err != nil {
				return err
			}
		}
		return nil
	case "InstanceType":
		object = appendNew(&in.instanceTypes)
	case "NodePool":
		object = appendNew(&in.pools)
	case "NodeClaim":
		object = appendNew(&in.claims)
	case "Node":
		object = appendNew(&in.nodes)
	case "Namespace":
		object = appendNew(&in.namespaces)
	case "Pod":
		object, namespaced = appendNew(&in.pods), true
	case "DaemonSet":
		object, namespaced = appendNew(&in.daemonSets), true
	case "PersistentVolumeClaim":
		object, namespaced = in.addStorage(&corev1.PersistentVolumeClaim{}), true
	case "PersistentVolume":
		object = in.addStorage(&corev1.PersistentVolume{})
	case "StorageClass":
		object = in.addStorage(&storagev1.StorageClass{})
	case "CSINode":
		object = in.addStorage(&storagev1.CSINode{})
	case "Deployment", "ReplicaSet", "StatefulSet", "Job":
		return fmt.Errorf("a %s means nothing to Karpenter: test/bench turns controllers into pods first", head.Kind)
	case "Provisioner":
		return errors.New("this Karpenter no longer reads Provisioners: write a NodePool")
	default:
		return nil
	}
	if err := json.Unmarshal(document, object); err != nil {
		return fmt.Errorf("%s: %w", head.Kind, err)
	}
	admit(object, namespaced)
	return nil
}

func (in *input) addStorage(object client.Object) client.Object {
	in.storage = append(in.storage, object)
	return object
}

func appendNew[T any](list *[]*T) *T {
	*list = append(*list, new(T))
	return (*list)[len(*list)-1]
}

// admit fills in what Karpenter counts on the API server and the cloud for.
func admit(object metav1.Object, namespaced bool) {
	if namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	if object.GetUID() == "" {
		object.SetUID(types.UID(key(object)))
	}
	switch o := object.(type) {
	case *karpv1.NodePool:
		if o.Spec.Template.Spec.NodeClassRef == nil {
			o.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "example.com", Kind: "NodeClass", Name: "default"}
		}
	case *corev1.Node:
		if o.Spec.ProviderID == "" {
			o.Spec.ProviderID = o.Name
		}
	case *corev1.Pod:
		for _, containers := range [][]corev1.Container{o.Spec.InitContainers, o.Spec.Containers} {
			for i := range containers {
				requestLimits(&containers[i].Resources)
			}
		}
	}
}

func requestLimits(r *corev1.ResourceRequirements) {
	for name, limit := range r.Limits {
		if r.Requests == nil {
			r.Requests = corev1.ResourceList{}
		}
		if _, ok := r.Requests[name]; !ok {
			r.Requests[name] = limit
		}
	}
}

func key(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }
