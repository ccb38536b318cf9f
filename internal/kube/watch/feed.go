package watch

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
)

type key struct{ namespace, name string }

// A feed holds the objects of one query, from one list and then one watch.
type feed struct {
	query client.Query
	// wanted is nil where every object is.
	wanted    map[key]bool
	following sync.Once

	mu      sync.Mutex
	version string // of the latest list or event
	objects map[key]*live.Object
	// last holds each deleted object's final state, by which a Job with a TTL is judged.
	last    map[key]*live.Object
	changed map[key]chan struct{}
	// broken is set while the feed can neither watch nor list.
	broken bool
}

func newFeed(q client.Query, wanted map[key]bool) *feed {
	return &feed{query: q, wanted: wanted, objects: map[key]*live.Object{}, last: map[key]*live.Object{}, changed: map[key]chan struct{}{}}
}

// anyChange is the key of those who wait for a change to any object.
var anyChange = key{}

func (f *feed) load(ctx context.Context, api client.API) error {
	objects, version, err := api.ListWanted(ctx, f.query, f.wants)
	if err == nil {
		f.replace(objects, version)
	}
	return err
}

func (f *feed) wants(o *live.Object) bool {
	return f.wanted == nil || f.wanted[key{o.Namespace, o.Name}]
}

func (f *feed) replace(objects []*live.Object, version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for k, o := range f.objects {
		f.keepTombstone(k, o)
	}
	f.version, f.objects = version, make(map[key]*live.Object, len(objects))
	for _, o := range objects {
		f.objects[key{o.Namespace, o.Name}] = o
	}
	for k := range f.changed {
		f.wake(k)
	}
}

func (f *feed) update(o *live.Object, deleted bool) {
	if !f.wants(o) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	k := key{o.Namespace, o.Name}
	f.version, f.objects[k] = o.ResourceVersion, o
	if deleted {
		delete(f.objects, k)
		f.keepTombstone(k, o)
	}
	f.wake(k)
	f.wake(anyChange)
}

func (f *feed) setBroken(broken bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.broken = broken
	if broken {
		for k := range f.changed {
			f.wake(k)
		}
	}
}

func (f *feed) isBroken() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.broken
}

func (f *feed) keepTombstone(k key, o *live.Object) {
	if f.wanted != nil {
		f.last[k] = o
	}
}

func (f *feed) wake(k key) {
	if changed := f.changed[k]; changed != nil {
		close(changed)
		delete(f.changed, k)
	}
}

// next returns a channel that closes at the next change. The lock must be held.
func (f *feed) next(k key) <-chan struct{} {
	if f.changed[k] == nil {
		f.changed[k] = make(chan struct{})
	}
	return f.changed[k]
}

// since gives the state of an object that was seen as from. A feed may lag
// behind a reply, and then the reply stands.
func (f *feed) since(from *live.Object) State {
	f.mu.Lock()
	defer f.mu.Unlock()
	k := key{from.Namespace, from.Name}
	seen := State{Object: from, Changed: f.next(k)}
	switch now, last := f.objects[k], f.last[k]; {
	case now != nil && now.UID == from.UID:
		if !before(now.ResourceVersion, from.ResourceVersion) {
			seen.Object = now
		}
	case last != nil && last.UID == from.UID:
		seen.Object, seen.Gone = last, true
	case f.version != "" && !before(f.version, from.ResourceVersion):
		seen.Gone = true
	}
	return seen
}

// before is false for versions that cannot be compared, as an aggregated API's may not be.
func before(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
