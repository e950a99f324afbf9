apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  labels: { app.kubernetes.io/name: payments }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: payments }
  template:
    metadata:
      labels: { app.kubernetes.io/name: payments }
    spec:
      containers:
        - name: payments
          image: registry.example.com/shop/payments:5.0.7
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: payments }
            - secretRef: { name: payment-provider }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: 200m, memory: 256Mi }
            limits: { memory: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: payments
spec:
  selector: { app.kubernetes.io/name: payments }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: payments
data:
  PROVIDER_URL: https://payments.example.net/v2
  TIMEOUT_SECONDS: "8"
---
apiVersion: v1
kind: Secret
metadata:
  name: payment-provider
stringData:
  API_KEY: demo-only
  WEBHOOK_SECRET: demo-only
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: payments
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: payments }
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: In, values: [checkout] }
