package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func fluxKustomization(name, spec string) string {
	return "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
		"spec:\n  path: ./" + name + "\n  sourceRef: {kind: GitRepository, name: flux-system}\n  " + spec + "\n"
}

func (b *bed) inFluxRepository(infra string) {
	b.inTree(map[string]string{
		"cluster/apps.yaml": fluxKustomization("apps", "dependsOn: [{name: infra}]"), "cluster/infra.yaml": fluxKustomization("infra", infra),
		"apps/c.yaml":  "{apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: flux-system}}",
		"infra/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: early, namespace: flux-system}}",
	})
}

func TestAFluxRepositoryNeverReachesARealCluster(t *testing.T) {
	b := shared(t).in("flux-refused")
	b.inFluxRepository("wait: true")
	for _, command := range []string{"apply", "delete --yes", "plan", "rehearse --name app"} {
		b.exits(2, append(strings.Fields(command), "--flux", "cluster")...).has("never for a real cluster")
	}
	b.kdag("plan", "--offline", "--flux", "cluster").has("configmap/late")
	b.kdag("why", "--flux", "cluster", "configmap/late", "configmap/early").has("Kustomization flux-system/apps depends on this")
	b.kdag("graph", "--flux", "cluster").has("subgraph", "Kustomization flux-system/apps")
}

func TestAFluxDeadlockIsPutOnTheLineToEdit(t *testing.T) {
	b := shared(t).in("flux-deadlock")
	b.inFluxRepository("dependsOn: [{name: apps}]")
	b.exits(1, "check", "-o", "github", "--flux", "cluster").has("::error file=cluster/apps.yaml,line=7", "flux-deadlock")
}

func TestLongFluxRepositoriesInstallInASandbox(t *testing.T) {
	long.Test(t)
	b := shared(t).in("flux-sandbox")
	for _, cluster := range []string{"production", "staging"} {
		b.kdag("apply", "--sandbox", "--flux", corpus.Path(t, "flux-example", "clusters", cluster), "--flux-source", "*="+corpus.Path(t, "platform", "charts"),
			"--flux-source", "flux-system="+corpus.Path(t, "flux-example"), "--flux-source", "podinfo="+corpus.Path(t, "flux-example", "charts"),
		).hasLine("ready", "deployment/podinfo").hasLine("ready", "clusterissuer/letsencrypt")
	}
	b.inFluxRepository("dependsOn: [{name: apps}]")
	b.exits(2, "apply", "--sandbox", "--flux", "cluster").has("never finishes")
	old := b.tree(map[string]string{".git/HEAD": "", "cluster/c.yaml": configMap("flux-system/old"), "cluster/d.yaml": configMap("flux-system/early")})
	b.inFluxRepository("wait: true")
	b.kdag("rehearse", "--from", old+"/cluster", "--flux", "cluster").has("configmap/old")
}
