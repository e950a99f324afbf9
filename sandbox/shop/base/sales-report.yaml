apiVersion: batch/v1
kind: CronJob
metadata:
  name: sales-report
  labels: { app.kubernetes.io/name: sales-report }
spec:
  schedule: "15 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        metadata:
          labels: { app.kubernetes.io/name: sales-report }
        spec:
          restartPolicy: OnFailure
          containers:
            - name: sales-report
              image: registry.example.com/shop/sales-report:1.6.0
              envFrom:
                - configMapRef: { name: sales-report }
                - secretRef: { name: database-credentials }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sales-report
data:
  RECIPIENT: finance@example.com
