# A custom resource that a webhook guards, written in the worst order. The
# webhook's image is a stand-in that answers only in the sandbox.
apiVersion: shop.example.com/v1
kind: Coupon
metadata:
  name: welcome
  namespace: shop
spec:
  percent: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: coupons
webhooks:
- name: coupons.shop.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: shop, name: checker}
  rules:
  - apiGroups: [shop.example.com]
    apiVersions: [v1]
    operations: [CREATE, UPDATE]
    resources: [coupons]
---
apiVersion: v1
kind: Service
metadata:
  name: checker
  namespace: shop
spec:
  selector: {app: checker}
  ports:
  - port: 443
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checker
  namespace: shop
spec:
  selector:
    matchLabels: {app: checker}
  template:
    metadata:
      labels: {app: checker}
    spec:
      containers:
      - name: checker
        image: registry.k8s.io/pause:3.10
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: coupons.shop.example.com
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Coupon, plural: coupons}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              percent: {type: integer}
