package setstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/timing"
)

// A leaseServer stores one object, with no network, so that tests can run on a fake clock.
type leaseServer struct {
	// trouble may hold up or fail the nth request, from 1.
	trouble func(ctx context.Context, n int) error

	mu       sync.Mutex
	requests int
	lease    []byte
}

func (s *leaseServer) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	s.mu.Lock()
	s.requests++
	n := s.requests
	s.mu.Unlock()
	if err := s.trouble(r.Context(), n); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		s.lease, err = io.ReadAll(r.Body)
	}
	code, body := http.StatusOK, s.lease
	if body == nil {
		code, body = http.StatusNotFound, []byte(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 404, "reason": "NotFound"}`)
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, err
}

// hold takes the lock, keeps it for several spans, and gives the reason if it was lost.
func hold(t *testing.T, trouble func(context.Context, int) error) (*Lock, error) {
	t.Helper()
	api, err := client.New(&rest.Config{Host: "http://127.0.0.1", Transport: &leaseServer{trouble: trouble}})
	if err != nil {
		t.Fatal(err)
	}
	held, lose := context.WithCancelCause(t.Context())
	defer lose(nil)
	lock, err := Store{api, record.Name{Namespace: "team", Name: "shop"}}.Lock(t.Context(), 0, func() string { return "alice" }, func(string) {}, lose)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Abandon()
	time.Sleep(4 * timing.Current.LeaseSpan)
	return lock, context.Cause(held)
}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestLockThatWasSlowToTakeIsKept(t *testing.T) {
	for name, hung := range map[string]map[int]bool{"the read and the write": {1: true, 3: true}, "the write, twice": {2: true, 3: true}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if _, err := hold(t, func(ctx context.Context, n int) error {
					if hung[n] {
						return hang(ctx)
					}
					return ctx.Err()
				}); err != nil {
					t.Error(err)
				}
			})
		})
	}
}

func TestLostLockGivesItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := hold(t, func(_ context.Context, n int) error {
			if n > 2 {
				return errors.New("the network is down")
			}
			return nil
		})
		if !errors.Is(err, ErrLockLost) || !strings.Contains(err.Error(), "the network is down") || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestReleaseGivesUpOnceTheLockHasExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lock, _ := hold(t, func(ctx context.Context, n int) error {
			if n > 2 {
				return hang(ctx)
			}
			return nil
		})
		patient, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := lock.Release(patient); err == nil || patient.Err() != nil {
			t.Errorf("Release gave %v, and its caller's context %v", err, patient.Err())
		}
	})
}
