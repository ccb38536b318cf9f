package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/manifest"
)

// edit does what others do. One whose target is not there, as after a kill, does nothing.
func (p *player) edit(edits []sequence.Edit) {
	for _, e := range edits {
		target := fetch(p.T, e.Target)
		if target == nil || target.GetDeletionTimestamp() != nil {
			continue
		}
		p.Logf("%s, on %s: %s\n%s", e.Kind, e.Target.Short(), e.Name, e.Manifest)
		switch key, value, _ := strings.Cut(e.Name, "="); e.Kind {
		case sequence.MarkLive:
			p.patch(e.Target, "kubectl-annotate", `{"metadata": {"annotations": {%q: %q}}}`, key, value)
		case sequence.HandEdit:
			p.patch(e.Target, "kubectl-edit", `{"data": {"value": "stamp-0"}}`)
		case sequence.Rotate:
			p.patch(e.Target, "kubectl-edit", `{"stringData": {"password": %q}}`, e.Name)
		case sequence.HelmTakes:
			p.patch(e.Target, "helm", `{"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm", %q: "true"},
				"annotations": {"meta.helm.sh/release-name": "theirs", "meta.helm.sh/release-namespace": "default"}}}`, sequence.ForeignLabel)
		case sequence.Create, sequence.CreateOwned:
			o := load(p.T, e.Manifest)[0]
			if e.Kind == sequence.CreateOwned {
				o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: target.GetAPIVersion(), Kind: target.GetKind(), Name: target.GetName(), UID: target.GetUID()}})
			}
			_, err := clientOf(o.ID).Create(p.Context(), &o.Unstructured, metav1.CreateOptions{FieldManager: otherClient})
			p.logRefusal(err)
		case sequence.OtherSet, sequence.SetAdopts:
			file := filepath.Join(p.TempDir(), "theirs.yaml")
			must(p.T, os.WriteFile(file, []byte(e.Manifest), 0o600))
			p.calmly("apply", "--name", e.Name, "--adopt", "--timeout", "30s", file)
			home, name, _ := strings.Cut(e.Name, "/")
			p.otherSets = append(p.otherSets, manifest.ID{Kind: "Secret", Namespace: home, Name: name})
			// What they apply replaces what the set had applied, marks included.
			delete(p.oracle.recorded, e.Target)
		}
	}
}

func (p *player) patch(id manifest.ID, manager, format string, args ...any) {
	_, err := clientOf(id).Patch(p.Context(), id.Name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{FieldManager: manager})
	p.logRefusal(err)
}

// logRefusal fails nothing, since the oracle goes by what the cluster has.
func (p *player) logRefusal(err error) {
	if err != nil {
		p.Log("refused:", err)
	}
}
