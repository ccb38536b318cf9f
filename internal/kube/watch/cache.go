// Package watch keeps a run's objects current, from shared lists and watches.
package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// A Cache serves a run's objects from one list and one watch for each kind.
// With few namespaces, or few rights, it has one for each namespace; with fewer rights still it polls.
type Cache struct {
	api     client.API
	ctx     context.Context // bounds the watches
	stop    context.CancelFunc
	watches sync.WaitGroup

	mu    sync.Mutex
	kinds map[schema.GroupKind]*tracked
	pods  map[string]*feed
	// whole has the feeds of All.
	whole sync.Map // of func() (*feed, error), by client.Query
	// small is set where the objects are too few for a list of a whole cluster to be worth its size.
	small bool
}

// A Want is an object to track.
type Want struct {
	ID      object.ID
	Version string // may be empty
	Depth   client.Depth
}

// tracked is the wanted objects of one kind.
type tracked struct {
	kind  schema.GroupVersionKind
	depth client.Depth
	names map[key]bool

	mu     sync.Mutex
	loaded bool
	// feeds are by namespace, or under "" for all. Objects with no feed are read one by one.
	feeds map[string]*feed
}

// NewCache starts a cache for those objects. It reads nothing yet.
func NewCache(ctx context.Context, api client.API, wants []Want) *Cache {
	cache := &Cache{api: api, kinds: map[schema.GroupKind]*tracked{}, pods: map[string]*feed{}, small: len(wants) <= fewObjects}
	cache.ctx, cache.stop = context.WithCancel(ctx)
	for _, w := range wants {
		t := cache.kinds[w.ID.GroupKind()]
		if t == nil {
			t = &tracked{kind: w.ID.GroupKind().WithVersion(w.Version), names: map[key]bool{}, feeds: map[string]*feed{}}
			cache.kinds[w.ID.GroupKind()] = t
		}
		t.depth, t.names[key{w.ID.Namespace, w.ID.Name}] = max(t.depth, w.Depth), true
	}
	return cache
}

// Close ends the watches.
func (c *Cache) Close() {
	c.stop()
	c.watches.Wait()
}

// Load lists every kind that the cluster serves so far. A kind that fails is
// left for Get to report, since it may concern no object that matters.
func (c *Cache) Load(ctx context.Context) {
	var loading sync.WaitGroup
	for _, t := range c.kinds {
		loading.Go(func() {
			if resource, err := c.api.ResolveNear(t.kind); err == nil {
				c.load(ctx, t, resource)
			}
		})
	}
	loading.Wait()
}

// FewNamespaces is how many are listed one by one, since the whole of a kind in a large cluster costs far more.
const FewNamespaces = 2

// fewObjects is the size up to which a set is listed by namespace, however many it has.
const fewObjects = 64

func (c *Cache) load(ctx context.Context, t *tracked, resource client.Resource) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loaded {
		return
	}
	t.loaded, ctx = true, client.WithoutListener(ctx)
	namespaces := map[string]bool{}
	q := client.Query{Resource: resource, Depth: t.depth}
	for k := range t.names {
		namespaces[k.namespace] = true
		if len(t.names) == 1 {
			q.Fields = fields.OneTermEqualSelector("metadata.name", k.name).String()
		}
	}
	if len(namespaces) > FewNamespaces && !c.small {
		whole := newFeed(client.Query{Resource: resource, Depth: t.depth}, t.names)
		err := whole.load(ctx, c.api)
		if err == nil {
			t.feeds[""] = whole
		}
		if !apierrors.IsForbidden(err) {
			return
		}
	}
	var loading sync.WaitGroup
	var mu sync.Mutex
	for namespace := range namespaces {
		loading.Go(func() {
			q := q
			q.Namespace = namespace
			if f := newFeed(q, t.names); f.load(ctx, c.api) == nil {
				mu.Lock()
				defer mu.Unlock()
				t.feeds[namespace] = f
			}
		})
	}
	loading.Wait()
}

// feedOf returns nil for an object that must be read on its own.
func (c *Cache) feedOf(id object.ID) *feed {
	t := c.kinds[id.GroupKind()]
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.names[key{id.Namespace, id.Name}]:
		return nil
	case t.feeds[""] != nil:
		return t.feeds[""]
	}
	return t.feeds[id.Namespace]
}

// Tracks reports whether an object is one of those wanted.
func (c *Cache) Tracks(id object.ID) bool {
	t := c.kinds[id.GroupKind()]
	return t != nil && t.names[key{id.Namespace, id.Name}]
}

// Get returns an object as it was last seen, or nil if it or its kind does not exist.
func (c *Cache) Get(ctx context.Context, id object.ID) (*live.Object, error) {
	if c.feedOf(id) == nil {
		return c.Fetch(ctx, id)
	}
	return c.Peek(id), nil
}

