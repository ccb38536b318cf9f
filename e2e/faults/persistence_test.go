package faults_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/e2e/faults/proxy"
	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

// The record and the lock are last written after the walk, and need the same patience as any write.
func TestLongSlowLastWrites(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
		if r.Method == http.MethodPut && strings.Contains(r.Path, "/secrets/") || r.Method == http.MethodDelete && strings.Contains(r.Path, "/leases/") {
			return proxy.Decision{Fault: proxy.Stall, After: 6 * time.Second}
		}
		return proxy.Decision{}
	}}).stage()
	s.mustConverge(s.apply([]*manifest.Object{s.configMap("only")}, executor.Options{Name: s.namespace + "/set"}))
	if fetch(t, manifest.ID{Group: "coordination.k8s.io", Kind: "Lease", Namespace: s.namespace, Name: "kdag-set"}) != nil {
		t.Error("the lock was not released")
	}
}

func TestLongLastingServerErrorIsTheCause(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.Path, "/cursed") {
			return proxy.Decision{Fault: proxy.ServerError}
		}
		return proxy.Decision{}
	}}).stage()
	cursed, beside := s.configMap("cursed"), s.configMap("beside")
	held := after(cursed, s.configMap("held"))
	r := s.mustBlame(s.apply([]*manifest.Object{cursed, held, beside}, executor.Options{}), cursed.ID, proxy.Excuse)
	if r.outcome(held.ID).Cause != cursed.ID || fetch(t, held.ID) != nil || r.outcome(beside.ID).State != executor.Ready {
		t.Errorf("want only the dependant held back by %s", r)
	}
}

func TestLongAStepNamesEachFailureThatItWaitsFor(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{HTTP2: true, Schedule: func(proxy.Request) proxy.Decision { return proxy.Decision{} }}).stage()
	first, second, held := s.configMap("first"), s.configMap("second"), s.configMap("held")
	for _, refused := range []*manifest.Object{first, second} {
		refused.Object["data"] = map[string]any{"not a key": ""}
	}
	held.SetAnnotations(map[string]string{"config.kubernetes.io/depends-on": first.ID.String() + "," + second.ID.String()})
	r := s.apply([]*manifest.Object{first, second, held}, executor.Options{})
	if causes := r.outcome(held.ID).Causes(); len(causes) != 2 || !slices.Contains(causes, first.ID) || !slices.Contains(causes, second.ID) {
		t.Errorf("the causes are %v, want both failures of %s", causes, r)
	}
}

func TestLongLostLockIsExplained(t *testing.T) {
	long.Test(t)
	t.Parallel()
	s := newTrial(t, proxy.Options{HTTP2: true, Schedule: func(r proxy.Request) proxy.Decision {
		if r.Method == http.MethodPut && strings.Contains(r.Path, "/leases/") {
			return proxy.Decision{Fault: proxy.Unavailable}
		}
		return proxy.Decision{}
	}}).stage()
	r := s.apply([]*manifest.Object{s.gated("web")}, executor.Options{Name: s.namespace + "/set"})
	if !errors.Is(r.err, setstore.ErrLockLost) || !strings.Contains(r.err.Error(), proxy.Excuse) {
		t.Errorf("want the lost lock and its cause from %s", r)
	}
}
