package kinds

// A cluster's lists are not of one instant, so what a pod refers to comes after the pods, and a controller
// before them: a pod created in between is then counted, and has its node and its volumes.
var table = []*Kind{
	Snapshot,
	row("InstanceType", "instancetypes.stowage.dev", "v1", clusterScoped|FilesOnly, read("spec")),
	row("WorkloadKind", "workloadkinds.stowage.dev", "v1", clusterScoped|FilesOnly, read("spec")),

	row("NodeGroup", "nodegroups.stowage.dev", "v1", clusterScoped|FilesOnly, read("spec")),

	// A group's target size is before the nodes, so that a machine which joins in between is not counted as lost.
	AutoscalerStatus,
	row("MachineDeployment", "machinedeployments.cluster.x-k8s.io", "v1beta2 v1beta1", Namespaced|Optional, machineGroup),
	row("MachineSet", "machinesets.cluster.x-k8s.io", "v1beta2 v1beta1", Namespaced|Optional, machineGroup),
	row("MachinePool", "machinepools.cluster.x-k8s.io", "v1beta2 v1beta1", Namespaced|Optional, machineGroup),
	row("ProvisioningRequest", "provisioningrequests.autoscaling.x-k8s.io", "v1 v1beta1", foreseeing, provisioningRequest),
	row("CapacityBuffer", "capacitybuffers.autoscaling.x-k8s.io", "v1beta1 v1alpha1", foreseeing, read("spec"), noBearing("status")),
	row("PodTemplate", "podtemplates", "v1", foreseeing, in("template", metadata, in("spec", podSpec))),

	row("Deployment", "deployments.apps", "v1", Namespaced, controller, read("spec.replicas spec.strategy spec.paused")),
	row("ReplicaSet", "replicasets.apps", "v1", Namespaced, controller, read("spec.replicas")),
	row("StatefulSet", "statefulsets.apps", "v1", Namespaced, controller, statefulSet),
	row("Job", "jobs.batch", "v1", Namespaced, controller, job),
	row("CronJob", "cronjobs.batch", "v1", foreseeing, read("spec.suspend"), in("spec.jobTemplate", metadata, controller, read("spec.parallelism spec.completions"))),
	row("Rollout", "rollouts.argoproj.io", "v1alpha1", foreseeing, controller, argoRollout),
	row("HorizontalPodAutoscaler", "horizontalpodautoscalers.autoscaling", "v2 v1 v2beta2 v2beta1", foreseeing, podAutoscaler),
	row("ScaledObject", "scaledobjects.keda.sh", "v1alpha1", foreseeing, scaledObject),
	row("ResourceQuota", "resourcequotas", "v1", Namespaced|Optional, read("spec status.used")),
	DaemonSet,
	Pod,
	row("Node", "nodes", "v1", clusterScoped|Watched, node),
	row("Namespace", "namespaces", "v1", clusterScoped),
	row("LimitRange", "limitranges", "v1", Namespaced, read("spec")),
	row("PersistentVolumeClaim", "persistentvolumeclaims", "v1", Namespaced|Watched, claim),
	row("PersistentVolume", "persistentvolumes", "v1", clusterScoped, persistentVolume),
	row("StorageClass", "storageclasses.storage.k8s.io", "v1", clusterScoped, storageClass),
	row("CSINode", "csinodes.storage.k8s.io", "v1", clusterScoped, read("spec")),
	row("CSIDriver", "csidrivers.storage.k8s.io", "v1", clusterScoped|Optional, csiDriver),
	row("CSIStorageCapacity", "csistoragecapacities.storage.k8s.io", "v1", Namespaced|Optional, storageCapacity),
	row("PriorityClass", "priorityclasses.scheduling.k8s.io", "v1", clusterScoped, read("value globalDefault preemptionPolicy")),
	row("RuntimeClass", "runtimeclasses.node.k8s.io", "v1", clusterScoped, read("handler overhead scheduling")),
	row("PodDisruptionBudget", "poddisruptionbudgets.policy", "v1", Namespaced, disruptionBudget),

	row("ResourceClaim", "resourceclaims.resource.k8s.io", "v1", Namespaced|Optional, deviceClaim, claimStatus),
	row("ResourceClaimTemplate", "resourceclaimtemplates.resource.k8s.io", "v1", Namespaced|Optional, in("spec", deviceClaim)),
	row("ResourceSlice", "resourceslices.resource.k8s.io", "v1", clusterScoped|Optional, read("spec")),
	row("DeviceClass", "deviceclasses.resource.k8s.io", "v1", clusterScoped|Optional, in("spec", read("selectors extendedResourceName"), noBearing("config"))),
	row("DeviceTaintRule", "devicetaintrules.resource.k8s.io", "v1", clusterScoped|Optional, read("spec"), noBearing("status")),

	row("NodeClaim", "nodeclaims.karpenter.sh", "v1 v1beta1", clusterScoped, nodeClaim),
	row("NodePool", "nodepools.karpenter.sh", "v1 v1beta1", clusterScoped, nodePool),
	row("Provisioner", "provisioners.karpenter.sh", "v1alpha5", clusterScoped, provisioner),
	row("NodeOverlay", "nodeoverlays.karpenter.sh", "v1alpha1", clusterScoped|Optional, nodeOverlay),
	row("EC2NodeClass", "ec2nodeclasses.karpenter.k8s.aws", "v1 v1beta1", clusterScoped|Optional, nodeClass, ec2NodeClass),
	row("NodeClass", "nodeclasses.eks.amazonaws.com", "v1", clusterScoped|Optional, nodeClass, autoModeNodeClass),
	row("AKSNodeClass", "aksnodeclasses.karpenter.azure.com", "v1beta1 v1alpha2", clusterScoped|Optional, nodeClass, aksNodeClass),
	row("GCENodeClass", "gcenodeclasses.karpenter.k8s.gcp", "v1alpha1", clusterScoped|Optional, nodeClass, gceNodeClass),

	row("PodGroup", "podgroups.scheduling.volcano.sh", "v1beta1", Namespaced, podGroup),
	row("PodGroup", "podgroups.scheduling.x-k8s.io", "v1alpha1", Namespaced, podGroup),
	row("PodGroup", "podgroups.scheduling.sigs.k8s.io", "v1alpha1", Namespaced|Optional, podGroup),
	row("PodGroup", "podgroups.scheduling.k8s.io", "v1beta1 v1alpha3 v1alpha2", Namespaced, podGroup),
	Workload,
	row("TidbCluster", "tidbclusters.pingcap.com", "v1alpha1", Namespaced|Watched, tidbCluster),
}