// Peek is Get with no request. It gives nil for an object that is not listed.
func (c *Cache) Peek(id object.ID) *live.Object {
	f := c.feedOf(id)
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.objects[key{id.Namespace, id.Name}]
}

// Fetch is Get, from the server.
func (c *Cache) Fetch(ctx context.Context, id object.ID) (*live.Object, error) {
	kind, depth := id.GroupKind().WithVersion(""), client.Metadata
	if t := c.kinds[id.GroupKind()]; t != nil {
		kind, depth = t.kind, t.depth
	}
	resource, err := c.api.ResolveNear(kind)
	switch {
	case errors.Is(err, client.ErrUnknownKind) || err == nil && resource.Namespaced && id.Namespace == "":
		return nil, nil
	case err != nil:
		return nil, err
	}
	started := time.Now()
	obj, err := c.api.Get(ctx, resource.At(id.Namespace, id.Name), depth)
	if apierr.NoRoute(err) && c.api.Discover(ctx, started) == nil {
		if _, err := c.api.Resolve(id.GroupKind().WithVersion("")); errors.Is(err, client.ErrUnknownKind) {
			return nil, nil
		}
	}
	return obj, err
}

// A State is the latest that is known of one object, by its UID.
type State struct {
	// Object is its last known state, even when it is Gone.
	*live.Object
	Gone bool
	// Changed closes when it is worth looking again.
	Changed <-chan struct{}
}

// Follow gives the state of an object that was seen as from. It opens the
// kind's watch if need be, from the version of the list, so that nothing is missed.
func (c *Cache) Follow(ctx context.Context, from *live.Object) (State, error) {
	if f := c.watched(ctx, from.ID()); f != nil {
		return f.since(from), nil
	}
	now, err := c.Fetch(ctx, from.ID())
	seen := State{Object: from, Gone: err == nil && (now == nil || now.UID != from.UID), Changed: after(pollInterval)}
	if err == nil && !seen.Gone {
		seen.Object = now
	}
	if apierr.TemporaryRefusal(err) || errors.Is(err, client.ErrGroupDown) {
		err = nil
	}
	return seen, err
}

// GetAndWatch is Get, with a channel that closes when it is worth looking again.
func (c *Cache) GetAndWatch(ctx context.Context, id object.ID) (*live.Object, <-chan struct{}, error) {
	f := c.watched(ctx, id)
	if f == nil {
		obj, err := c.Fetch(ctx, id)
		return obj, after(pollInterval), err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.objects[key{id.Namespace, id.Name}], f.next(key{id.Namespace, id.Name}), nil
}

// Watch opens the watch of an object's kind ahead of a write.
func (c *Cache) Watch(ctx context.Context, id object.ID) { c.watched(ctx, id) }

// watched gives nil for an object that must be polled. That goes for one whose
// feed is broken too, so that whoever waits on it meets the error and can report it.
func (c *Cache) watched(ctx context.Context, id object.ID) *feed {
	if t := c.kinds[id.GroupKind()]; t != nil {
		if resource, err := c.api.ResolveNear(t.kind); err == nil {
			c.load(ctx, t, resource)
		}
	}
	f := c.feedOf(id)
	if f == nil || f.isBroken() {
		return nil
	}
	c.follow(f)
	return f
}

func (c *Cache) follow(f *feed) {
	f.following.Do(func() {
		version := f.version
		c.watches.Go(func() { f.follow(c.ctx, c.api, version) })
	})
}

// Pods returns a namespace's pods so far, and a channel that closes when they change.
func (c *Cache) Pods(namespace string) ([]*live.Object, <-chan struct{}) {
	c.mu.Lock()
	if c.pods[namespace] == nil {
		c.pods[namespace] = newFeed(client.Query{Resource: client.Pods, Namespace: namespace, Depth: client.Whole, Fields: "status.phase!=Succeeded"}, nil)
	}
	f := c.pods[namespace]
	c.mu.Unlock()
	c.follow(f)
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.objects)), f.next(anyChange)
}

func after(d time.Duration) <-chan struct{} {
	elapsed := make(chan struct{})
	time.AfterFunc(d, func() { close(elapsed) })
	return elapsed
}

// All returns every object of a query. The first call lists them, and later ones give what a watch has seen since.
func (c *Cache) All(q client.Query) ([]*live.Object, error) {
	load, _ := c.whole.LoadOrStore(q, sync.OnceValues(func() (*feed, error) {
		f := newFeed(q, nil)
		return f, f.load(c.ctx, c.api)
	}))
	f, err := load.(func() (*feed, error))()
	if err != nil {
		return nil, err
	}
	c.follow(f)
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.objects)), nil
}
