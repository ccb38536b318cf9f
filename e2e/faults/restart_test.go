package faults_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

// This test is not parallel, since every other would feel the restart.
func TestLongAPIServerRestart(t *testing.T) {
	long.Test(t)
	s := newTrial(t, proxy.Options{Schedule: proxy.Calm}).stage()
	// Without the proxy, kdag meets refused connections and a server that is half up.
	direct := shared.Config()
	direct.Proxy, s.config = s.config.Proxy, direct
	crd := s.object(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.STAGE.example.com}
spec:
  group: STAGE.example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	waitedOn, first := s.gated("waited-on"), s.configMap("first")
	first.SetAnnotations(map[string]string{"kdag.dev/after": crd.ID.Short() + ", " + waitedOn.ID.Short() + ":applied"})
	thing := after(first, s.object("{apiVersion: STAGE.example.com/v1, kind: Thing, metadata: {name: thing, namespace: STAGE}}"))
	objects := []*manifest.Object{crd, waitedOn, first, thing, after(waitedOn, s.configMap("last"))}

	options := executor.Options{Name: s.namespace + "/set"}
	// A watch that matches nothing ends when the server does.
	lifeline, err := clientOf(first.ID).Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=nothing"})
	if err != nil {
		t.Fatal(err)
	}
	defer lifeline.Stop()
	restarted := make(chan error, 1)
	options.OnEvent = s.when(executor.Started, thing.ID, func() {
		go func() {
			err := shared.RestartAPIServer(t.Context())
			create(t, s.gate())
			restarted <- err
		}()
		<-lifeline.ResultChan()
	})
	r := s.apply(objects, options)
	s.mustConverge(r)
	if err := <-restarted; err != nil {
		t.Fatal(err)
	}
	for _, o := range objects {
		if r.outcome(o.ID).State != executor.Ready {
			t.Errorf("%s is not ready after %s", o.ID.Short(), r)
		}
	}
}
