apiVersion: apps/v1
kind: Deployment
metadata:
  name: recommendations
  labels: { app.kubernetes.io/name: recommendations }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: recommendations }
  template:
    metadata:
      labels: { app.kubernetes.io/name: recommendations }
    spec:
      containers:
        - name: recommendations
          image: registry.example.com/shop/recommendations:0.14.3
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: recommendations }
            - secretRef: { name: model-store }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: recommendations
spec:
  selector: { app.kubernetes.io/name: recommendations }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: recommendations
data:
  MODEL: bought-together-v7
  SUGGESTIONS: "6"
