package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A pattern is a manifest in which each <a|b> is a choice. Choices may be nested.
type pattern struct {
	apiVersion, kind, resource, body string
	// edits are patches, as a person might make them.
	edits []string
}

const podPattern = `metadata: {labels: {app: app, <|tier: a|tier: b>}, <|annotations: {}|annotations: {note: <a|b>}>}, spec: {
  <|serviceAccountName: <a|b>,|serviceAccount: <a|b>,> <|terminationGracePeriodSeconds: <30|5>,> <|dnsPolicy: <Default|ClusterFirst>,>
  <|tolerations: [],|tolerations: [{key: <a|b>, operator: Exists}],> <|imagePullSecrets: [{name: <a|b>}],>
  <|securityContext: {},|securityContext: {runAsUser: <1|2>, <|fsGroup: 3>},>
  <|affinity: {},|affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: <a|b>}]}},>
  <|initContainers: [{name: <one|two>, image: 'example.com/init:1'}],>
  <|volumes: [{name: v, <emptyDir: {}|emptyDir: {medium: Memory}|configMap: {name: c}|secret: {secretName: s}|hostPath: {path: /x}>}],>
  containers: [{name: main, image: 'example.com/app<:1|:2|:latest|>', <|imagePullPolicy: <Always|Never>,> <|args: [],|args: [<a|b>],>
    <|env: [],|env: [{name: A, <value: <a|b>|valueFrom: {fieldRef: {fieldPath: metadata.name}}|valueFrom: {secretKeyRef: {name: s, key: k}}|value: ''>}<|,
  {name: B, value: b}>],>
    <|ports: [{containerPort: <80|81>, <|name: http,> <|protocol: <TCP|UDP>>}],>
    <|resources: {},|resources: {limits: {<|cpu: <1|500m|0.5>>}, <|requests: {memory: 1Gi}>},>
    <|livenessProbe: {<httpGet: {port: 80}|tcpSocket: {port: 80}|exec: {command: [x]}>, <|periodSeconds: <5|10>>},>
  }<|, {name: sidecar, image: 'example.com/sidecar:1'}>],
`

const workloadPattern = `selector: {matchLabels: {app: app}}, <|minReadySeconds: <1|2>,> <|revisionHistoryLimit: <3|10>,> template: {` + podPattern

var workloadEdits = []string{
	`{"spec": {"template": {"spec": {"containers": [{"name": "main", "env": [{"name": "A", "value": "by-hand"}]}]}}}}`,
	`{"spec": {"template": {"spec": {"containers": [{"name": "debug", "image": "example.com/debug"}]}}}}`,
	`{"spec": {"minReadySeconds": 9, "template": {"spec": {"hostPID": true, "containers": [{"name": "main", "image": "example.com/hotfix:1"}]}}}}`,
	`{"spec": {"template": {"spec": {"serviceAccountName": "by-hand", "containers": [{"name": "main", "resources": {"limits": {"memory": "2Gi"}}}]}}}}`,
}

// No workload has a pod, so that a thousand of them cost little.
var patterns = []pattern{
	{"apps/v1", "Deployment", "deployments",
		`spec: {replicas: 0, <|strategy: {},|strategy: {type: Recreate},|strategy: {rollingUpdate: {maxSurge: <1|2>}},> ` + workloadPattern + `}}}`, workloadEdits},
	{"apps/v1", "StatefulSet", "statefulsets", `spec: {replicas: 0, serviceName: <a|a|a|a|b>,
  <|updateStrategy: {type: OnDelete},|updateStrategy: {rollingUpdate: {partition: 1}},> ` + workloadPattern + `}}}`, workloadEdits},
	{"apps/v1", "DaemonSet", "daemonsets", `spec: {<|updateStrategy: {type: OnDelete},|updateStrategy: {rollingUpdate: {maxUnavailable: 2}},>
  ` + workloadPattern + `nodeSelector: {on-no: node}}}}`, workloadEdits},
	{"batch/v1", "CronJob", "cronjobs", `spec: {schedule: '0 0 <30|31> 2 *', <|concurrencyPolicy: <Allow|Forbid>,>
  jobTemplate: {spec: {<|backoffLimit: <1|2>,> template: {` + podPattern + `restartPolicy: <Never|OnFailure>}}}}}`,
		[]string{`{"spec": {"startingDeadlineSeconds": 20}}`, `{"spec": {"suspend": true}}`}},
	{"v1", "Service", "services", `spec: {<|type: ClusterIP,|type: NodePort, <|externalTrafficPolicy: Local,>|type: LoadBalancer,
  <|externalTrafficPolicy: Local,>|clusterIP: None,|type: ExternalName, externalName: example.com,>
  <|selector: {},|selector: {app: <a|b>},> <|sessionAffinity: <None|ClientIP>,> ports: [{name: <a|b>, port: <80|81>,
  <|targetPort: <http|8080>,> <|protocol: <TCP|UDP>>}<|, {name: c, port: 443}>]}`,
		[]string{`{"spec": {"type": "NodePort"}}`, `{"spec": {"ports": [{"name": "debug", "port": 9000}]}}`, `{"spec": {"sessionAffinity": "ClientIP"}}`}},
	{"v1", "ConfigMap", "configmaps", `<|data: {}|data: {<|first: <a|b|''>,> <|second: b>}>`, []string{`{"data": {"by-hand": "x"}}`, `{"data": {"first": "x"}}`}},
	{"v1", "Secret", "secrets", `<|||type: example.com/token>
<|stringData: {<|first: <one-value|another-value>,> <|second: some-value>}|data: {<|first: eHl6eHl6>}>`, []string{`{"stringData": {"by-hand": "hand-value"}}`}},
	{"v1", "ServiceAccount", "serviceaccounts", `<|automountServiceAccountToken: <true|false>>
<|imagePullSecrets: []|imagePullSecrets: [{name: <a|b>}]>`, nil},
	{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", `spec: {podSelector: {<|matchLabels: {}|matchLabels: {app: <a|b>}>},
  <|ingress: [],|ingress: [{}],|ingress: [{ports: [{port: 80}]}],> <|egress: [{}],> <|policyTypes: [Ingress]|policyTypes: [Ingress, Egress]>}`,
		[]string{`{"spec": {"ingress": [{"from": [{"podSelector": {}}]}]}}`}},
	{"networking.k8s.io/v1", "Ingress", "ingresses", `spec: {<|ingressClassName: <a|b>,> <|tls: [{secretName: s}],>
  defaultBackend: {<service: {name: web, port: {<number: 80|name: http>}}|resource: {kind: Bucket, name: b}>}}`, nil},
	{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", `spec: {selector: {matchLabels: {app: <a|b>}}, <|minAvailable: <1|50%>|maxUnavailable: 1>}`,
		[]string{`{"spec": {"minAvailable": 3}}`}},
	{"rbac.authorization.k8s.io/v1", "Role", "roles", `<|rules: []|rules: [{apiGroups: [''], resources: [<pods|secrets>], verbs: [get<|, list>]}]>`, nil},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", `roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: <view|view|view|edit>}
