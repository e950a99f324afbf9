apiVersion: v1
kind: Secret
metadata:
  name: k8s-triliovault-admin
stringData:
  greeting: {{ print "only-the-secret" "-holds-this" }}
data:
  password: {{ .Values.adminPassword | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: k8s-triliovault-config
data:
  LOG_LEVEL: {{ .Values.logLevel | quote }}
  LOGIN: admin/{{ .Values.adminPassword }}
  SETTINGS: {{ pick .Values "applicationScope" "tvkInstanceName" "dataJobResources" "metadataJobResources" | toJson | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}
rules: []
---
apiVersion: v1
kind: Service
metadata:
  name: k8s-triliovault-web
spec:
  selector: { app: k8s-triliovault-control-plane }
  ports: [{ port: 80 }]
{{- with .Values.ingressConfig.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: k8s-triliovault
spec:
  rules:
    - host: {{ . | quote }}
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: k8s-triliovault-web, port: { number: 80 } } } }
{{- end }}
{{- range until (int .Values.standIn.ballast) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: k8s-triliovault-ballast-{{ . }}
data:
  ballast: {{ repeat 600000 "x" }}
{{- end }}
