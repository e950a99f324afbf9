apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  labels: { app.kubernetes.io/name: storefront }
spec:
  replicas: 3
  selector:
    matchLabels: { app.kubernetes.io/name: storefront }
  template:
    metadata:
      labels: { app.kubernetes.io/name: storefront }
    spec:
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:4.12.0
          ports:
            - { name: http, containerPort: 8080 }
          envFrom:
            - configMapRef: { name: storefront }
          readinessProbe:
            httpGet: { path: /ready, port: http }
          resources:
            requests: { cpu: 250m, memory: 384Mi }
            limits: { memory: 384Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
spec:
  selector: { app.kubernetes.io/name: storefront }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: storefront
data:
  CATALOG_URL: http://catalog
  CART_URL: http://cart
  CHECKOUT_URL: http://checkout
  RECOMMENDATIONS_URL: http://recommendations
  BANNER: Free delivery on orders over 50 euros
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: storefront, port: { name: http } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storefront
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: storefront }
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storefront
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: storefront }
