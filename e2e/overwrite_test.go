package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// These are about data that is lost through a write, and not through a delete.

func TestAReplacedStatefulSetKeepsItsScale(t *testing.T) {
	long.Test(t)
	b := shared(t).in("replaced-scale")
	db := func(size string) string {
		return withSpec(strings.Replace(deployment("db", "kdag.dev/replace: true"), "Deployment", "StatefulSet", 1),
			"persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}\n  "+
				"volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}}]")
	}
	b.applySet(db("1Gi"))
	b.kubectl("scale", "statefulset/db", "--replicas=2")
	b.applySet(db("1Gi"))
	b.applySet(db("2Gi"))
	b.wantField("statefulset/db", "{.spec.replicas}", "2")
	b.wantPresent("pvc/data-db-1")
}

func TestSecretValuesGivenWithKubectlApplyStay(t *testing.T) {
	long.Test(t)
	b := shared(t).in("filled")
	secrets := []string{object("v1", "Secret", "keyless", "", nil), secret("empty", "password: ''"), secret("extra", "user: app"),
		object("v1", "Secret", "ignored", "stringData: {password: changeme}", []string{"kdag.dev/ignore-fields: data"})}
	b.applySet(secrets...)
	names := []string{"keyless", "empty", "extra", "ignored"}
	for _, name := range names {
		b.kubectl("apply", "-f", b.file(object("v1", "Secret", name, "stringData: {password: only-copy}", []string{"kdag.dev/keep: true"})))
	}
	b.applySet(secrets...)
	for _, name := range names {
		b.wantField("secret/"+name, `{.data.password} {.metadata.annotations.kdag\.dev/keep}`, inBase64("only-copy")+" true")
	}
}

func TestASecretIsNotReplacedAtTheCostOfAnothersKey(t *testing.T) {
	b := shared(t).in("replaced-keys")
	db := object("v1", "Secret", "db", "stringData: {user: app}", []string{"kdag.dev/replace: true"})
	b.applySet(db)
	b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "only-copy"}}`)
	b.exits(1, "apply", "--name", "app", b.file(db+"\ntype: example.com/token")).has("would lose .data.password")
	b.wantField("secret/db", "{.data.password}", inBase64("only-copy"))
}

func TestAnApplyDoesNotLiftRetainFromAMarkedVolume(t *testing.T) {
	b := shared(t).in("retained")
	volume := object("v1", "PersistentVolume", "retained", "spec: {persistentVolumeReclaimPolicy: Delete, storageClassName: retained, "+
		"capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}", nil)
	b.applySet(volume)
	b.kubectl("patch", "pv/retained", "-p", `{"metadata": {"annotations": {"kdag.dev/keep": "true"}}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}}`)
	b.applySet(volume).has("keeps the reclaim policy Retain")
	b.wantField("pv/retained", "{.spec.persistentVolumeReclaimPolicy}", "Retain")
}

func TestAMovedReleaseKeepsItsPasswordAndRunsNoDeleteHook(t *testing.T) {
	long.Test(t)
	b := shared(t).in("moved-release")
	chart := b.chart("1.0.0", object("v1", "Secret", "'{{ .Release.Name }}'", "data: {password: '{{ randAlphaNum 20 | b64enc }}'}", nil), hookJob("pre-delete"))
	b.kdag("apply", "--name", "old", b.helmfile(chart, "db"), b.file(configMap("rest")))
	password := b.get("secret/db", "{.data.password}")
	b.kdag("apply", "--name", "new", "--adopt", b.helmfile(chart, "db"))
	b.kdag("delete", "--name", "old", "--yes")
	b.wantGone("job/db-pre-delete", "configmap/rest")
	for range 2 {
		b.kdag("apply", "--name", "new", "--history", "0", b.helmfile(chart, "db"))
	}
	b.wantField("secret/db", "{.data.password}", password)
}

func TestAChartThatLooksItsPasswordUpKeepsOneThatWasRotated(t *testing.T) {
	b := shared(t).in("rotated")
	chart := b.chart("1.0.0", object("v1", "Secret", "db",
		`data: {password: '{{ dig "data" "password" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") }}'}`, nil))
	b.kdag("apply", "--name", "set", chart)
	b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "rotated-by-hand"}}`)
	b.kdag("apply", "--name", "set", chart)
	b.wantField("secret/db", "{.data.password}", inBase64("rotated-by-hand"))
}

