apiVersion: shop.example.com/v1
kind: Coupon
metadata:
  name: welcome
  namespace: flux-system
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: charts
  namespace: flux-system
spec:
  interval: 1h
  url: https://charts.example.com
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: notes
  namespace: flux-system
spec:
  interval: 10m
  targetNamespace: notes
  install: {createNamespace: true}
  chart:
    spec:
      chart: notes
      sourceRef: {kind: HelmRepository, name: charts}
