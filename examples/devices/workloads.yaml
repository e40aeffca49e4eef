apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  selectors:
  - cel: {expression: device.driver == "gpu.example.com"}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu-8gi}
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.capacity["gpu.example.com"].memory.compareTo(quantity("8Gi")) >= 0
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: gpu-20gi}
spec:
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          selectors:
          - cel:
              expression: device.capacity["gpu.example.com"].memory.compareTo(quantity("20Gi")) >= 0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: embed}
spec:
  replicas: 4
  selector:
    matchLabels: {app: embed}
  template:
    metadata:
      labels: {app: embed}
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu-8gi}]
      containers:
      - name: embed
        image: example.com/embed
        resources:
          requests: {cpu: "2", memory: 8Gi}
          claims: [{name: gpu}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: chat}
spec:
  replicas: 2
  selector:
    matchLabels: {app: chat}
  template:
    metadata:
      labels: {app: chat}
    spec:
      resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu-20gi}]
      containers:
      - name: chat
        image: example.com/chat
        resources:
          requests: {cpu: "2", memory: 8Gi}
          claims: [{name: gpu}]