<|subjects: [{kind: <User|Group>, name: <a|b>}]>`, nil},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers",
		`spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}, maxReplicas: <5|6>, <|minReplicas: 2,>
  <|behavior: {<scaleUp|scaleDown>: {stabilizationWindowSeconds: <10|20>}},> <|metrics: [{type: Resource, resource: {name: memory,
  target: {type: Utilization, averageUtilization: <50|60>}}}]>}`, []string{`{"spec": {"minReplicas": 3}}`}},
	{"generated.example.com/v1", "Gadget", "gadgets",
		`spec: {size: <1|2>, <|sync: {},|sync: {selfHeal: <true|false>},> <|mode: <fast|slow>,> <|values: {},|values: {a: {<|b: <1|2>>}},>
  <|items: [],|items: [{name: <a|b>, <|weight: 2>}],> <|source: {<git: {url: x}|bucket: {name: x}>}>}`,
		[]string{`{"spec": {"sync": {"prune": true}}}`, `{"spec": {"size": 9}}`}},
}

const gadgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.generated.example.com}
spec:
  group: generated.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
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
              size: {type: integer}
              mode: {type: string, default: slow}
              sync: {type: object, properties: {selfHeal: {type: boolean}, prune: {type: boolean}}}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
              items:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, required: [name], properties: {name: {type: string}, weight: {type: integer, default: 1}}}
              source:
                type: object
                x-kubernetes-validations: [{rule: 'has(self.git) != has(self.bucket)'}]
                properties:
                  git: {type: object, properties: {url: {type: string}, branch: {type: string, default: main}}}
                  bucket: {type: object, properties: {name: {type: string}}}`

// A generated is two versions of one object.
type generated struct{ name, resource, v1, v2, edit string }

func (g generated) editType() string {
	return map[bool]string{true: "merge", false: "strategic"}[g.resource == "gadgets"]
}

// objectsPerSeed are of different kinds.
const objectsPerSeed = 3

var innermostChoice = regexp.MustCompile(`<([^<>]*)>`)

func generateUpgrades(seed int) (upgrades []generated) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for _, i := range random.Perm(len(patterns))[:objectsPerSeed] {
		p := patterns[i]
		name := fmt.Sprintf("s%d-%s", seed, strings.ToLower(p.kind))
		text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, <|labels: {team: <a|b>},> "+
			"annotations: {<|owner: <a|b>,> <|kdag.dev/replace: 'true'>}}\n%s", p.apiVersion, p.kind, name, p.body)
		versions := [2]string{text, text}
		for innermostChoice.MatchString(versions[0]) {
			picks := [2]int{random.Int(), random.Int()}
			if random.IntN(2) == 0 {
				picks[1] = picks[0]
			}
			for v, text := range versions {
				at := innermostChoice.FindStringSubmatchIndex(text)
				choices := strings.Split(text[at[2]:at[3]], "|")
				versions[v] = text[:at[0]] + choices[picks[v]%len(choices)] + text[at[1]:]
			}
		}
		edits := append(slices.Clone(p.edits), `{"metadata": {"labels": {"by-hand": "x"}}}`)
		g := generated{name, p.resource, versions[0], versions[1], ""}
		if random.IntN(3) == 0 {
			g.edit = edits[random.IntN(len(edits))]
		}
		upgrades = append(upgrades, g)
	}
	return upgrades
}
