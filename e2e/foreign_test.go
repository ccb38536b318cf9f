package e2e

import (
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// takeovers are kubectl's arguments for marking an object as each tool does.
var takeovers = map[string][]string{
	"helm": {"annotate", "--field-manager=helm", "meta.helm.sh/release-name=shop", "meta.helm.sh/release-namespace=default"},
	"kapp": {"label", "--field-manager=kapp", "kapp.k14s.io/app=1"},
	"argo": {"annotate", "--field-manager=argocd-controller", "argocd.argoproj.io/tracking-id=shop:/ConfigMap:NAMESPACE/NAME"},
	"flux": {"label", "--field-manager=kustomize-controller", "kustomize.toolkit.fluxcd.io/name=shop", "kustomize.toolkit.fluxcd.io/namespace=flux-system"},
}

func (b *bed) takeOver(tool, configMap string) {
	b.Helper()
	args := []string{takeovers[tool][0], "configmap/" + configMap}
	for _, arg := range takeovers[tool][1:] {
		args = append(args, strings.Replace(arg, "NAMESPACE/NAME", b.namespace+"/"+configMap, 1))
	}
	b.kubectl(args...)
}

func TestWhatAnotherToolHasTakenOutlivesItsSet(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for tool := range takeovers {
		t.Run(tool, func(t *testing.T) {
			b := shared(t).in("set-to-" + tool)
			b.kdag("apply", "--name", "set", b.file(configMap("ours"), configMap("leaves"), configMap("remains")))
			b.takeOver(tool, "leaves")
			b.kdag("apply", "--name", "set", "--yes", b.file(configMap("ours"), configMap("remains"))).has("configmap/leaves")
			b.takeOver(tool, "remains")
			b.kdag("delete", "--name", "set", "--yes").has("configmap/remains")
			b.wantPresent("configmap/leaves", "configmap/remains")
			b.wantGone("configmap/ours", "secret/set")
		})
	}
}

func TestADeleteWithNoNameTakesAnotherToolsObjectOnlyWithDeleteForeign(t *testing.T) {
	long.Test(t)
	t.Parallel()
	for tool := range takeovers {
		t.Run(tool, func(t *testing.T) {
			b := shared(t).in("files-to-" + tool)
			file := b.file(configMap("ours"), configMap("taken"))
			b.kdag("apply", file)
			b.takeOver(tool, "taken")
			b.kdag("delete", "--yes", file).hasLine("configmap/taken", "--delete-foreign")
			b.wantPresent("configmap/taken")
			b.wantGone("configmap/ours")
			b.kdag("delete", "--yes", "--delete-foreign", file)
			b.wantGone("configmap/taken")
		})
	}
}

func TestADeleteWithNoNameTakesASetsMemberOnlyWithDeleteForeign(t *testing.T) {
	b := shared(t).in("unnamed-member")
	file := b.file(configMap("member"))
	b.kdag("apply", "--name", "set", file)
	b.kdag("delete", "--yes", file).hasLine("configmap/member", "unnamed-member/set")
	b.wantPresent("configmap/member")
	b.kdag("delete", "--yes", "--delete-foreign", file)
	b.wantGone("configmap/member")
}

func TestADeleteWithNoNameTakesASetsNamespaceOnlyWithDeleteForeign(t *testing.T) {
	long.Test(t)
	b := shared(t).in("unnamed-delete")
	file := b.file(namespace("has-member"))
	b.kdag("apply", "--name", "set", file, b.file(annotatedSecret("has-member/db")))
	b.kdag("delete", "--yes", file).hasLine("namespace/has-member", "unnamed-delete/set")
	b.wantPresent("namespace/has-member", "secret/db -n has-member")
	b.kdag("delete", "--yes", "--delete-foreign", file)
	b.wantGone("namespace/has-member")
}
