applicationScope: Cluster
logLevel: Info
ingressConfig: {}

control-plane: { enabled: true }
exporter: { enabled: true }
web: { enabled: true }
web-backend: { enabled: true }
ingress-controller: { enabled: true }
admission-webhook: { enabled: true }

adminPassword: change-me

# Ways to make a release misbehave.
standIn:
  # The pods do not start until a ConfigMap of this name exists.
  waitsFor: ""
  # How many ConfigMaps of 600 kB to add.
  ballast: 0
  # The API server refuses a negative number.
  replicas: 1
