{apiVersion: v1, kind: ConfigMap, metadata: {name: annotated, annotations: {kdag.dev/keep: "true"}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: policy, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: by-config}}
