package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

func TestMovingInRestartsNothingAndDropsWhatLeftTheManifest(t *testing.T) {
	long.Test(t)
	t.Parallel()
	web := deployment("web")
	old := withSpec(web, "minReadySeconds: 1")
	oldSettings := strings.Replace(configMap("settings"), "key: value", "key: value, dropped: value", 1)
	helm := strings.NewReplacer("annotations: {}", "annotations: {meta.helm.sh/release-name: shop}, labels: {app.kubernetes.io/managed-by: Helm}").Replace
	kapp := strings.NewReplacer("{app: web}", "{app: web, kapp.k14s.io/app: '1'}", "annotations: {}", "labels: {kapp.k14s.io/app: '1'}").Replace
	for name, tool := range map[string]struct {
		install []string
		mark    func(string) string
	}{
		"client-side": {[]string{"apply"}, nil},
		"server-side": {[]string{"apply", "--server-side"}, nil},
		"helm3":       {[]string{"create", "--field-manager=helm"}, helm},
		"helm4":       {[]string{"apply", "--server-side", "--field-manager=helm"}, helm},
		"kapp":        {[]string{"create", "--field-manager=kapp"}, kapp},
	} {
		t.Run(name, func(t *testing.T) {
			b := shared(t).in("from-" + name)
			installed, args := []string{old, oldSettings}, []string{"--name", "set", b.file(web, configMap("settings"))}
			if tool.mark != nil {
				installed = []string{tool.mark(old), tool.mark(oldSettings)}
			}
			b.kubectl(append(tool.install, "-f", b.file(installed...))...)
			b.kubectl("annotate", "configmap/settings", "theirs=1")
			if tool.mark != nil {
				b.exits(2, append([]string{"apply"}, args...)...).has("--adopt")
				args = append(args, "--adopt")
			}
			b.kdag(append([]string{"plan", "--diff"}, args...)...).has("-  dropped: value", "-  minReadySeconds: 1").lacks("-  progressDeadlineSeconds", "-    theirs")
			if out := b.kdag(append([]string{"apply"}, args...)...); tool.mark != nil {
				out.has("still names")
			}
			b.wantField("configmap/settings", "{.data} {.metadata.annotations}", `{"key":"value"} {"theirs":"1"}`)
			b.wantField("deployment/web", "{.spec.minReadySeconds}", "")
			b.kdag("plan", "--exit-code", args[0], args[1], args[2])
			b.kdag("apply", args[0], args[1], args[2]).lacks("updated")
			if sets := b.get("replicasets", "{.items[*].metadata.name}"); strings.Contains(sets, " ") {
				t.Errorf("the pods were restarted: %s", sets)
			}
		})
	}
}

func TestAStatefulSetMovesInFromKappThoughItsClaimTemplatesCannotChange(t *testing.T) {
	b := shared(t).in("kapp-claims")
	db := withSpec(strings.Replace(deployment("db"), "Deployment", "StatefulSet", 1),
		"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
	const label = "kapp.k14s.io/app: '1'"
	labelled := strings.NewReplacer("{app: db}", "{app: db, "+label+"}", "annotations: {}", "labels: {"+label+"}",
		"{name: data}", "{name: data, labels: {"+label+"}}")
	b.kubectl("create", "--field-manager=kapp", "-f", b.file(labelled.Replace(db)))
	b.kdag("apply", "--name", "set", "--adopt", b.file(db))
	b.wantField("statefulset/db", "{.metadata.generation}", "1")
}

func TestApplyingOverAnIdenticalObjectChangesNothing(t *testing.T) {
	b := shared(t).in("identical")
	b.create(configMap("same"))
	b.kdag("apply", b.file(configMap("same")))
	b.kdag("apply", b.file(configMap("same"))).has("1 unchanged")
}

func TestAnotherManagersFieldNeedsForceOrIsLeftAlone(t *testing.T) {
	b := shared(t).in("conflicts")
	file := b.file(configMap("contested"))
	b.kdag("apply", file, b.file(configMap("shared", "kdag.dev/ignore-fields: data.key")))
	for _, name := range []string{"contested", "shared"} {
		b.kubectl("patch", "configmap/"+name, "--field-manager=some-operator", "-p", `{"data": {"key": "theirs"}}`)
	}
	b.exits(1, "plan", file).hasLine(".data.key", "some-operator")
	b.exits(1, "apply", file).hasLine(".data.key", "some-operator", "--force-conflicts")
	b.kdag("apply", "--force-conflicts", file, b.file(configMap("shared", "kdag.dev/ignore-fields: data.key")))
	b.wantField("configmaps contested shared", "{.items[*].data.key}", "value theirs")
}

func TestWhatABackendFillsInIsLeftAlone(t *testing.T) {
	b := shared(t).in("filled-in")
	hook := strings.Replace(guard("filled-in", "filled-in/absent", "widgets"), "  sideEffects", "  failurePolicy: Ignore\n  sideEffects", 1)
	hook, _, _ = strings.Cut(hook, "  rules:")
	file := b.file(hook+"  rules: []", object("v1", "Secret", "cert", "data: {tls.crt: ''}", nil))
	b.kdag("apply", file)
	b.kubectl("patch", "secret/cert", "--field-manager=backend", "-p", `{"data": {"tls.crt": "Y2VydA=="}}`)
	b.kubectl("patch", "validatingwebhookconfiguration/filled-in", "--field-manager=backend", "-p",
		`{"webhooks": [{"name": "filled-in.example.com", "failurePolicy": "Fail",
		"rules": [{"apiGroups": ["none.example.com"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["widgets"]}]}]}`)
	b.kdag("apply", file).has("2 unchanged")
	b.wantField("secret/cert", `{.data.tls\.crt}`, "Y2VydA==")
	b.wantField("validatingwebhookconfiguration/filled-in", "{.webhooks[0].failurePolicy} {.webhooks[0].rules[0].resources[0]}", "Fail widgets")
}

func TestNullsAndExportsApply(t *testing.T) {
	b := shared(t).in("nulls")
	const group = "nulls.example.com"
	typed := strings.Replace(crd(group), "x-kubernetes-preserve-unknown-fields: true", `properties: {spec: {type: object, properties: {
      size: {type: integer}, values: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}`, 1)
	instance := strings.Replace(widget(group, "w"), "size: 1", "size: null, values: {unset: null}", 1)
	b.kdag("apply", b.file(typed, instance, withPodSpec(deployment("web"), "volumes:")))
	b.wantField("widget."+group+"/w", "{.spec}", `{"values":{"unset":null}}`)
	// Without the CRD in the input, its schema comes from the cluster; and the server still refuses an unknown field.
	b.kdag("apply", b.file(instance))
	b.exits(1, "apply", b.file(strings.Replace(instance, "size: null", "sise: 1", 1))).has("sise")

	exported := b.file(b.kubectl("get", "deployment/web", "-o", "yaml", "--show-managed-fields"))
	b.kubectl("delete", "deployment/web")
	b.kdag("apply", exported).has("1 created")
}
