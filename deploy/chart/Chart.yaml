apiVersion: v2
name: stowage
description: A stateless gRPC service that makes Kubernetes scheduling decisions
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
