package kinds

// Footprint returns the fields of a pod that decide how many like it one node holds.
var Footprint = lazily(read("metadata.namespace metadata.labels"), in("spec", footprint))

var footprint = all(
	read("overhead hostNetwork resources.requests resources.limits"),
	in("containers initContainers",
		read("name restartPolicy resources.requests resources.limits"),
		in("ports", read("name containerPort hostPort hostIP protocol")),
	),
	in("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", podAffinityTerm),
	in("topologySpreadConstraints",
		read("topologyKey maxSkew minDomains whenUnsatisfiable matchLabelKeys nodeAffinityPolicy nodeTaintsPolicy"),
		in("labelSelector", labelSelector),
	),
)

var podSpec = all(
	footprint,
	read("nodeName nodeSelector runtimeClassName priorityClassName priority preemptionPolicy os.name schedulingGates.name"),
	read("activeDeadlineSeconds"),                    // a quota's scope may ask whether it is set
	read("schedulingGroup.podGroupName workloadRef"), // the second is of Kubernetes 1.35 alone
	in("tolerations", read("key operator value effect tolerationSeconds")),
	in("affinity", affinity),
	in("volumes", sparse, volume),
	in("resourceClaims", read("name resourceClaimName resourceClaimTemplateName")),
	noBearing("resources.claims"), // a pod needs all of its claims, whichever containers use them
	unmodelled("schedulerName"),
	unmodelled("hostUsers"), // with hostNetwork, it needs a node that declares the feature
	noBearing(`ephemeralContainers restartPolicy terminationGracePeriodSeconds readinessGates evictionResponders
		serviceAccount serviceAccountName automountServiceAccountToken imagePullSecrets securityContext
		hostPID hostIPC shareProcessNamespace
		hostname hostnameOverride setHostnameAsFQDN subdomain hostAliases dnsPolicy dnsConfig enableServiceLinks`),
	in("containers initContainers", container),
)

var container = all(
	noBearing("resources.claims"),
	unmodelled("restartPolicyRules volumeMounts.bindMountOptions"), // they need a node that declares the feature
	in("volumeMounts", sparse, unmodelled("name")),
	in("volumeMounts", noBearing("mountPath subPath subPathExpr readOnly recursiveReadOnly mountPropagation")),
	noBearing(`image imagePullPolicy command args workingDir env envFrom volumeDevices securityContext resizePolicy
		livenessProbe readinessProbe startupProbe lifecycle terminationMessagePath terminationMessagePolicy stdin stdinOnce tty`),
)

var volume = all(
	read("name persistentVolumeClaim.claimName persistentVolumeClaim.readOnly"),
	in("ephemeral.volumeClaimTemplate", metadata, noBearing("metadata.ownerReferences"), in("spec", claimRequest)),
	in("csi", read("driver"), noBearing("readOnly fsType volumeAttributes nodePublishSecretRef")),

	// Disks that count as attachments, or can conflict with another pod's.
	unmodelled("awsElasticBlockStore gcePersistentDisk azureDisk vsphereVolume portworxVolume"),
	in("cinder", unmodelled("volumeID"), noBearing("fsType readOnly secretRef")),
	in("rbd", unmodelled("monitors pool image readOnly"), noBearing("fsType user keyring secretRef")),
	in("iscsi", unmodelled("iqn readOnly")),
	in("iscsi", noBearing("targetPortal portals lun iscsiInterface initiatorName fsType chapAuthDiscovery chapAuthSession secretRef")),

	// Cluster Autoscaler evicts no pod that has one of these.
	in("emptyDir", read("medium"), noBearing("sizeLimit mode")),
	in("hostPath", read("type"), noBearing("path")),

	noBearing(`projected secret configMap downwardAPI image gitRepo
		nfs glusterfs cephfs azureFile quobyte fc flocker flexVolume photonPersistentDisk scaleIO storageos`),
)

var (
	affinity = all(
		in("nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms", nodeSelectorTerm),
		in("nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution", read("weight"), in("preference", nodeSelectorTerm)),
		in("podAffinity podAntiAffinity",
			in("requiredDuringSchedulingIgnoredDuringExecution", podAffinityTerm),
			in("preferredDuringSchedulingIgnoredDuringExecution", read("weight"), in("podAffinityTerm", podAffinityTerm)),
		),
	)
	podAffinityTerm  = all(read("topologyKey namespaces matchLabelKeys mismatchLabelKeys"), in("labelSelector namespaceSelector", labelSelector))
	nodeSelectorTerm = in("matchExpressions matchFields", requirement)
	labelSelector    = all(read("matchLabels"), in("matchExpressions", requirement))
	requirement      = read("key operator values")
)

var podStatus = all(
	read("phase nominatedNodeName startTime resize"),
	held,
	unmodelled("nodeAllocatableResourceClaimStatuses"),
	noBearing("resourceClaimStatuses extendedResourceClaimStatus"), // the claims name their pods
	noBearing("observedGeneration message reason qosClass hostIP hostIPs podIP podIPs ephemeralContainerStatuses volumeHealth"),
	in("conditions",
		onlyTypes("Ready PodScheduled PodResizePending PodResizeInProgress DisruptionTarget"),
		read("type status reason"),
		noBearing("message observedGeneration lastTransitionTime lastProbeTime"),
	),
	in("containerStatuses initContainerStatuses",
		read("name"), held,
		noBearing("state lastState ready started restartCount image imageID containerID volumeMounts user allocatedResourcesStatus stopSignal"),
	),
)

// During a resize, what a pod or a container holds is not what it asks for.
var held = all(read("allocatedResources resources.requests"), noBearing("resources.limits resources.claims"))
