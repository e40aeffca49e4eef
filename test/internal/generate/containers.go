package generate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// maxContainerMemory, in MiB, is also the LimitRange's default limit, which no request may pass.
const maxContainerMemory = 3072

func container(name string, requests corev1.ResourceList) corev1.Container {
	return corev1.Container{Name: name, Image: "app:1", Resources: corev1.ResourceRequirements{Requests: requests}}
}

// containers draws a pod spec that has resources and ports, and no other rule.
func (g *generator) containers(namespace string) corev1.PodSpec {
	spec := corev1.PodSpec{Containers: []corev1.Container{g.mainContainer()}}
	if g.percent(15) {
		spec.Containers = append(spec.Containers, container("helper", corev1.ResourceList{corev1.ResourceCPU: millicores(100)}))
	}
	if g.sometimes(InitContainers, 40) {
		for i := range g.between(1, 3) {
			c := container(fmt.Sprintf("init-%d", i+1), corev1.ResourceList{corev1.ResourceCPU: millicores(pick(g, 250, 500, 1500))})
			if g.percent(50) {
				c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
			}
			spec.InitContainers = append(spec.InitContainers, c)
		}
	}
	if g.sometimes(HostPorts, 35) {
		g.addHostPort(&spec)
	}
	// A LimitRange could lift the containers' requests above the pod's, which is refused.
	if (g.limitRange == nil || namespace != limitedNamespace) && g.sometimes(PodResources, 30) {
		g.addPodResources(&spec)
	}
	if g.sometimes(Admission, 20) {
		spec.RuntimeClassName = new(runtimeClassName)
	}
	return spec
}

func (g *generator) mainContainer() corev1.Container {
	requests := corev1.ResourceList{}
	if !g.percent(10) {
		requests[corev1.ResourceCPU] = millicores(pick(g, 500, 250, 100, 1000, 1000, 1500, 2000, 3000))
	}
	if g.percent(60) {
		requests[corev1.ResourceMemory] = mebibytes(pick(g, 512, 1024, 2048, maxContainerMemory))
	}
	c := container("app", requests)
	limits := corev1.ResourceList{}
	if g.sometimes(Admission, 25) {
		limits, c.Resources.Requests = requests, corev1.ResourceList{}
	}
	if g.sometimes(ExtendedResources, 40) {
		switch g.between(0, 2) {
		case 0:
			limits[gpu] = count(pick(g, 1, 1, 2))
		case 1:
			c.Resources.Requests[corev1.ResourceEphemeralStorage] = mebibytes(pick(g, 4096, 8192))
		default:
			if len(requests) > 0 { // huge pages need cpu or memory beside them
				limits[hugePages] = mebibytes(pick(g, 128, 256))
			}
		}
	}
	if len(limits) > 0 {
		c.Resources.Limits = limits
	}
	return c
}

func (g *generator) addHostPort(spec *corev1.PodSpec) {
	port := corev1.ContainerPort{ContainerPort: pick[int32](g, 80, 80, 443), Protocol: pick(g, "", corev1.ProtocolTCP, corev1.ProtocolUDP)}
	if spec.HostNetwork = g.percent(20); !spec.HostNetwork {
		port.HostPort = port.ContainerPort
		port.HostIP = pick(g, "", "", "0.0.0.0", "192.0.2.1", "192.0.2.2")
	}
	c := &spec.Containers[0]
	// A sidecar's port counts; that of an init container that ends does not.
	if len(spec.InitContainers) > 0 && g.percent(50) {
		c = &spec.InitContainers[0]
	}
	c.Ports = []corev1.ContainerPort{port}
}

func (g *generator) addPodResources(spec *corev1.PodSpec) {
	main := spec.Containers[0].Resources
	if _, ok := main.Limits[hugePages]; ok {
		return
	}
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	pod.Spec.Containers[0].Resources.Requests = withDefaults(main.Requests, main.Limits)
	least := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests := corev1.ResourceList{corev1.ResourceCPU: millicores(int(least.Cpu().MilliValue()) + pick(g, 250, 500))}
	if g.percent(40) {
		requests[corev1.ResourceMemory] = mebibytes(int(least.Memory().Value()>>20) + 1024)
	}
	spec.Resources = &corev1.ResourceRequirements{Requests: requests}
}
