package sequence

import (
	"fmt"

	"kdag.dev/kdag/manifest"
)

// Server is a kind of ForeignGroup, whose operator all sequences share.
const Server = "Server"

// Operator has the manifests of that operator. It calls a Server ready before the Server's Deployment has rolled out, as real ones do.
var Operator = fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: servers}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator, namespace: servers}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: servers}
rules: [{apiGroups: [%[1]s], resources: [servers, servers/status], verbs: [list, watch, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: servers}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: servers}
subjects: [{kind: ServiceAccount, name: operator, namespace: servers}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: servers}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec: {serviceAccountName: operator, containers: [{name: main, image: example.com/operator}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: servers.%[1]s
  annotations: {sandbox.kdag.dev/operator: servers/operator, sandbox.kdag.dev/operator-traits: 'owns-workload,stale-status'}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Server, plural: servers}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]
`, ForeignGroup)

// OwnedBy gives what the operator makes for a Server.
func OwnedBy(server manifest.ID) (workload, claim manifest.ID) {
	name := server.Name + "-server"
	return manifest.ID{Group: "apps", Kind: "Deployment", Namespace: server.Namespace, Name: name}, manifest.ID{Kind: PVC, Namespace: server.Namespace, Name: name}
}
