apiVersion: apps/v1
kind: Deployment
metadata:
  name: catalog
  labels: { app.kubernetes.io/name: catalog }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: catalog }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catalog }
    spec:
      containers:
        - name: catalog
          image: registry.example.com/shop/catalog:1.48.2
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: catalog }
            - secretRef: { name: database-credentials }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: 200m, memory: 256Mi }
            limits: { memory: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: catalog
spec:
  selector: { app.kubernetes.io/name: catalog }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: catalog
data:
  PAGE_SIZE: "48"
  CACHE_SECONDS: "120"
