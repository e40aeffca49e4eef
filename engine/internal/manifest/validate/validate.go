// Package validate finds what the API server would refuse among the fields that scheduling reads.
//
// A fault has only its Field and Problem, and a warning names neither origin nor object. Every quantity
// that passes fits an int64: cpu in thousandths, others whole.
package validate

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stowage-project/stowage/engine/internal/manifest"
)

// Object checks the Value of any manifest.Object, and leaves it as it is.
func Object(value any) ([]manifest.Fault, []manifest.Warning) {
	var c checker
	switch v := value.(type) {
	case *corev1.Pod:
		c.pod(v)
	case *corev1.Node:
		c.node(v)
	case *corev1.Namespace:
		c.dnsLabel("metadata.name", v.Name)
		c.labels("metadata.labels", v.Labels)
	case *corev1.PersistentVolume:
		c.persistentVolume(v)
	case *corev1.PersistentVolumeClaim:
		c.metadata(&v.ObjectMeta)
		c.claimSpec("spec", &v.Spec)
	case *corev1.LimitRange:
		c.limitRange(v)
	case *corev1.ResourceQuota:
		c.quota(v)
	case *appsv1.DaemonSet:
		c.controller(&v.ObjectMeta, nil, v.Spec.Selector, &v.Spec.Template)
	case *appsv1.Deployment:
		c.controller(&v.ObjectMeta, v.Spec.Replicas, v.Spec.Selector, &v.Spec.Template)
	case *appsv1.ReplicaSet:
		c.controller(&v.ObjectMeta, v.Spec.Replicas, v.Spec.Selector, &v.Spec.Template)
	case *appsv1.StatefulSet:
		c.statefulSet(v)
	case *batchv1.Job:
		c.job(v)
	case *storagev1.StorageClass:
		c.storageClass(v)
	case *storagev1.CSINode:
		c.csiNode(v)
	case *storagev1.CSIDriver:
		c.csiDriver(v)
	case *storagev1.CSIStorageCapacity:
		c.storageCapacity(v)
	case *schedulingv1.PriorityClass:
		c.priorityClass(v)
	case *nodev1.RuntimeClass:
		c.runtimeClass(v)
	case *policyv1.PodDisruptionBudget:
		c.disruptionBudget(v)
	case *resourcev1.DeviceClass:
		c.deviceClass(v)
	case *resourcev1.DeviceTaintRule:
		c.subdomain("metadata.name", v.Name)
	case *resourcev1.ResourceSlice:
		c.resourceSlice(v)
	case *resourcev1.ResourceClaim:
		c.metadata(&v.ObjectMeta)
		c.deviceClaim("spec.devices", &v.Spec.Devices)
	case *resourcev1.ResourceClaimTemplate:
		c.metadata(&v.ObjectMeta)
		c.deviceClaim("spec.spec.devices", &v.Spec.Spec.Devices)
	case *manifest.Provisioner:
		c.provisioner(v, &typedPaths)
	case *manifest.NodePool:
		c.nodePool(v)
	case *manifest.NodeClass:
		c.nodeClass(v)
	case *manifest.NodeOverlay:
		c.nodeOverlay(v)
	case *manifest.InstanceType:
		c.instanceType(v)
	case *manifest.NodeGroup:
		c.nodeGroup(v)
	case *manifest.MachineGroup:
		c.machineGroup(v)
	case *manifest.AutoscalerStatus:
		c.name(v.Namespace, v.Name)
	case *manifest.ProvisioningRequest:
		c.name(v.Namespace, v.Name)
	case *manifest.CapacityBuffer:
		c.capacityBuffer(v)
	case *corev1.PodTemplate:
		c.metadata(&v.ObjectMeta)
		c.template("template", &v.Template)
	case *manifest.Snapshot:
		c.snapshot(v)
	case *manifest.NodeClaim:
		c.nodeClaim(v)
	case *manifest.PodGroup:
		c.name(v.Namespace, v.Name)
		c.atLeast("spec.minMember", &v.MinMember, 0)
		c.counts("spec.minTaskMember", v.MinTaskMember)
	case *manifest.Workload:
		c.name(v.Namespace, v.Name)
		c.counts("spec.podGroups", v.MinCounts)
	case *manifest.TidbCluster:
		c.name(v.Namespace, v.Name)
		c.labelKey("metadata.annotations["+manifest.TidbTopologyKeyAnnotation+"]", v.TopologyKey)
	case *manifest.Autoscaler:
		c.name(v.Namespace, v.Name)
		c.required("spec.scaleTargetRef.kind", v.TargetKind)
		c.required("spec.scaleTargetRef.name", v.TargetName)
	case *manifest.WorkloadKind:
		c.required("metadata.name", v.Name)
	case *manifest.Operated:
		c.operated(v)
	case *manifest.Custom: // it is checked once it is known to be an Operated
	default:
		c.fail("", fmt.Sprintf("is a %T, which scheduling does not read", value))
	}
	return c.faults, c.warnings
}

