package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stowage-project/stowage/engine/internal/manifest/finding"
	"github.com/stowage-project/stowage/internal/kinds"
)

type typeMeta struct{ apiVersion, kind string }

func (t typeMeta) groupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(t.apiVersion, t.kind)
}

func (t typeMeta) group() string { return t.groupVersionKind().Group }

// itemType returns the type of the items of a list such as PodList, and whether it is one that we read.
func (t typeMeta) itemType() (typeMeta, bool) {
	name, isList := strings.CutSuffix(t.kind, "List")
	if !isList {
		return typeMeta{}, false
	}
	return typeMeta{t.apiVersion, name}, kindsByName[name] != nil
}

// A kind is one version of a row in the table of kinds.
type kind struct {
	typeMeta
	*kinds.Kind
	wire reflect.Type
}

// A foreign is the wire form of another project's kind.
type foreign interface {
	convert(t typeMeta, f *finding.List) any
}

// wireTypes holds what manifests are read into, by kind, or by kind and version. A kind that has none is skipped, or a Custom.
var wireTypes = map[string]reflect.Type{
	"Pod":                   reflect.TypeFor[corev1.Pod](),
	"Node":                  reflect.TypeFor[corev1.Node](),
	"Namespace":             reflect.TypeFor[corev1.Namespace](),
	"PersistentVolume":      reflect.TypeFor[corev1.PersistentVolume](),
	"PersistentVolumeClaim": reflect.TypeFor[corev1.PersistentVolumeClaim](),
	"LimitRange":            reflect.TypeFor[corev1.LimitRange](),
	"ResourceQuota":         reflect.TypeFor[corev1.ResourceQuota](),
	"DaemonSet":             reflect.TypeFor[appsv1.DaemonSet](),
	"Deployment":            reflect.TypeFor[appsv1.Deployment](),
	"ReplicaSet":            reflect.TypeFor[appsv1.ReplicaSet](),
	"StatefulSet":           reflect.TypeFor[appsv1.StatefulSet](),
	"Job":                   reflect.TypeFor[batchv1.Job](),
	"StorageClass":          reflect.TypeFor[storagev1.StorageClass](),
	"CSINode":               reflect.TypeFor[storagev1.CSINode](),
	"CSIDriver":             reflect.TypeFor[storagev1.CSIDriver](),
	"CSIStorageCapacity":    reflect.TypeFor[storagev1.CSIStorageCapacity](),
	"PriorityClass":         reflect.TypeFor[schedulingv1.PriorityClass](),
	"RuntimeClass":          reflect.TypeFor[nodev1.RuntimeClass](),
	"PodDisruptionBudget":   reflect.TypeFor[policyv1.PodDisruptionBudget](),
	"DeviceClass":           reflect.TypeFor[resourcev1.DeviceClass](),
	"DeviceTaintRule":       reflect.TypeFor[resourcev1.DeviceTaintRule](),
	"ResourceSlice":         reflect.TypeFor[resourcev1.ResourceSlice](),
	"ResourceClaim":         reflect.TypeFor[resourcev1.ResourceClaim](),
	"ResourceClaimTemplate": reflect.TypeFor[resourcev1.ResourceClaimTemplate](),

	"PodTemplate":         reflect.TypeFor[corev1.PodTemplate](),
	"ConfigMap":           reflect.TypeFor[statusManifest](),
	"NodeGroup":           reflect.TypeFor[nodeGroupManifest](),
	"MachineDeployment":   reflect.TypeFor[machineGroupManifest](),
	"MachineSet":          reflect.TypeFor[machineGroupManifest](),
	"MachinePool":         reflect.TypeFor[machineGroupManifest](),
	"ProvisioningRequest": reflect.TypeFor[provisioningRequestManifest](),
	"CapacityBuffer":      reflect.TypeFor[capacityBufferManifest](),

	"InstanceType":     reflect.TypeFor[instanceTypeManifest](),
	"Snapshot":         reflect.TypeFor[snapshotManifest](),
	"NodePool":         reflect.TypeFor[nodePoolManifest](),
	"NodePool v1beta1": reflect.TypeFor[betaNodePoolManifest](),
	"Provisioner":      reflect.TypeFor[provisionerManifest](),
	"NodeClaim":        reflect.TypeFor[nodeClaimManifest](),
	"NodeOverlay":      reflect.TypeFor[nodeOverlayManifest](),
	"EC2NodeClass":     reflect.TypeFor[ec2NodeClassManifest](),
	"NodeClass":        reflect.TypeFor[autoModeNodeClassManifest](),
	"AKSNodeClass":     reflect.TypeFor[aksNodeClassManifest](),
	"GCENodeClass":     reflect.TypeFor[gceNodeClassManifest](),
	"PodGroup":         reflect.TypeFor[podGroupManifest](),
	"Workload":         reflect.TypeFor[workloadManifest](),
	"TidbCluster":      reflect.TypeFor[tidbClusterManifest](),
	"WorkloadKind":     reflect.TypeFor[workloadKindManifest](),
	"ScaledObject":     reflect.TypeFor[scaledObjectManifest](),

	"HorizontalPodAutoscaler": reflect.TypeFor[hpaManifest](),
}

