apiVersion: v1
kind: Secret
metadata:
  name: model-store
stringData:
  ACCESS_KEY: demo-only
