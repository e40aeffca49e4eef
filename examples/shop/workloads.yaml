# The release to plan for. None of it runs yet.
---
# Evenly over the zones.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 24
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
      containers:
      - name: web
        image: example/web
        resources: {requests: {cpu: 500m, memory: 768Mi}}
---
# Evenly over the zones, and never two on one machine.
apiVersion: apps/v1
kind: Deployment
metadata: {name: checkout, namespace: shop}
spec:
  replicas: 6
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: checkout}}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: checkout}}
      containers:
      - name: checkout
        image: example/checkout
        resources: {requests: {cpu: "1", memory: 2Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart, namespace: shop}
spec:
  replicas: 9
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: cart}}
      containers:
      - name: cart
        image: example/cart
        resources: {requests: {cpu: 250m, memory: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
      - name: search
        image: example/search
        resources: {requests: {cpu: 1500m, memory: 6Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: data}
spec:
  replicas: 3
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchLabels: {app: cache}}
      containers:
      - name: cache
        image: example/cache
        resources: {requests: {cpu: 250m, memory: 5Gi}}
---
# One in each zone, with a disk of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres, namespace: data}
spec:
  replicas: 3
  serviceName: postgres
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: topology.kubernetes.io/zone
            labelSelector: {matchLabels: {app: postgres}}
      containers:
      - name: postgres
        image: example/postgres
        resources: {requests: {cpu: "2", memory: 12Gi}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: disk
      resources: {requests: {storage: 200Gi}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk}
provisioner: ebs.csi.aws.com
volumeBindingMode: WaitForFirstConsumer
---
# On spot machines.
apiVersion: batch/v1
kind: Job
metadata: {name: thumbnails, namespace: batch}
spec:
  parallelism: 20
  completions: 20
  template:
    metadata: {labels: {app: thumbnails}}
    spec:
      restartPolicy: Never
      nodeSelector: {karpenter.sh/nodepool: batch}
      tolerations: [{key: batch, operator: Exists}]
      containers:
      - name: thumbnails
        image: example/thumbnails
        resources: {requests: {cpu: 750m, memory: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: reports, namespace: batch}
spec:
  parallelism: 4
  completions: 4
  template:
    metadata: {labels: {app: reports}}
    spec:
      restartPolicy: Never
      nodeSelector: {karpenter.sh/nodepool: batch}
      tolerations: [{key: batch, operator: Exists}]
      containers:
      - name: reports
        image: example/reports
        resources: {requests: {cpu: "1", memory: 5Gi}}
