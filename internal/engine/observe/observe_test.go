package observe_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

// A store is a client.API and an observe.Cache over a list of objects.
type store struct {
	client.API // nil: observing calls only the methods below
	objects    []*live.Object
	// failing gives the error of each read of a kind.
	failing map[string]error
	down    []string
}

func (s *store) add(name, rest string, owners ...string) *store {
	var ids []object.ID
	for _, owner := range owners {
		ids = append(ids, fixture.ID(owner))
	}
	s.objects = append(s.objects, fixture.Live(fixture.Manifest(name, rest), "kubectl-create", record.Name{}, ids...))
	return s
}

func (*store) Discover(context.Context, time.Time) error { return nil }

func (*store) Served() map[schema.GroupKind]client.Resource {
	served := map[schema.GroupKind]client.Resource{}
	for _, name := range strings.Fields("Namespace ConfigMap Secret Pod Job Deployment PersistentVolumeClaim PersistentVolume Widget CustomResourceDefinition") {
		kind := fixture.ID(name + "/any").GroupKind()
		served[kind] = client.Resource{GroupVersionKind: kind.WithVersion("v1"), Plural: strings.ToLower(name) + "s", Namespaced: !kinds.ClusterScoped(kind)}
	}
	return served
}

func (s *store) Stored() ([]client.Resource, []string) {
	return slices.Collect(maps.Values(s.Served())), s.down
}

func (s *store) ResolveNear(kind schema.GroupVersionKind) (client.Resource, error) {
	if resource, served := s.Served()[kind.GroupKind()]; served {
		return resource, nil
	}
	return client.Resource{}, client.ErrUnknownKind
}

