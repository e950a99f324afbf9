apiVersion: v1
kind: Namespace
metadata:
  name: kyverno
---
# What a default installation skips, so that policies meet the same blind spots here.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kyverno
  namespace: kyverno
data:
  excludeGroups: system:nodes
  resourceFilters: >-
    [*/*,kyverno,*] [*/*,kube-system,*] [*/*,kube-public,*] [*/*,kube-node-lease,*]
    [Event,*,*] [Node,*,*] [Node/?*,*,*] [Binding,*,*] [Pod/binding,*,*] [ReplicaSet,*,*] [ReplicaSet/?*,*,*]
  webhooks: >-
    {"namespaceSelector": {"matchExpressions": [
    {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "kyverno"]}]}}
