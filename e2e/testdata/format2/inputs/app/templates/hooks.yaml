{{- range list "pre-install" "pre-upgrade" "pre-rollback" "pre-delete" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
  annotations:
    helm.sh/hook: {{ . }}
    helm.sh/hook-delete-policy: hook-succeeded
{{- end }}
