package objectops_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

// A server is an API server in memory. It has no controllers, does not merge fields, and refuses watches, so its clients poll.
type server struct {
	client.API
	mu      sync.Mutex
	objects map[object.ID]*live.Object
	version int
	// writes has each one that was not a dry run, as "VERB NAME", even if it was refused.
	writes []string
	// refuse, which may be nil, gives the error for a write.
	refuse func(verb, name string, w client.Write) error
}

func idOf(ref client.Ref) object.ID {
	return object.ID{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

func (s *server) put(o *live.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	o.ResourceVersion = strconv.Itoa(s.version)
	s.objects[o.ID()] = o
}

func (s *server) get(id object.ID) *live.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.objects[id]
}

func (s *server) admit(verb string, ref client.Ref, w client.Write) error {
	s.mu.Lock()
	if !w.DryRun {
		s.writes = append(s.writes, verb+" "+ref.Name)
	}
	s.mu.Unlock()
	if s.refuse == nil {
		return nil
	}
	return s.refuse(verb, ref.Name, w)
}

func (*server) Now() time.Time                               { return time.Now() }
func (*server) Discover(context.Context, time.Time) error    { return nil }
func (*server) Served() map[schema.GroupKind]client.Resource { return nil }
func (*server) Stored() ([]client.Resource, []string)        { return []client.Resource{client.Pods}, nil }

func (*server) Resolve(kind schema.GroupVersionKind) (client.Resource, error) {
	return client.Resource{GroupVersionKind: kind.GroupKind().WithVersion("v1"), Namespaced: !kinds.ClusterScoped(kind.GroupKind())}, nil
}

func (s *server) ResolveNear(kind schema.GroupVersionKind) (client.Resource, error) {
	return s.Resolve(kind)
}

func (*server) Log(context.Context, string, string, string, bool, int) (string, error) {
	return "", nil
}

func (*server) Watch(context.Context, client.Query, string, func(), func(*live.Object, bool)) (string, error) {
	return "", apierrors.NewMethodNotSupported(schema.GroupResource{}, "watch")
}

func (s *server) Get(_ context.Context, ref client.Ref, _ client.Depth) (*live.Object, error) {
	return s.get(idOf(ref)), nil
}

func (s *server) List(ctx context.Context, q client.Query) ([]*live.Object, error) {
	found, _, err := s.ListWanted(ctx, q, func(*live.Object) bool { return true })
	return found, err
}

func (s *server) ListWanted(_ context.Context, q client.Query, wanted func(*live.Object) bool) (found []*live.Object, version string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, o := range s.objects {
		if id.GroupKind() == q.GroupKind() && slices.Contains([]string{"", id.Namespace}, q.Namespace) && wanted(o) {
			found = append(found, o)
		}
	}
	return found, strconv.Itoa(s.version), nil
}

// Apply keeps the status of an object that exists.
func (s *server) Apply(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	verb := "apply"
	if w.Force {
		verb = "force"
	}
	sent := &object.Object{ID: idOf(ref)}
	if err := sent.UnmarshalJSON(w.Body); err != nil {
		return nil, err
	}
	if err := s.admit(verb, ref, w); err != nil {
		return nil, err
	}
	if old := s.get(sent.ID); old != nil && old.Content.Object["status"] != nil {
		sent.Object["status"] = old.Content.Object["status"]
	}
	reply := fixture.Live(sent, fieldowner.Manager, record.Name{})
	reply.CreationTimestamp = metav1.Now()
	s.put(reply)
	return reply, nil
}

// Create and Update are only ever dry runs in these tests.
func (s *server) Create(_ context.Context, ref client.Ref, _ client.Write) (*live.Object, error) {
	return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, ref.Name)
}

func (s *server) Update(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	return s.get(idOf(ref)), s.admit("update", ref, w)
}

func (s *server) Patch(_ context.Context, ref client.Ref, w client.Write) (*live.Object, error) {
	return s.get(idOf(ref)), s.admit("patch", ref, w)
}

func (s *server) DeleteWith(_ context.Context, ref client.Ref, only metav1.Preconditions, _ metav1.DeletionPropagation) (*live.Object, error) {
	if err := s.admit("delete", ref, client.Write{}); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.objects[idOf(ref)]
	if o != nil && (only.UID != nil && *only.UID != o.UID || only.ResourceVersion != nil && *only.ResourceVersion != o.ResourceVersion) {
		return nil, apierrors.NewConflict(schema.GroupResource{}, ref.Name, errors.New("a precondition failed"))
	}
	s.version++
	delete(s.objects, idOf(ref))
	return nil, nil
}