var kindsByName, kindsByPointer = func() (map[string][]*kind, map[reflect.Type]*kind) {
	byName, byPointer := map[string][]*kind{}, map[reflect.Type]*kind{}
	for _, row := range kinds.All() {
		for _, version := range row.Versions {
			if wire := cmp.Or(wireTypes[row.Name+" "+version], wireTypes[row.Name]); wire != nil {
				k := &kind{typeMeta{row.In(version).GroupVersion().String(), row.Name}, row, wire}
				byName[k.Name], byPointer[reflect.PointerTo(wire)] = append(byName[k.Name], k), k
			}
		}
	}
	return byName, byPointer
}()

var kindNames = slices.Sorted(maps.Keys(kindsByName))

func kindOf(t typeMeta) *kind {
	for _, k := range kindsByName[t.kind] {
		if k.typeMeta == t {
			return k
		}
	}
	return nil
}

func (k *kind) namespaced() bool { return k.Is(kinds.Namespaced) }

func (k *kind) newWire() any { return reflect.New(k.wire).Interface() }

// finish turns a filled wire form into an Object's Value.
func (k *kind) finish(wire any, t typeMeta, f *finding.List) any {
	if w, ok := wire.(foreign); ok {
		return w.convert(t, f)
	}
	*wire.(runtime.Object).GetObjectKind().(*metav1.TypeMeta) = metav1.TypeMeta{APIVersion: t.apiVersion, Kind: k.Name}
	return wire
}

// skippedKind returns a note if a kind that we do not read looks like one that we do.
func skippedKind(t typeMeta) *finding.Note {
	warning := func(problem string) *finding.Note {
		return &finding.Note{Code: finding.CodeSkippedKind, Topic: finding.Cut(t.apiVersion+" "+t.kind, 120), Problem: "was skipped: " + problem}
	}
	if known := kindsByName[t.kind]; known != nil {
		if known[0].OnlyName != "" {
			return nil
		}
		var versions []string
		for _, k := range known {
			versions = append(versions, k.apiVersion)
		}
		if t.apiVersion == "" {
			return &finding.Note{Field: "apiVersion", Problem: "is missing, must be " + finding.Either(versions)}
		}
		return warning(fmt.Sprintf("its apiVersion is %s, and a %s is read as %s", finding.Quote(t.apiVersion), t.kind, finding.Either(versions)))
	}
	if likely := finding.Nearest(t.kind, kindNames); likely != "" && (strings.EqualFold(likely, t.kind) || sharesGroup(t, likely)) {
		return warning("did you mean the kind " + likely + "?")
	}
	if likely := finding.Nearest(strings.TrimSuffix(t.kind, "s"), kindNames); likely+"s" == t.kind && sharesGroup(t, likely) {
		return warning("did you mean the kind " + likely + "?")
	}
	if len(validation.IsValidLabelValue(t.kind)) > 0 {
		return warning("its kind holds characters that no kind has")
	}
	if t.group() == "stowage.dev" {
		return warning("the kinds of stowage.dev are InstanceType, NodeGroup, Snapshot and WorkloadKind")
	}
	return nil
}

