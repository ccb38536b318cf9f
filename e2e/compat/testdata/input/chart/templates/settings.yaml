apiVersion: v1
kind: ConfigMap
metadata: {name: notes}
data: {greeting: "{{ .Values.greeting }}"}