const foreseeing = Namespaced | Optional | Foresees

// The rows that code names.
var (
	Snapshot  = row("Snapshot", "snapshots.stowage.dev", "v1", clusterScoped|FilesOnly, read("takenAt unread"))
	DaemonSet = row("DaemonSet", "daemonsets.apps", "v1", Namespaced|Watched, controller, read("spec.updateStrategy"))
	Pod       = row("Pod", "pods", "v1", Namespaced|Watched, in("spec", podSpec), in("status", podStatus))
	Workload  = row("Workload", "workloads.scheduling.k8s.io", "v1beta1 v1alpha3 v1alpha2 v1alpha1", Namespaced|Optional, workload)

	AutoscalerStatus = row("ConfigMap", "configmaps", "v1", Namespaced|Optional, read("data")).named("cluster-autoscaler-status")
)

// Cluster Autoscaler's world.
var (
	machineGroup        = in("spec", read("clusterName replicas failureDomains template.spec.failureDomain"))
	provisioningRequest = all(in("spec", read("provisioningClassName podSets"), noBearing("parameters")), conditions)
)

var object = all(read("apiVersion kind"), metadata)

var metadata = in("metadata",
	read("namespace name generateName uid labels ownerReferences creationTimestamp deletionTimestamp annotations"),
	noBearing("selfLink resourceVersion generation deletionGracePeriodSeconds finalizers managedFields"),
	in("annotations", onlyKeys(`
		stowage.dev/ karpenter.sh/ compatibility.karpenter.sh/ autoscaling.keda.sh/paused
		cluster-autoscaler.kubernetes.io/safe-to-evict cluster-autoscaler.kubernetes.io/scale-down-disabled
		autoscaling.x-k8s.io/provisioning-class-name capacity.cluster-autoscaler.kubernetes.io/ cluster.x-k8s.io/cluster- cluster.x-k8s.io/owner-
		resource.kubernetes.io/pod-claim-name kubernetes.io/config.mirror controller.kubernetes.io/pod-deletion-cost deployment.kubernetes.io/revision
		scheduling.k8s.io/group-name scheduling.volcano.sh/ volcano.sh/task-spec kueue.x-k8s.io/pod-group-
		pv.kubernetes.io/bind-completed volume.kubernetes.io/selected-node volume.beta.kubernetes.io/storage-class
		storageclass.kubernetes.io/is-default-class storageclass.beta.kubernetes.io/is-default-class
		storage.alpha.kubernetes.io/migrated-plugins
		pingcap.com/ha-topology-key pd.tidb.pingcap.com/delete-slots tikv.tidb.pingcap.com/delete-slots`)),
)

