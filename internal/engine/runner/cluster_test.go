package runner_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

// A cluster is an API server in memory, which serves a few kinds that are ready once they exist.
type cluster struct {
	client.API
	*testing.T
	mu      sync.Mutex
	objects map[object.ID]*live.Object
	version int
	// log has each write that was not a dry run as "VERB KIND/NAME", and what a test adds with note.
	log []string
	// refuse, which may be nil, gives the error for such a write.
	refuse func(write string) error
}

// play runs a test on a fake clock, with a cluster that has the Namespace shop.
func play(t *testing.T, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{T: t, objects: map[object.ID]*live.Object{}}
		c.put(fixture.Manifest("Namespace/shop", "status: {phase: Active}"), "kubectl-create")
		test(c)
	})
}

var served = []client.Resource{client.Namespaces, client.Secrets, {GroupVersionKind: kinds.ConfigMap.WithVersion("v1"), Plural: "configmaps", Namespaced: true}}

func idOf(ref client.Ref) object.ID {
	return object.ID{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (c *cluster) note(entry string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, entry)
}

func (c *cluster) put(o *object.Object, manager string) *live.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	stored := fixture.Live(o, manager, record.Name{})
	stored.ResourceVersion = strconv.Itoa(c.version)
	stored.Content.SetResourceVersion(stored.ResourceVersion)
	stored.Content.SetUID(stored.UID)
	c.objects[o.ID] = stored
	return stored
}

func (c *cluster) get(id object.ID) *live.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects[id]
}

func (c *cluster) Limited(int) client.API                  { return c }
func (*cluster) Now() time.Time                            { return time.Now() }
func (*cluster) Server() string                            { return "https://cluster.example" }
func (*cluster) User(context.Context) string               { return "tester" }
func (*cluster) Discover(context.Context, time.Time) error { return nil }
func (*cluster) Stored() ([]client.Resource, []string)     { return served, nil }

func (*cluster) Served() map[schema.GroupKind]client.Resource {
	byKind := map[schema.GroupKind]client.Resource{}
	for _, r := range served {
		byKind[r.GroupKind()] = r
	}
	return byKind
}

func (c *cluster) Resolve(kind schema.GroupVersionKind) (client.Resource, error) {
	if r, ok := c.Served()[kind.GroupKind()]; ok {
		return r, nil
	}
	return client.Resource{}, client.ErrUnknownKind
}

func (c *cluster) ResolveNear(kind schema.GroupVersionKind) (client.Resource, error) {
	return c.Resolve(kind)
}

// Watch is refused, so that the run polls.
func (*cluster) Watch(context.Context, client.Query, string, func(), func(*live.Object, bool)) (string, error) {
	return "", apierrors.NewMethodNotSupported(schema.GroupResource{}, "watch")
}

func (c *cluster) Get(_ context.Context, ref client.Ref, _ client.Depth) (*live.Object, error) {
	return c.get(idOf(ref)), nil
}

func (c *cluster) List(ctx context.Context, q client.Query) ([]*live.Object, error) {
	found, _, err := c.ListWanted(ctx, q, func(*live.Object) bool { return true })
	return found, err
}

func (c *cluster) ListWanted(_ context.Context, q client.Query, wanted func(*live.Object) bool) (found []*live.Object, version string, _ error) {
	selector, err := labels.Parse(q.Labels)
	if err != nil {
		return nil, "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, o := range c.objects {
		if id.GroupKind() == q.GroupKind() && (q.Namespace == "" || q.Namespace == id.Namespace) && selector.Matches(labels.Set(o.Labels)) && wanted(o) {
			found = append(found, o)
		}
	}
	return found, strconv.Itoa(c.version), nil
}

func (c *cluster) admit(verb string, ref client.Ref) error {
	write := verb + " " + ref.Kind + "/" + ref.Name
	c.note(write)
	switch {
	case ref.Namespace != "" && c.get(live.NamespaceID(ref.Namespace)) == nil:
		return apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, ref.Namespace)
	case c.refuse != nil:
		return c.refuse(write)
	}
	return nil
}

func (c *cluster) store(verb string, ref client.Ref, w client.Write) (*live.Object, error) {
	sent := &object.Object{ID: idOf(ref)}
	if err := sent.UnmarshalJSON(w.Body); err != nil {
		return nil, err
	}
	if w.DryRun {
		return fixture.Live(sent, fieldowner.Manager, record.Name{}), nil
	}
	if err := c.admit(verb, ref); err != nil {
		return nil, err
	}
	if ref.Kind == "Namespace" {
		sent.Object["status"] = map[string]any{"phase": "Active"}
	}
	return c.put(sent, fieldowner.Manager), nil
}

func (c *cluster) Apply(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	return c.store("apply", ref, w)
}

func (c *cluster) Create(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	if c.get(idOf(ref)) != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: ref.Plural}, ref.Name)
	}
	return c.store("create", ref, w)
}

func (c *cluster) Update(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	return c.store("update", ref, w)
}

func (c *cluster) Delete(_ context.Context, ref client.Ref, _ metav1.Preconditions) (*live.Object, error) {
	if err := c.admit("delete", ref); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version++
	delete(c.objects, idOf(ref))
	return nil, nil
}

func (c *cluster) DeleteWith(ctx context.Context, ref client.Ref, only metav1.Preconditions, _ metav1.DeletionPropagation) (*live.Object, error) {
	return c.Delete(ctx, ref, only)
}
