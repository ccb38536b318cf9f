package watch

import (
	"context"
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
)

const (
	// pollInterval is for a user who may list and not watch.
	pollInterval = time.Second
	// brokenAfter is how many failures in a row, some 3 s of them, show that a watch is not just being replaced.
	brokenAfter = 6
)

// follow keeps a feed current until ctx ends, from the list that gave version,
// or from a list of its own if that is empty. It is not a client-go reflector
// because that can neither start from an earlier list nor fall back to polling.
func (f *feed) follow(ctx context.Context, api client.API, version string) {
	q := f.query
	var backoff client.Backoff
	failures := 0
	failed := func(error) { failures++; f.setBroken(failures >= brokenAfter) }
	worked := func() { failures = 0; f.setBroken(false) }
	ctx = client.WithListener(ctx, client.Listener{Retrying: failed, Warned: func(string) {}})
	for polling := false; ctx.Err() == nil; {
		var err error
		started := time.Now()
		switch {
		case version == "":
			var objects []*live.Object
			objects, version, err = api.ListWanted(ctx, q, f.wants)
			if err == nil {
				f.replace(objects, version)
				worked()
				continue
			}
			// When a CRD goes, so do its route and all of its instances.
			if apierr.NoRoute(err) && api.Discover(ctx, started) == nil {
				if _, err := api.Resolve(q.GroupKind().WithVersion("")); errors.Is(err, client.ErrUnknownKind) {
					f.replace(nil, strconv.FormatUint(^uint64(0), 10))
				}
			}
		case polling:
			version, _ = "", client.Sleep(ctx, pollInterval)
			continue
		default:
			version, err = api.Watch(ctx, q, version, worked, f.update)
			polling = apierrors.IsForbidden(err) || apierrors.IsMethodNotSupported(err)
			if time.Since(started) > time.Second {
				backoff = client.Backoff{}
			}
		}
		if err != nil && !apierr.NoRoute(err) {
			failed(err)
		}
		_ = backoff.Wait(ctx, err) // the loop's condition sees an ended ctx
	}
}
