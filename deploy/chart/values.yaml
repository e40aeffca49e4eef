image:
  # No image is published: build deploy/Dockerfile and name your copy here.
  repository: stowage
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Ignored while autoscaling is on.
replicas: 2

# The server reads its limits and admits only as much work as they can hold.
resources:
  requests: {cpu: "1", memory: 2Gi}
  limits: {cpu: "2", memory: 2Gi}

ports:
  grpc: 7411
  http: 7412

tls:
  # A Secret with tls.crt and tls.key. A rotated certificate is used without a restart.
  secretName: ""
  # A Secret with ca.crt. Callers must then present a certificate that it signed.
  clientCASecretName: ""

tokens:
  # A Secret whose key "tokens" holds bearer tokens, one a line. Callers must then present one.
  secretName: ""

# Serve without TLS, as under a service mesh. With TLS, the HTTP port then also takes plain HTTP.
allowPlaintext: false

# Which of catalogue and cluster every caller may name as a part of its request. With cluster, the server watches all
# that a plan reads, and answers tell callers of its pods and nodes.
share: []

# kube-scheduler's extender. It watches the cluster, and asks for no token, as kube-scheduler has none.
extender:
  enabled: false
  # How long a new node steers the pods planned for it; 0s turns steering off.
  steeringTTL: 10m
  # A fixed address for the extender's Service, for a kube-scheduler that has no cluster DNS.
  clusterIP: ""

# Cluster Autoscaler's expander. It needs TLS, and asks for no token or client certificate, as
# Cluster Autoscaler has neither.
expander:
  enabled: false
  # Watch the cluster, to allow for DaemonSets.
  watchCluster: false

# The controller that runs a cluster's scaling behind Karpenter.
control:
  # By itself it only watches and reports.
  enabled: false
  # Act on the NodePools and namespaces that have the label stowage.dev/control=true.
  act: false
  # Let it create pods in the release's namespace, by which it has Cluster Autoscaler grow node groups.
  nodeGroups: false
  replicas: 2
  # The guard lets held pods go when no controller leads. With 0, a controller that is killed leaves them held.
  guardReplicas: 1
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 2Gi}
  ports:
    http: 7413
    webhook: 7414
  # How long a pod may wait for its machine before it is left to the autoscaler.
  maxHold: 15m
  # A ConfigMap with the label by which Grafana's sidecar finds dashboards.
  dashboard: false
  # Further flags of "stowage control", such as --max-spend=100.
  extraArgs: []

# The instance types by which the controller plans and the expander prices. They are read once, at start.
catalogue:
  # "ec2" is the built-in table of EC2's types, with the list prices of one day in us-east-1.
  builtIn: ""
  # A ConfigMap of InstanceType manifests. A whole cloud's fit once they are compressed, as catalogue.yaml.gz.
  configMapName: ""
  # Instead of the ConfigMap, any source of a pod's volume, such as {persistentVolumeClaim: {claimName: catalogue}}.
  volume: {}

rbac:
  # Create the roles that the controller and a watching server need. Nothing is created if neither runs.
  create: true

metrics:
  # Serve /metrics without a token or client certificate.
  open: false
  serviceMonitor:
    enabled: false
    labels: {}
    # Laid over the ServiceMonitor's endpoint: interval, authorization, tlsConfig and so on.
    endpoint: {}

tracing:
  # An OTLP collector's URL. Empty sends no traces.
  endpoint: ""

logLevel: info

shutdown:
  # How long a stopping replica goes on serving while callers learn that it is not ready.
  delaySeconds: 5
  # How long running solves then have to finish.
  graceSeconds: 25

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  targetCPUUtilization: 70

disruptionBudget:
  enabled: true
  maxUnavailable: 1

networkPolicy:
  enabled: true
  # Who may reach each port, as NetworkPolicy peers. The default is this namespace; [] is nobody.
  grpcFrom:
    - podSelector: {}
  httpFrom:
    - podSelector: {}
  # The API server's own ports, open while the cluster is watched.
  apiServerPorts: [443, 6443]
  extraEgress: []

# Further flags of "stowage serve", such as --max-queue=128.
extraArgs: []
extraEnv: []
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