var conditions = in("status.conditions",
	read("type status"),
	noBearing("reason message observedGeneration lastTransitionTime lastProbeTime lastHeartbeatTime"),
)

var taint = all(read("key value effect"), noBearing("timeAdded"))

var node = all(
	in("spec", read("providerID unschedulable"), in("taints", taint)),
	in("spec", noBearing("podCIDR podCIDRs configSource externalID")),
	noBearing("spec.podPreemptionPolicy"), // it governs preemption for a resize, which no plan makes
	in("status", read("capacity allocatable"), unmodelled("declaredFeatures")),
	in("status", noBearing("addresses daemonEndpoints config images volumesInUse")),
	conditions,
)

var disruptionBudget = all(read("metadata.generation spec status"), noBearing("status.conditions"))

// Controllers and gangs.
var (
	controller  = all(read("spec.selector"), in("spec.template", metadata, in("spec", podSpec)))
	statefulSet = all(
		read("spec.replicas spec.ordinals spec.podManagementPolicy spec.updateStrategy status.currentRevision status.updateRevision"),
		in("spec.volumeClaimTemplates", object, claim),
	)
	job = all(
		in("spec", read("parallelism completions completionMode suspend managedBy podReplacementPolicy"), unmodelled("scheduling")),
		read("status.succeeded"), conditions,
	)
	argoRollout = in("spec",
		read("replicas workloadRef strategy.blueGreen.activeService"),
		in("strategy.canary", read("maxSurge maxUnavailable dynamicStableScale trafficRouting.maxTrafficWeight")),
	)
	podAutoscaler = all(in("spec", read("scaleTargetRef minReplicas maxReplicas"), noBearing("metrics behavior")), noBearing("status"))
	scaledObject  = in("spec",
		read("scaleTargetRef.kind scaleTargetRef.name idleReplicaCount minReplicaCount maxReplicaCount"), noBearing("triggers"),
	)
	podGroup = in("spec",
		read("minMember minTaskMember schedulingPolicy"),
		unmodelled("schedulingConstraints resourceClaims parentCompositePodGroupName networkTopology"),
	)
	workload    = read("spec.podGroups")
	tidbCluster = all(
		in("spec.pd spec.tikv", read("replicas spareVolReplaceReplicas")),
		in("status.pd status.tikv", read("volReplaceInProgress"), in("failureMembers.* failureStores.*", read("podName memberDeleted"))),
		read("status.tidb.members.*.node"),
	)
)

// Devices. A driver's configuration may hold anything.
var (
	deviceClaim = in("spec.devices", read("requests constraints"), noBearing("config"))
	claimStatus = in("status",
		read("reservedFor allocation.nodeSelector allocation.devices.results"), noBearing("devices allocation.devices.config allocation.allocationTimestamp"),
	)
)

// Storage.
var (
	claim        = all(in("spec", claimRequest), read("status.phase"))
	claimRequest = all(
		read("accessModes volumeName storageClassName volumeMode volumeAttributesClassName resources.requests resources.limits"),
		in("selector", labelSelector),
		noBearing("dataSource dataSourceRef"),
	)
	persistentVolume = all(
		in("spec", read("capacity accessModes claimRef storageClassName volumeMode nodeAffinity volumeAttributesClassName")),
		in("spec", read("csi.driver csi.volumeHandle local"), noBearing("mountOptions csi.volumeAttributes")),
		in("spec.csi", noBearing("controllerPublishSecretRef controllerExpandSecretRef")),
		in("spec.csi", noBearing("nodeStageSecretRef nodePublishSecretRef nodeExpandSecretRef")),
		in("spec", read("awsElasticBlockStore gcePersistentDisk azureDisk vsphereVolume portworxVolume cinder.volumeID")),
		read("status.phase"),
	)
	storageClass    = all(read("provisioner volumeBindingMode allowedTopologies"), noBearing("parameters mountOptions"))
	csiDriver       = in("spec", read("storageCapacity"), unmodelled("preventPodSchedulingIfMissing"))
	storageCapacity = read("nodeTopology storageClassName capacity maximumVolumeSize")
)
