package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
)

// shareTime is how long a list serves others who ask for it.
const shareTime = 10 * time.Second

// Shared returns an API that answers a list, or discovery, from one of the last
// few seconds. Twenty hooks that are recreated then cost one look, and not twenty.
func Shared(api client.API) client.API {
	return &shared{API: api, lists: map[client.Query]*sharedList{}}
}

type shared struct {
	client.API
	mu    sync.Mutex
	lists map[client.Query]*sharedList
}

type sharedList struct {
	mu      sync.Mutex
	at      time.Time
	objects []*live.Object
	err     error
}

func (s *shared) Discover(ctx context.Context, since time.Time) error {
	return s.API.Discover(ctx, since.Add(-shareTime))
}

func (s *shared) ListWanted(ctx context.Context, q client.Query, wanted func(*live.Object) bool) ([]*live.Object, string, error) {
	s.mu.Lock()
	if s.lists[q] == nil {
		s.lists[q] = &sharedList{}
	}
	list := s.lists[q]
	s.mu.Unlock()

	list.mu.Lock()
	defer list.mu.Unlock()
	if time.Since(list.at) > shareTime {
		started := time.Now()
		list.objects, _, list.err = s.API.ListWanted(ctx, q, everything)
		if ctx.Err() == nil {
			list.at = started
		}
	}
	return slices.DeleteFunc(slices.Clone(list.objects), func(o *live.Object) bool { return !wanted(o) }), "", list.err
}
