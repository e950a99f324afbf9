apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  labels: { app.kubernetes.io/name: checkout }
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: checkout }
  template:
    metadata:
      labels: { app.kubernetes.io/name: checkout }
    spec:
      serviceAccountName: checkout
      containers:
        - name: checkout
          image: registry.example.com/shop/checkout:2.31.4
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: checkout }
            - secretRef: { name: database-credentials }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 512Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: checkout
spec:
  selector: { app.kubernetes.io/name: checkout }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: checkout
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: checkout
data:
  CART_URL: http://cart
  PAYMENTS_URL: http://payments
  CURRENCY: EUR
  RESERVATION_MINUTES: "15"
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: checkout
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: checkout }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: checkout
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: checkout }
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: In, values: [storefront] }
