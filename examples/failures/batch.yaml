# Each workload but the first fails, wholly or in part, for a different cause.
---
# Fits.
apiVersion: batch/v1
kind: Job
metadata: {name: ingest, namespace: batch}
spec:
  parallelism: 6
  completions: 6
  template:
    metadata: {labels: {app: ingest}}
    spec:
      restartPolicy: Never
      containers:
      - name: ingest
        image: example/ingest
        resources: {requests: {cpu: "1", memory: 2Gi}}
---
# Larger than any machine.
apiVersion: batch/v1
kind: Job
metadata: {name: render, namespace: batch}
spec:
  parallelism: 1
  completions: 1
  template:
    metadata: {labels: {app: render}}
    spec:
      restartPolicy: Never
      containers:
      - name: render
        image: example/render
        resources: {requests: {cpu: "96", memory: 64Gi}}
---
# More than its pool's limit allows.
apiVersion: batch/v1
kind: Job
metadata: {name: tests, namespace: batch}
spec:
  parallelism: 200
  completions: 200
  template:
    metadata: {labels: {app: tests}}
    spec:
      restartPolicy: Never
      nodeSelector: {karpenter.sh/nodepool: ci}
      tolerations: [{key: ci, operator: Exists}]
      containers:
      - name: tests
        image: example/tests
        resources: {requests: {cpu: "2", memory: 4Gi}}
---
# Only two GPU machines can be had.
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: batch}
spec:
  parallelism: 5
  completions: 5
  template:
    metadata: {labels: {app: train}}
    spec:
      restartPolicy: Never
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
      - name: train
        image: example/train
        resources: {requests: {cpu: "3", memory: 10Gi}, limits: {nvidia.com/gpu: "1"}}
---
# Wants a GPU, but lacks the toleration.
apiVersion: apps/v1
kind: Deployment
metadata: {name: infer, namespace: batch}
spec:
  replicas: 1
  selector: {matchLabels: {app: infer}}
  template:
    metadata: {labels: {app: infer}}
    spec:
      containers:
      - name: infer
        image: example/infer
        resources: {requests: {cpu: "1", memory: 4Gi}, limits: {nvidia.com/gpu: "1"}}
---
# Nothing has this label.
apiVersion: apps/v1
kind: Deployment
metadata: {name: indexer, namespace: batch}
spec:
  replicas: 2
  selector: {matchLabels: {app: indexer}}
  template:
    metadata: {labels: {app: indexer}}
    spec:
      nodeSelector: {disk: nvme}
      containers:
      - name: indexer
        image: example/indexer
        resources: {requests: {cpu: 500m, memory: 1Gi}}
---
# One to a zone, and there are three zones.
apiVersion: apps/v1
kind: Deployment
metadata: {name: broker, namespace: batch}
spec:
  replicas: 4
  selector: {matchLabels: {app: broker}}
  template:
    metadata: {labels: {app: broker}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: topology.kubernetes.io/zone
            labelSelector: {matchLabels: {app: broker}}
      containers:
      - name: broker
        image: example/broker
        resources: {requests: {cpu: 500m, memory: 1Gi}}
---
# Held back on purpose, which is no failure.
apiVersion: batch/v1
kind: Job
metadata: {name: backfill, namespace: batch}
spec:
  parallelism: 3
  completions: 3
  template:
    metadata: {labels: {app: backfill}}
    spec:
      restartPolicy: Never
      schedulingGates: [{name: example.com/approval}]
      containers:
      - name: backfill
        image: example/backfill
        resources: {requests: {cpu: "1", memory: 1Gi}}
