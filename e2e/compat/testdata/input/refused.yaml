apiVersion: v1
kind: Service
metadata: {name: refused}
spec: {ports: [{port: 80, protocol: XTP}]}
