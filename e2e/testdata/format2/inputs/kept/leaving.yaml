{apiVersion: v1, kind: ConfigMap, metadata: {name: left-annotated, annotations: {kdag.dev/keep: "true"}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: left-by-config}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: left-no-prune, annotations: {argocd.argoproj.io/sync-options: Prune=false}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: left-claim}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: kdag.dev/v1, kind: Config, keep: [{kind: ConfigMap, name: left-by-config}]}
