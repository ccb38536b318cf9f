package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func (b *bed) applySet(documents ...string) output {
	b.Helper()
	return b.kdag("apply", "--name", "app", b.file(documents...))
}

func TestDroppedFieldGoesWhoeverHoldsIt(t *testing.T) {
	long.Test(t)
	b := shared(t).in("dropped")
	settings := func(data string) string { return object("v1", "ConfigMap", "settings", "data: {"+data+"}", nil) }
	b.applySet(settings("stays: a, edited: b, taken: c"))
	b.kubectl("patch", "configmap/settings", "-p", `{"data": {"edited": "x", "added": "y"}}`)
	b.kubectl("patch", "configmap/settings", "--field-manager=operator", "-p", `{"data": {"taken": "x", "own": "z"}}`)
	b.applySet(settings("stays: a")).hasLine("removes", ".data.edited", ".data.taken").hasLine("leaves", ".data.added")
	b.wantField("configmap/settings", "{.data}", `{"added":"y","own":"z","stays":"a"}`)

	b.applySet(settings("stays: a, last: b"))
	b.kubectl("patch", "configmap/settings", "--type=merge", "-p", `{"metadata":{"managedFields":[{}]}}`)
	b.applySet(settings("stays: b"))
	b.wantField("configmap/settings", "{.data}", `{"added":"y","own":"z","stays":"b"}`)
}

func TestPlaceholderSecretKeepsTheKeysThatItWasCreatedWith(t *testing.T) {
	b := shared(t).in("placeholder")
	b.kubectl("create", "secret", "generic", "db", "--from-literal=password=only-copy")
	b.applySet(object("v1", "Secret", "db", "", nil)).hasLine("leaves", ".data.password")
	b.wantField("secret/db", "{.data.password}", inBase64("only-copy"))
}

func TestAdoptionTakesOverFromADeployerOfAnyName(t *testing.T) {
	long.Test(t)
	b := shared(t).in("any-name")
	for manager, mark := range map[string]string{
		"argocd-controller": "argocd.argoproj.io/instance: shop", "kustomize-controller": "kustomize.toolkit.fluxcd.io/name: shop",
		"terraform-provider-helm": "a: b", "installer": "meta.helm.sh/release-name: shop",
	} {
		b.kubectl("apply", "--server-side", "--field-manager", manager, "-f", b.file(object("v1", "ConfigMap", manager, "data: {key: old, gone: x}", []string{mark})))
		b.kdag("apply", "--name", manager, "--adopt", b.file(configMap(manager)))
		b.wantField("configmap/"+manager, "{.data}", `{"key":"value"}`)
	}
}

func TestClaimsGrowWhereTheirClassAllows(t *testing.T) {
	long.Test(t)
	b := shared(t).in("grows")
	provisioner := b.get("storageclasses", "{.items[0].provisioner}")
	b.create(object("storage.k8s.io/v1", "StorageClass", "grows", "allowVolumeExpansion: true\nprovisioner: "+provisioner, nil))
	db := func(size string) string {
		return withSpec(strings.Replace(deployment("db", "kdag.dev/replace: true"), "Deployment", "StatefulSet", 1),
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: grows, accessModes: [ReadWriteOnce], "+
				"resources: {requests: {storage: "+size+"}}}}]")
	}
	b.applySet(db("1Gi"))
	pod := b.get("pod/db-0", "{.metadata.uid}")
	b.applySet(db("2Gi")).hasLine("data-db-0", "grows from 1Gi to 2Gi")
	b.wantField("pvc/data-db-0", "{.spec.resources.requests.storage}", "2Gi")
	b.wantField("pod/db-0", "{.metadata.uid}", pod)
}

func TestDroppingAStoredVersionIsRefusedBeforeAnyWrite(t *testing.T) {
	b := shared(t).in("stored-version")
	b.applySet(crd("stored.example.com"))
	b.exits(2, "apply", "--name", "app", b.file(configMap("new"), strings.Replace(crd("stored.example.com"), "name: v1", "name: v2", 1))).
		has("drops version v1", "status.storedVersions")
	b.wantGone("configmap/new")
}

