image:
  # The release workflow sets its own registry here. From a checkout, build the Dockerfile and name where you pushed it.
  repository: holdfast
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Where browsers reach Holdfast. Passkeys are bound to its host.
# By default https://<ingress.host>, or without an Ingress http://localhost:3000, for `kubectl port-forward`.
publicUrl: ""

# More than one needs storage.s3.url.
replicas: 1

# The pod runs without serving, so that `holdfast restore` can be run in it.
maintenance: false

storage:
  volume:
    size: 5Gi
    storageClass: ""
    existingClaim: ""
  s3:
    # s3://bucket/prefix. With it there is no volume.
    url: ""
    # A Secret of AWS_* variables: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION, AWS_ENDPOINT.
    existingSecret: ""

rbac:
  # Writing the kinds that applications consist of. Without it a rollback fails in its dry run.
  rollback: true
  # Binds cluster-admin, for installing Trilio and keeping Operator resources: Trilio's chart grants wide rights, and
  # Kubernetes lets nobody grant what they do not hold.
  trilio: false
  # Such as `get` on an operator's kinds, so that a plan also protects the owners of those.
  extraRules: []

serviceAccount:
  annotations: {}

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecretName: ""
  annotations: {}

# Both need the Prometheus Operator's CRDs.
monitoring:
  serviceMonitor: false
  alerts: false
  labels: {}

log:
  # json or text
  format: json

resources:
  requests: { cpu: 25m, memory: 96Mi }
  limits: { memory: 512Mi }

# On OpenShift, set the three IDs to null.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

env: []
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
