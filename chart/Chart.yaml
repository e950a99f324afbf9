apiVersion: v2
name: holdfast
description: Finds the applications in a Kubernetes cluster and protects them
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