// PodShape checks what replicas have in common: a pod's size and its rules.
func PodShape(pod *corev1.Pod) ([]manifest.Fault, []manifest.Warning) {
	var c checker
	c.podShape(pod)
	return c.faults, c.warnings
}

// A PodChecker checks pod after pod, and allocates nothing for a valid one.
type PodChecker struct{ checker checker }

// Rest checks what PodShape leaves of a pod's spec and status.
func (p *PodChecker) Rest(pod *corev1.Pod) ([]manifest.Fault, []manifest.Warning) {
	c := &p.checker
	c.faults, c.warnings = nil, nil
	c.podRest(pod)
	return c.faults, c.warnings
}

// Labels checks the labels at path.
func Labels(path string, labels map[string]string) []manifest.Fault {
	var c checker
	c.labels(path, labels)
	return c.faults
}

// Annotations checks those of a pod's annotations that scheduling reads.
func Annotations(path string, annotations map[string]string) []manifest.Fault {
	if len(annotations) == 0 {
		return nil
	}
	var c checker
	c.podAnnotations(path, annotations)
	return c.faults
}

// Name checks the name of an object, which must not be empty.
func Name(path, name string) []manifest.Fault {
	if isSubdomain(name) {
		return nil
	}
	var c checker
	c.subdomain(path, name)
	return c.faults
}

// Namespace checks the name of a namespace, which may be empty.
func Namespace(path, name string) []manifest.Fault {
	if name == "" || isDNSLabel(name) {
		return nil
	}
	var c checker
	c.dnsLabel(path, name)
	return c.faults
}

func (c *checker) name(namespace, name string) {
	c.subdomain("metadata.name", name)
	if namespace != "" {
		c.dnsLabel("metadata.namespace", namespace)
	}
}

func (c *checker) metadata(meta *metav1.ObjectMeta) {
	c.name(meta.Namespace, meta.Name)
	c.labels("metadata.labels", meta.Labels)
}

const kueueGroupSizeAnnotation = "kueue.x-k8s.io/pod-group-total-count"

func (c *checker) podAnnotations(name string, annotations map[string]string) {
	before := c.mark()
	_, hasPolicy := annotations[manifest.PolicyAnnotation]
	for key, value := range annotations {
		c.inKey(name, key)
		switch key {
		case manifest.PolicyAnnotation:
			oneOf(c, "", value, "quorum", "store")
		case manifest.PolicyReplicasAnnotation, kueueGroupSizeAnnotation:
			n, err := strconv.ParseInt(value, 10, 32)
			c.rule("", value, err == nil && n > 0, "must be a whole number of at least 1")
		case corev1.PodDeletionCost:
			_, err := strconv.ParseInt(value, 10, 32)
			c.rule("", value, err == nil, "must be a whole number of at most 32 bits")
		case manifest.PolicyTopologyKeyAnnotation:
			c.labelKey("", value)
		case manifest.PolicyGroupAnnotation:
			c.required("", value)
		case manifest.PreviousNodeAnnotation:
			c.rule("", value, value == "" || isSubdomain(value), subdomainRule)
		}
		if !hasPolicy && (key == manifest.PolicyReplicasAnnotation || key == manifest.PolicyTopologyKeyAnnotation ||
			key == manifest.PolicyGroupAnnotation) {
			c.fail("", "has no effect without the annotation "+manifest.PolicyAnnotation)
		}
		c.out()
	}
	if _, hasSize := annotations[manifest.PolicyReplicasAnnotation]; hasPolicy && !hasSize {
		c.inKey(name, manifest.PolicyReplicasAnnotation)
		c.fail("", missing+"; the policy needs the group's full size")
		c.out()
	}
	c.sortSince(before)
}
