apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
  labels: { app.kubernetes.io/name: cart }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: cart }
  template:
    metadata:
      labels: { app.kubernetes.io/name: cart }
    spec:
      containers:
        - name: cart
          image: registry.example.com/shop/cart:3.2.1
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: cart }
            - secretRef: { name: database-credentials }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 128Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: cart
spec:
  selector: { app.kubernetes.io/name: cart }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cart
data:
  MAX_ITEMS: "100"
  ABANDON_AFTER_DAYS: "30"
