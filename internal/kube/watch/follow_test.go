package watch

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/testing/transport"
	"kdag.dev/kdag/object"
)

// Whoever waits on a watch that cannot be had must learn why, and not take the object for slow.
func TestLostWatchGivesItsCause(t *testing.T) {
	for cause, fail := range map[string]func() (*http.Response, error){
		"Unauthorized":        func() (*http.Response, error) { return transport.Refuse(http.StatusUnauthorized) },
		"Forbidden":           func() (*http.Response, error) { return transport.Refuse(http.StatusForbidden) },
		"Bad Gateway":         func() (*http.Response, error) { return transport.Refuse(http.StatusBadGateway) },
		"connection refused":  func() (*http.Response, error) { return nil, transport.ErrRefused },
		"getting credentials": func() (*http.Response, error) { return nil, errors.New("getting credentials: exec: failed") },
	} {
		t.Run(cause, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var listed atomic.Bool
				api, err := client.New(transport.Func(func(*http.Request) (*http.Response, error) {
					if listed.Swap(true) {
						return fail()
					}
					return transport.Reply(http.StatusOK, `{"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"name": "a", "uid": "1", "resourceVersion": "1"}}]}`)
				}).Config())
				if err != nil {
					t.Fatal(err)
				}
				api.Define([]client.Resource{client.Namespaces})
				id := object.ID{Kind: "Namespace", Name: "a"}
				cache := NewCache(t.Context(), api, []Want{{ID: id}})
				defer cache.Close()
				cache.Load(t.Context())
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				if err := followUntilError(ctx, cache, cache.Peek(id)); !strings.Contains(err.Error(), cause) {
					t.Errorf("the wait ended with %q", err)
				}
			})
		})
	}
}

func followUntilError(ctx context.Context, cache *Cache, obj *live.Object) error {
	for {
		seen, err := cache.Follow(ctx, obj)
		if err != nil {
			return err
		}
		select {
		case <-seen.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
