# One policy of each kind. Each refuses a ConfigMap that is named after it.
apiVersion: kyverno.io/v1
kind: Policy
metadata:
  name: sample-policy
spec:
  background: false
  rules:
    - name: refuse
      match:
        any:
          - resources: { kinds: [ConfigMap], operations: [CREATE] }
      validate:
        failureAction: Enforce
        cel:
          expressions:
            - expression: object.metadata.name != 'sample-policy'
              message: refused by the sample Policy
---
apiVersion: policies.kyverno.io/v1
kind: NamespacedValidatingPolicy
metadata:
  name: sample-validating-policy
spec:
  validationActions: [Deny]
  evaluation:
    background: { enabled: false }
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE] }
  validations:
    - expression: object.metadata.name != 'sample-validating-policy'
      message: refused by the sample NamespacedValidatingPolicy
