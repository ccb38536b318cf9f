package faults_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/generate"
	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/manifest"
)

// withEachWatch runs a test where kdag sees each event, and where it sees only what new lists show.
func withEachWatch(t *testing.T, test func(stage)) {
	t.Parallel()
	for name, fault := range map[string]proxy.Fault{"watched": proxy.None, "relisted": proxy.ExpireWatch} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newTrial(t, proxy.Options{HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
				if r.Watch {
					return proxy.Decision{Fault: fault, After: time.Second}
				}
				return proxy.Decision{}
			}}).stage())
		})
	}
}

func TestRecreatedWhileAwaited(t *testing.T) {
	withEachWatch(t, func(s stage) {
		web := s.gated("web")
		r := s.mustConverge(s.apply([]*manifest.Object{web, after(web, s.configMap("last"))}, executor.Options{
			OnEvent: s.when(executor.Waiting, web.ID, func() {
				remove(s.T, web.ID)
				create(s.T, s.gated("web"))
				create(s.T, s.gate())
			}),
		}))
		if !writtenByKdag(fetch(s.T, web.ID)) {
			s.Errorf("%s took the other client's Deployment for its own, and did not apply it again", r.name)
		}
	})
}

// The impostor is ready at once, and is not what was asked for.
func TestReplacedByAnImpostorWhileAwaited(t *testing.T) {
	withEachWatch(t, func(s stage) {
		web, impostor := s.gated("web"), s.gated("web")
		web.SetAnnotations(map[string]string{generate.RevisionAnnotation: "ours"})
		impostor.SetAnnotations(map[string]string{generate.RevisionAnnotation: "theirs"})
		s.mustBlame(s.apply([]*manifest.Object{web}, executor.Options{OnEvent: s.when(executor.Waiting, web.ID, func() {
			remove(s.T, web.ID)
			create(s.T, impostor)
			create(s.T, s.gate())
		})}), web.ID, otherClient)
	})
}

func TestRecreatedWhileBeingDeleted(t *testing.T) {
	withEachWatch(t, func(s stage) {
		held := s.configMap("held")
		held.SetFinalizers([]string{"example.com/hold"})
		s.mustConverge(s.apply([]*manifest.Object{held}, executor.Options{}))
		s.mustConverge(s.delete([]*manifest.Object{held}, executor.Options{OnEvent: s.when(executor.Waiting, held.ID, func() {
			if _, err := clientOf(held.ID).Patch(s.Context(), "held", types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`),
				metav1.PatchOptions{}); err != nil {
				s.Error(err)
			}
			create(s.T, s.configMap("held"))
		})}))
		if live := fetch(s.T, held.ID); live == nil || live.GetDeletionTimestamp() != nil {
			s.Error("the other client's ConfigMap was deleted")
		}
	})
}
