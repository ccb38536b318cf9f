package faults_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/readiness"
)

// shortTimeout is for a run that is meant to run out of time.
const shortTimeout = 15 * time.Second

// guard is a fail-closed webhook on the stage's ConfigMaps, with its backend.
func (s stage) guard() []*manifest.Object {
	return []*manifest.Object{s.gate(), s.gated("guard"),
		s.object("{apiVersion: v1, kind: Service, metadata: {name: guard, namespace: STAGE}, spec: {selector: {app: guard}, ports: [{port: 443}]}}"),
		s.object(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: STAGE}
webhooks:
- name: guard.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: STAGE, name: guard}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: STAGE}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]`)}
}

func (s stage) pods() manifest.ID { return manifest.ID{Kind: "Pod", Namespace: s.namespace} }

// killGuard crashes the backend, and returns once the server has noticed.
func (s stage) killGuard() {
	canary := s.configMap("canary")
	eventually(s.T, "kill the backend", func(ctx context.Context) error {
		pods, err := clientOf(s.pods()).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			crash := []byte(`{"metadata": {"annotations": {"sandbox.kdag.dev/fail": "crash"}}}`)
			if _, err := clientOf(s.pods()).Patch(ctx, pod.GetName(), types.MergePatchType, crash, metav1.PatchOptions{}); err != nil {
				return err
			}
			// A webhook that is still starting refuses the canary too, and would then answer again.
			if readiness.Of(&pod).State == readiness.Ready {
				return errors.New("its pod is still ready")
			}
		}
		if _, err := clientOf(canary.ID).Create(ctx, &canary.Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); err == nil {
			return errors.New("it still answers")
		}
		return nil
	})
}

func TestLongWebhookBackendKilledAndReplaced(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{Schedule: proxy.Calm, HTTP2: true}).stage()
	guarded, refused := s.configMap("guarded"), false
	kill := s.when(executor.Started, guarded.ID, s.killGuard)
	replace := sync.OnceFunc(func() {
		refused = true
		if err := clientOf(s.pods()).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}); err != nil {
			t.Error(err)
		}
	})
	s.mustConverge(s.apply(append(s.guard(), guarded), executor.Options{OnEvent: func(e executor.Event) {
		if kill(e); e.ID == guarded.ID && strings.Contains(e.Message, "guard.example.com") {
			replace()
		}
	}}))
	if !refused {
		t.Error("the run never said that the webhook was in its way")
	}
}

func TestLongWebhookBackendKilledForGood(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{Schedule: proxy.Calm, HTTP2: true}).stage()
	// Installing the backend beforehand keeps the short timeout for the fault alone.
	s.mustConverge(s.apply(s.guard(), executor.Options{}))
	guarded := s.configMap("guarded")
	s.mustBlame(s.apply(append(s.guard(), guarded), executor.Options{Timeout: shortTimeout, OnEvent: s.when(executor.Started, guarded.ID, s.killGuard)}),
		guarded.ID, "guard.example.com")
}
