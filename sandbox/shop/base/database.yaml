apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
  labels: { app.kubernetes.io/name: database }
spec:
  replicas: 2
  serviceName: database
  selector:
    matchLabels: { app.kubernetes.io/name: database }
  template:
    metadata:
      labels: { app.kubernetes.io/name: database }
    spec:
      containers:
        - name: database
          image: registry.example.com/shop/database:17.5.0
          ports:
            - { name: postgres, containerPort: 5432 }
          envFrom:
            - secretRef: { name: database-credentials }
          readinessProbe:
            tcpSocket: { port: postgres }
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: database }
  ports:
    - { name: postgres, port: 5432, targetPort: postgres }
---
apiVersion: v1
kind: Secret
metadata:
  name: database-credentials
stringData:
  PGHOST: database
  PGUSER: shop
  PGPASSWORD: demo-only
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: database
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: database }
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: app.kubernetes.io/name, operator: In, values: [cart, catalog, checkout, sales-report] }