func (s *store) Get(ctx context.Context, ref client.Ref, _ client.Depth) (*live.Object, error) {
	found, _, err := s.ListWanted(ctx, client.Query{Resource: ref.Resource, Namespace: ref.Namespace}, func(o *live.Object) bool { return o.Name == ref.Name })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

func (s *store) ListWanted(_ context.Context, q client.Query, wanted func(*live.Object) bool) ([]*live.Object, string, error) {
	selected, err := labels.Parse(q.Labels)
	if err = cmp.Or(err, s.failing[q.Kind]); err != nil {
		return nil, "", err
	}
	return slices.DeleteFunc(slices.Clone(s.objects), func(o *live.Object) bool {
		return o.Kind != q.Kind || q.Namespace != "" && o.Namespace != q.Namespace || !selected.Matches(labels.Set(o.Labels)) || !wanted(o)
	}), "", nil
}

type cache struct{ *store }

func (cache) Load(context.Context) {}

func (c cache) Get(ctx context.Context, id object.ID) (*live.Object, error) {
	return c.store.Get(ctx, client.Resource{GroupVersionKind: id.GroupKind().WithVersion("v1")}.At(id.Namespace, id.Name), client.Whole)
}

func (s *store) take(ctx context.Context, members ...string) (*live.Observation, error) {
	var reads observe.Reads
	for _, name := range members {
		reads.Members = append(reads.Members, record.Member{ID: fixture.ID(name)})
	}
	return observe.Take(ctx, s, cache{s}, reads)
}

func (s *store) cascade(t *testing.T, purpose guard.Purpose, target string) *live.Observation {
	t.Helper()
	cluster := live.NewObservation()
	if err := observe.Cascade(t.Context(), s, cluster, observe.Scope{Purpose: purpose, Targets: []object.ID{fixture.ID(target)}}); err != nil {
		t.Fatal(err)
	}
	return cluster
}

func wantPresence(t *testing.T, cluster *live.Observation, want live.Presence, names ...string) {
	t.Helper()
	for _, name := range names {
		if got := cluster.Presence(fixture.ID(name)); got != want {
			t.Errorf("%s has presence %d, want %d", name, got, want)
		}
	}
}

var (
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no right"))
	errServer    = apierrors.NewInternalError(errors.New("no answer"))
)

func TestWhatCannotBeReadIsUnknown(t *testing.T) {
	s := (&store{failing: map[string]error{"Secret": errServer}}).add("ConfigMap/a/there", "")
	cluster, err := s.take(t.Context(), "ConfigMap/a/there", "ConfigMap/a/gone", "Secret/a/unread")
	if err != nil {
		t.Fatal(err)
	}
	wantPresence(t, cluster, live.Present, "ConfigMap/a/there")
	wantPresence(t, cluster, live.Absent, "ConfigMap/a/gone")
	wantPresence(t, cluster, live.Unknown, "Secret/a/unread", "ConfigMap/a/never-asked-for")
}

func TestOnlyTheMembersThemselvesNeedRights(t *testing.T) {
	if _, err := (&store{failing: map[string]error{"Namespace": errForbidden}}).take(t.Context(), "ConfigMap/a/x"); err != nil {
		t.Errorf("with no right to the Namespace: %v", err)
	}
	if _, err := (&store{failing: map[string]error{"ConfigMap": errForbidden}}).take(t.Context(), "ConfigMap/a/x"); !apierrors.IsForbidden(err) {
		t.Errorf("with no right to the member: %v", err)
	}
}

func TestAnObservationThatWasCutShortIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (&store{}).take(ctx, "ConfigMap/a/x"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

const widgets = "spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}"

func TestTheCascadeOfEachKindOfTarget(t *testing.T) {
	s := (&store{}).add("Namespace/a", "").add("Widget/a/w", "").add("Widget/b/w", "").add("ConfigMap/b/other", "").
		add("CustomResourceDefinition/widgets.example.com", widgets).
		add("Deployment/b/child", "", "Widget/b/w").add("Secret/b/grandchild", "", "Deployment/b/child").
		add("PersistentVolumeClaim/a/data", "").add("PersistentVolume/volume", "spec: {claimRef: {namespace: a, name: data}}").
		add("ConfigMap/c/owner", "").add("Pod/c/user", "").add("PersistentVolume/owner", "").
		add("Namespace/d", "", "PersistentVolume/owner").add("Secret/d/inside", "")
	for _, c := range []struct{ target, seen, unseen string }{
		{"Namespace/a", "Widget/a/w PersistentVolumeClaim/a/data PersistentVolume/volume", "Widget/b/w"},
		{"CustomResourceDefinition/widgets.example.com", "Widget/a/w Widget/b/w", "ConfigMap/b/other"},
		{"Widget/b/w", "Deployment/b/child Secret/b/grandchild", "ConfigMap/b/other"},
		{"ConfigMap/c/owner", "Pod/c/user", "Widget/a/w"},
		{"PersistentVolume/owner", "Namespace/d Secret/d/inside", "ConfigMap/b/other"},
	} {
		t.Run(c.target, func(t *testing.T) {
			cluster := s.cascade(t, guard.Prune, c.target)
			wantPresence(t, cluster, live.Present, strings.Fields(c.seen)...)
			wantPresence(t, cluster, live.Unknown, c.unseen)
		})
	}
}

func TestWhatACRDsInstancesOwnIsInItsCascade(t *testing.T) {
	s := (&store{}).add("CustomResourceDefinition/widgets.example.com", widgets).add("Widget/b/w", "").add("Secret/b/child", "", "Widget/b/w")
	wantPresence(t, s.cascade(t, guard.Delete, "CustomResourceDefinition/widgets.example.com"), live.Present, "Secret/b/child")
}

func TestContentsThatCannotBeListedAreNoted(t *testing.T) {
	for name, s := range map[string]*store{
		"forbidden":    {failing: map[string]error{"ConfigMap": errForbidden}},
		"failing":      {failing: map[string]error{"Widget": errServer}},
		"a group down": {down: []string{"metrics.example.com"}},
	} {
		if s.add("Namespace/a", "").cascade(t, guard.Delete, "Namespace/a").Unlisted[live.NamespaceID("a")] == "" {
			t.Errorf("%s: the Namespace counts as listed", name)
		}
	}
}

func TestAFailedListOfABuiltInKindEndsTheRun(t *testing.T) {
	s := (&store{failing: map[string]error{"Secret": errServer}}).add("ConfigMap/a/x", "")
	scope := observe.Scope{Targets: []object.ID{fixture.ID("ConfigMap/a/x")}}
	if err := observe.Cascade(t.Context(), s, live.NewObservation(), scope); !errors.Is(err, errServer) {
		t.Errorf("got %v", err)
	}
}

func TestTheLastLookShowsWhatIsNew(t *testing.T) {
	s, id := (&store{}).add("Namespace/a", "").add("ConfigMap/a/x", ""), live.NamespaceID("a")
	earlier := s.cascade(t, guard.Delete, "Namespace/a")
	for _, explained := range []bool{true, false} {
		later, err := observe.Contents(t.Context(), s, id, observe.Scope{Targets: []object.ID{id}}, earlier)
		if err != nil || earlier.Explains(later) != explained {
			t.Errorf("got %v; want the earlier look to explain it: %t", err, explained)
		}
		s.add("PersistentVolumeClaim/a/late", "")
	}
}