func TestARollbackLeavesWhatItsRevisionCannotSpeakFor(t *testing.T) {
	long.Test(t)
	b := shared(t).in("partial")
	all := []string{configMap("a"), secret("db", "password: first-password")}
	b.kdag("apply", "--name", "set", "--only", "configmap/a", b.file(all...))
	b.kdag("apply", "--name", "set", b.file(all...))
	b.kdag("rollback", "--name", "set", "1", "--yes").has("only what --only selected")
	b.wantPresent("secret/db")

	b.kdag("apply", "--name", "set", b.file(all...))
	b.kubectl("patch", "secret/db", "-p", `{"stringData": {"password": "rotated-by-hand"}}`)
	b.exits(1, "apply", "--name", "set", "--only", "job/broken", "--rollback-on-failure", "-m", "was first-password",
		b.file(append(all, hinted(job("broken"), "fail: crash"))...))
	b.wantField("secret/db", "{.data.password}", inBase64("rotated-by-hand"))
	b.kdag("history", "--name", "set").lacks("first-password")
}

func TestARepeatedPortWhoseNameIsUsedIsRefused(t *testing.T) {
	b := shared(t).in("repeated-port")
	web := strings.Replace(deployment("web"), "name: main,", "name: main, ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}],", 1)
	b.exits(2, "apply", b.file(web, strings.Replace(service("web"), "port: 443", "port: 443, targetPort: http", 1))).has("uses the name http")
}

func TestALivePasswordOfAnyCharactersIsKeptWhereNoRenderIsStored(t *testing.T) {
	b := shared(t).in("odd-password")
	chart, password := b.chart("1.0.0", randomSecret), `it's "#odd": {x}`
	b.kdag("apply", "--name", "set", "--history", "0", b.helmfile(chart, "db"))
	b.kubectl("patch", "secret/db", "-p", `{"data": {"password": "`+inBase64(password)+`"}}`)
	for range 2 { // the second uses what the first has stored
		b.kdag("apply", "--name", "set", b.helmfile(chart, "db"))
		b.wantField("secret/db", "{.data.password}", inBase64(password))
	}
}

func TestARetainedVolumeGetsItsPolicyOnceNothingIsAtRisk(t *testing.T) {
	b := shared(t).in("unretained")
	volume := object("v1", "PersistentVolume", "unretained", "spec: {persistentVolumeReclaimPolicy: Delete, "+
		"storageClassName: unretained, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}}", nil)
	b.applySet(volume)
	b.kubectl("patch", "pv/unretained", "-p", `{"metadata": {"annotations": {"kdag.dev/keep": "true"}}, "spec": {"persistentVolumeReclaimPolicy": "Retain"}}`)
	b.applySet(volume)
	b.kubectl("annotate", "pv/unretained", "kdag.dev/keep-")
	b.applySet(volume)
	b.wantField("pv/unretained", "{.spec.persistentVolumeReclaimPolicy}", "Delete")
}

func TestWhatWouldStrandADatabasesDataIsRefusedOrKept(t *testing.T) {
	long.Test(t)
	b := shared(t).in("stranded")
	chart := func(key, template string) string {
		db := withPodSpec(strings.Replace(deployment("db", "kdag.dev/replace: true"), "Deployment", "StatefulSet", 1),
			"volumes: [{name: auth, secret: {secretName: db}}]")
		return b.chart("1.0.0", secret("db", key+": 'x{{ randAlphaNum 20 }}'"),
			withSpec(db, "volumeClaimTemplates: [{metadata: {name: "+template+"}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"))
	}
	first := chart("password", "data")
	b.kdag("apply", "--name", "set", first)
	b.kdag("plan", "--name", "set", chart("renamed", "data")).hasLine("secret/db", "loses the key password")
	b.exits(2, "plan", "--name", "set", chart("password", "pgdata")).hasLine("statefulset/db", "drops the claim template data", "--delete-data")
	b.kdag("plan", "--name", "set", "--delete-data", chart("password", "pgdata")).hasLine("warning", "drops the claim template data")
	b.kdag("delete", "--name", "set", "--yes")
	b.wantPresent("secret/db", "pvc/data-db-0")
}
