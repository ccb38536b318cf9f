package observe

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// An observer adds to an observation from many goroutines.
type observer struct {
	api client.API
	// known holds owners that were seen earlier, and are not read again.
	known live.Owners

	mu      sync.Mutex
	cluster *live.Observation
	// failure is the first error that leaves too little known to go on.
	failure error
}

func newObserver(api client.API, cluster *live.Observation) *observer {
	for kind, resource := range api.Served() {
		cluster.Resources[kind] = resource.Plural
	}
	return &observer{api: api, cluster: cluster}
}

func (s *observer) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *observer) set(id object.ID, obj *live.Object, err error) {
	s.locked(func() { s.cluster.Set(id, obj, err) })
}

func (s *observer) add(objects []*live.Object) {
	for _, o := range objects {
		s.set(o.ID(), o, nil)
	}
}

// read gets one object.
func (s *observer) read(ctx context.Context, id object.ID, depth client.Depth) {
	resource, err := s.api.ResolveNear(id.GroupKind().WithVersion(""))
	var obj *live.Object
	if err == nil {
		obj, err = s.api.Get(ctx, resource.At(id.Namespace, id.Name), depth)
	}
	s.set(id, obj, err)
}

func everything(*live.Object) bool { return true }

// customListTime bounds the list of a kind that is not built in, whose conversion webhook or API server may hang.
const customListTime = 45 * time.Second

func (s *observer) list(ctx context.Context, q client.Query, wanted func(*live.Object) bool) ([]*live.Object, error) {
	if !kinds.BuiltIn(q.GroupKind()) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, customListTime)
		defer cancel()
	}
	objects, _, err := s.api.ListWanted(ctx, q, wanted)
	return objects, err
}

func (s *observer) namesOtherSet(own record.Name) bool {
	for _, current := range s.cluster.Objects {
		if label := current.Labels[record.PartOfLabel]; label != "" && label != own.ID() {
			return true
		}
	}
	return false
}

// readSets adds the records of all sets, or with few rights those in one namespace.
func (s *observer) readSets(ctx context.Context, namespace string) {
	q := client.Query{Resource: client.Secrets, Labels: record.IDLabel}
	parents, err := s.list(ctx, q, everything)
	s.locked(func() { s.cluster.AllSets = err == nil })
	q.Namespace = namespace
	if apierrors.IsForbidden(err) && namespace != "" {
		parents, _ = s.list(ctx, q, everything) // a set that is not found still counts as there
	} else if err != nil && !apierrors.IsForbidden(err) {
		s.locked(func() { s.failure = cmp.Or(s.failure, fmt.Errorf("list the sets: %w", err)) })
	}
	s.add(parents)
}
