apiVersion: v1
kind: Secret
metadata: {name: login}
data: {password: "{{ randAlphaNum 20 | b64enc }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {greeting: "{{ .Values.greeting }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "only-{{ .Values.greeting }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: 'example.com/app:{{ .Values.greeting }}'}]
{{- if .Values.broken }}
---
apiVersion: v1
kind: Service
metadata: {name: refused}
spec: {ports: [{port: 80, protocol: XTP}]}
{{- end }}