func sharesGroup(t typeMeta, kindName string) bool {
	return t.apiVersion == "" || t.group() == kindsByName[kindName][0].Group
}

// Describe names an Object's Value: "Deployment shop/web", "Node n1".
func Describe(value any) string {
	switch v := value.(type) {
	case *Provisioner:
		return describeNamed("Provisioner", v.Name)
	case *NodePool:
		if v.Legacy {
			return describeNamed("Provisioner", v.Name)
		}
		return describeNamed("NodePool", v.Name)
	case *NodeClass:
		return describeNamed(v.Kind, v.Name)
	case *NodeOverlay:
		return describeNamed("NodeOverlay", v.Name)
	case *InstanceType:
		return describeNamed("InstanceType", v.Name)
	case *Snapshot:
		return describeNamed("Snapshot", v.Name)
	case *NodeGroup:
		return describeNamed("NodeGroup", v.Name)
	case *AutoscalerStatus:
		return describeNamespaced("ConfigMap", v.Namespace, v.Name)
	case *MachineGroup:
		return describeNamespaced(v.Kind, v.Namespace, v.Name)
	case *ProvisioningRequest:
		return describeNamespaced("ProvisioningRequest", v.Namespace, v.Name)
	case *CapacityBuffer:
		return describeNamespaced("CapacityBuffer", v.Namespace, v.Name)
	case *NodeClaim:
		return describeNamed("NodeClaim", v.Name)
	case *PodGroup:
		return describeNamespaced("PodGroup", v.Namespace, v.Name)
	case *Workload:
		return describeNamespaced("Workload", v.Namespace, v.Name)
	case *TidbCluster:
		return describeNamespaced("TidbCluster", v.Namespace, v.Name)
	case *WorkloadKind:
		return describeNamed("WorkloadKind", v.Name)
	case *Custom:
		return v.described
	case *Operated:
		return describeNamespaced(v.Kind, v.Meta.Namespace, v.Meta.Name)
	case *Autoscaler:
		if v.KEDA {
			return describeNamespaced("ScaledObject", v.Namespace, v.Name)
		}
		return describeNamespaced("HorizontalPodAutoscaler", v.Namespace, v.Name)
	case metav1.Object:
		if k := kindsByPointer[reflect.TypeOf(v)]; k != nil && k.namespaced() {
			return describeNamespaced(k.Name, v.GetNamespace(), v.GetName())
		} else if k != nil {
			return describeNamed(k.Name, v.GetName())
		}
	}
	return fmt.Sprintf("%T", value)
}

// GroupOf returns the API group of a value whose kind's name is also that of another group's kind.
func GroupOf(value any) (group string, known bool) {
	switch v := value.(type) {
	case *Custom:
		return v.group(), true
	case *Operated:
		return v.Group, true
	case *PodGroup:
		return v.APIGroup, true
	case *Workload:
		return KubernetesGroup, true
	case metav1.Object:
		if k := kindsByPointer[reflect.TypeOf(v)]; k != nil {
			return k.Group, true
		}
	}
	return "", false
}

func describeNamed(kindName, name string) string {
	if name == "" {
		return kindName
	}
	return kindName + " " + name
}

func describeNamespaced(kindName, namespace, name string) string {
	if name == "" {
		return kindName
	}
	return kindName + " " + cmp.Or(namespace, metav1.NamespaceDefault) + "/" + name
}