func nodePortService(name string, port int) string {
	return object("v1", "Service", name, fmt.Sprintf("spec: {type: NodePort, ports: [{port: 80, nodePort: %d}]}", port), nil)
}

func TestNothingIsPrunedFirstForASuccessorThatWouldBeRefused(t *testing.T) {
	b := shared(t).in("bad-successor")
	b.applySet(nodePortService("old", 30071))
	invalid := b.file(strings.Replace(nodePortService("new", 30071), "port: 80", "port: 80, protocol: XTP", 1))
	b.exits(1, "apply", "--name", "app", "--yes", invalid).has("cannot take the place of")
	b.wantPresent("service/old")
}

func TestANodePortMovesBetweenServicesThatStay(t *testing.T) {
	long.Test(t)
	b := shared(t).in("moving-port")
	b.applySet(nodePortService("a", 30072), nodePortService("b", 30073))
	b.applySet(nodePortService("a", 30073), nodePortService("b", 30074))
	b.wantField("services", "{..nodePort}", "30073 30074")
}

func TestAnOrdinaryUpdateIsOneDryRunAndOneWrite(t *testing.T) {
	long.Test(t)
	b := shared(t).in("ordinary")
	b.applySet(deployment("web"), service("web"))
	start := time.Now()
	b.applySet(strings.Replace(deployment("web"), "app:1", "app:2", 1), strings.Replace(service("web"), "443", "8443", 1))
	sent := b.audit().since(start).in(b.namespace).where(func(r sandbox.Request) bool {
		return isWrite(r) && (r.Resource == "deployments" || r.Resource == "services")
	})
	if len(sent) != 4 || len(sent.writes()) != 2 {
		t.Errorf("got %d writes and dry runs, want one of each for each object: %v", len(sent), sent)
	}
}

func TestLongChartsUpgradeAndDowngradeToAFreshInstall(t *testing.T) {
	long.Test(t)
	t.Parallel()
	helm, platform := corpus.Program(t, "helm"), corpus.Path(t, "platform")
	for _, chart := range []string{"ingress-nginx", "traefik"} {
		t.Run(chart, func(t *testing.T) {
			b := fresh(t).in(chart)
			render := func(folder string) string {
				text, err := exec.Command(helm, "template", chart, filepath.Join(platform, folder, chart), "-n", chart,
					"--include-crds", "--kube-version", "1.34.0").Output()
				must(t, err)
				return b.file(string(text))
			}
			state := func(file string) map[string]string {
				b.kdag("apply", "--name", "app", "--yes", file)
				fields := map[string]string{}
				for _, o := range b.objects("deployments,services,configmaps,serviceaccounts,roles,rolebindings,clusterroles,"+
					"clusterrolebindings,ingressclasses,validatingwebhookconfigurations,crds", "-l", record.PartOfLabel) {
					if o.GetAnnotations()["helm.sh/hook"] == "" {
						maps.Copy(fields, fieldsOf(o, o.GetKind()+"/"+o.GetName()))
					}
				}
				return fields
			}
			want := func(what string, got, want map[string]string) {
				if differing := differences(got, want); len(differing) > 0 || len(want) == 0 {
					t.Errorf("%s differs from a fresh install at %v", what, differing)
				}
			}
			older, newer := render("older"), render("charts")
			freshOlder := state(older)
			upgraded := state(newer)
			want("the downgrade", state(older), freshOlder)
			b.kdag("delete", "--name", "app", "--yes")
			want("the upgrade", upgraded, state(newer))
		})
	}
}

func TestThePullPolicyFollowsAnImageThatWasSetByHand(t *testing.T) {
	long.Test(t)
	b := shared(t).in("pull-policy")
	b.kdag("apply", b.file(deployment("web")))
	b.kubectl("set", "image", "deployment/web", "main=example.com/hotfix:1")
	b.kdag("apply", b.file(strings.Replace(deployment("web"), "app:1", "app:latest", 1)))
	b.wantField("deployment/web", "{..imagePullPolicy}", "Always")
}
