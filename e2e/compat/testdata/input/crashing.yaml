# An event has details only while a pod keeps failing. A Job may fail before kdag has looked at its pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: crashing}
spec:
  selector: {matchLabels: {app: crashing}}
  template:
    metadata: {labels: {app: crashing}, annotations: {sandbox.kdag.dev/fail: crash}}
    spec:
      containers: [{name: main, image: "example.com/app:1"}]
