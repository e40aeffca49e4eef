package workload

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
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stowage-project/stowage/engine"
)

const (
	catalogueFile = "catalogue.json"
	clusterFile   = "cluster.json"
)

var (
	instanceTypeKind = metav1.TypeMeta{APIVersion: "stowage.dev/v1", Kind: "InstanceType"}

	// scheme holds the kinds that come in numbers. The rest stay Unstructured.
	scheme = func() *runtime.Scheme {
		s := runtime.NewScheme()
		utilruntime.Must(errors.Join(corev1.AddToScheme(s), appsv1.AddToScheme(s), batchv1.AddToScheme(s)))
		return s
	}()
)

type instanceTypeManifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Capacity     corev1.ResourceList `json:"capacity"`
		Allocatable  corev1.ResourceList `json:"allocatable,omitempty"`
		VolumeLimits map[string]int32    `json:"volumeLimits,omitempty"`
		Offerings    []offeringManifest  `json:"offerings"`
	} `json:"spec"`
}

type offeringManifest struct {
	Zone         string  `json:"zone"`
	CapacityType string  `json:"capacityType,omitempty"`
	Price        float64 `json:"price"`
	Available    *int32  `json:"available,omitempty"`
}

// Write saves the workload in dir as catalogue.json and cluster.json, each a List.
func (w *Workload) Write(dir string) error {
	catalogue := make([]instanceTypeManifest, len(w.InstanceTypes))
	for i, t := range w.InstanceTypes {
		m := &catalogue[i]
		m.TypeMeta, m.Metadata = instanceTypeKind, metav1.ObjectMeta{Name: t.Name, Labels: t.Labels}
		m.Spec.Capacity, m.Spec.Allocatable, m.Spec.VolumeLimits = t.Capacity, t.Allocatable, t.VolumeLimits
		for _, o := range t.Offerings {
			m.Spec.Offerings = append(m.Spec.Offerings, offeringManifest(o))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(writeList(filepath.Join(dir, catalogueFile), catalogue), writeList(filepath.Join(dir, clusterFile), w.Objects))
}

func writeList(path string, items any) error {
	text, err := json.Marshal(struct {
		metav1.TypeMeta
		Items any `json:"items"`
	}{metav1.TypeMeta{APIVersion: "v1", Kind: "List"}, items})
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

// Read decodes a manifest file, or all YAML and JSON files under a folder.
func Read(root string) (*Workload, error) {
	w := &Workload{}
	return w, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)) {
			return err
		}
		if err := w.readFile(path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

func (w *Workload) readFile(path string) error {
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
		if err := w.add(document); err != nil {
			return err
		}
	}
}

func (w *Workload) add(document json.RawMessage) error {
	if len(document) == 0 || string(document) == "null" {
		return nil
	}
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(document, &head); err != nil {
		return err
	}
	switch {
	case head.Kind == "List":
		for _, item := range head.Items {
			if err := w.add(item); err != nil {
				return err
			}
		}
		return nil
	case head.TypeMeta == instanceTypeKind:
		return w.addInstanceType(document)
	}
	object, err := scheme.New(head.GroupVersionKind())
	if err != nil {
		object = &unstructured.Unstructured{}
	}
	w.Objects = append(w.Objects, object)
	return kjson.Unmarshal(document, object)
}

func (w *Workload) addInstanceType(document json.RawMessage) error {
	var m instanceTypeManifest
	if err := json.Unmarshal(document, &m); err != nil {
		return err
	}
	t := engine.InstanceType{
		Name: m.Metadata.Name, Labels: m.Metadata.Labels,
		Capacity: m.Spec.Capacity, Allocatable: m.Spec.Allocatable, VolumeLimits: m.Spec.VolumeLimits,
	}
	for _, o := range m.Spec.Offerings {
		t.Offerings = append(t.Offerings, engine.Offering(o))
	}
	w.InstanceTypes = append(w.InstanceTypes, t)
	return nil
}
