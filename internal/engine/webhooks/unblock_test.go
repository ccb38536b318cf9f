package webhooks_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/objectops"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/engine/progress"
	"kdag.dev/kdag/internal/engine/task"
	"kdag.dev/kdag/internal/engine/webhooks"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

var set = record.Name{Namespace: "shop", Name: "set"}

// A cluster is a fake API with one dead webhook, which works again once the write in fixedBy has been made.
type cluster struct {
	client.API
	seen    *live.Observation
	fixedBy string
	// refused is a write that always fails.
	refused string
	writes  []string
}

var errDead = apierrors.NewInternalError(errors.New(`failed calling webhook "guard.example.com": connection refused`))

func (c *cluster) write(what string) error {
	c.writes = append(c.writes, what)
	if what == c.refused {
		return errDead
	}
	return nil
}

func (c *cluster) lock() error {
	if !slices.Contains(c.writes, c.fixedBy) {
		return errDead
	}
	return c.write("lock")
}

func (*cluster) Resolve(kind schema.GroupVersionKind) (client.Resource, error) {
	return client.Resource{GroupVersionKind: kind, Namespaced: !kinds.ClusterScoped(kind.GroupKind())}, nil
}

func (c *cluster) ResolveNear(kind schema.GroupVersionKind) (client.Resource, error) {
	return c.Resolve(kind)
}

func (c *cluster) Get(_ context.Context, ref client.Ref, _ client.Depth) (*live.Object, error) {
	return c.seen.Objects[object.ID{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}], nil
}

func (c *cluster) List(_ context.Context, q client.Query) (found []*live.Object, _ error) {
	for id, o := range c.seen.Objects {
		if id.GroupKind() == q.GroupKind() {
			found = append(found, o)
		}
	}
	return found, nil
}

func (c *cluster) Apply(_ context.Context, ref client.Ref, _ client.Write) (*live.Object, error) {
	return nil, c.write("apply " + ref.Kind)
}

func (c *cluster) DeleteWith(_ context.Context, ref client.Ref, _ metav1.Preconditions, _ metav1.DeletionPropagation) (*live.Object, error) {
	return nil, c.write("delete " + ref.Kind)
}

const applyGuard, deleteGuard = "apply ValidatingWebhookConfiguration", "delete ValidatingWebhookConfiguration"

var (
	guard = fixture.Manifest("ValidatingWebhookConfiguration/guard", `webhooks: [{name: guard.example.com,
  clientConfig: {service: {namespace: shop, name: guard}},
  rules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: ["*"], resources: [leases]}]}]`)
	service = fixture.Manifest("Service/shop/guard", "spec: {selector: {app: guard}, ports: [{port: 443}]}")
	backend = fixture.Manifest("Deployment/shop/guard", "spec: {template: {metadata: {labels: {app: guard}}, spec: {containers: [{name: main}]}}}")
	other   = fixture.Manifest("ConfigMap/shop/other", "")
)

// newUnblocker decides an apply of the input to a set whose only member is installed.
func newUnblocker(t *testing.T, c *cluster, installed *object.Object, input ...*object.Object) *webhooks.Unblocker {
	t.Helper()
	c.seen = live.NewObservation()
	c.seen.AllSets = true
	for _, o := range input {
		c.seen.Set(o.ID, nil, nil)
	}
	current := fixture.Live(installed, fieldowner.Manager, set)
	c.seen.Set(installed.ID, current, nil)
	stored := &record.Record{Location: record.Location{Secret: set.Name, ResourceVersion: "1"}}
	stored.Members = []record.Member{{ID: installed.ID, Digest: "old", Fingerprint: fieldowner.FingerprintOf(current)}}
	scopes, hider := scope.New(input, "shop", fixture.Namespaced), redact.New(nil, nil)
	request := change.Request{Options: run.Options{MaxPrune: new(10)}, Set: set, Record: stored, Hider: hider, Revision: change.NewRevision(input, set, scopes)}
	changes, err := change.Decide(request, c.seen)
	if err != nil {
		t.Fatal(err)
	}
	sender := &objectops.Sender{API: c, Definitions: observe.NewDefinitions(c, input), Reporter: &progress.Reporter{Hider: hider},
		Changes: changes, Scopes: scopes}
	return &webhooks.Unblocker{Sender: sender, Permits: objectops.NewPermits(changes.Removal), Early: &sync.Map{}}
}

func TestHowTheLockGetsPastADeadWebhook(t *testing.T) {
	whole := []*object.Object{guard, service, backend, other}
	repair := []string{applyGuard, "apply Deployment", "apply Service"}
	locked := append(slices.Clone(repair), "lock")
	for name, test := range map[string]struct {
		installed        *object.Object
		input            []*object.Object
		fixedBy, refused string
		// writes is sorted after its first entry.
		writes []string
		err    string
	}{
		"its configuration and backend go first":  {installed: guard, input: whole, fixedBy: "apply Deployment", writes: locked},
		"a refused backend stops nothing":         {installed: guard, input: whole, fixedBy: applyGuard, refused: "apply Deployment", writes: locked},
		"a repair is made once":                   {installed: guard, input: whole, writes: repair, err: "failed calling webhook"},
		"a refused configuration ends the repair": {installed: guard, input: whole, refused: applyGuard, writes: repair[:1], err: "failed calling webhook"},
		"one that has left the set is deleted":    {installed: guard, input: whole[3:], fixedBy: deleteGuard, writes: []string{deleteGuard, "lock"}},
		"one that is marked is kept":              {installed: fixture.Annotated(guard, "kdag.dev/keep", "true"), input: whole[3:], err: "is not in the input"},
		"one of another owner is left":            {installed: other, input: whole[3:], err: "is not in the input"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				c := &cluster{fixedBy: test.fixedBy, refused: test.refused}
				u := newUnblocker(t, c, test.installed, test.input...)
				err := u.PastDeadWebhook(ctx, c.lock)
				if (err == nil) != (test.err == "") || err != nil && !strings.Contains(err.Error(), test.err) {
					t.Errorf("got the error %v, want %q", err, test.err)
				}
				slices.Sort(c.writes[min(1, len(c.writes)):])
				if !slices.Equal(c.writes, test.writes) {
					t.Errorf("the writes are %q, want %q", c.writes, test.writes)
				}
				// A saved plan must not take the run's own write for someone else's.
				if _, early := u.Early.Load(guard.ID); early != (len(test.writes) > 0) {
					t.Errorf("the configuration is noted as written early: %t", early)
				}
			})
		})
	}
}

func TestAnErrorThatNamesNoWebhookRepairsNothing(t *testing.T) {
	c, locked := &cluster{}, errors.New("the set is locked")
	err := newUnblocker(t, c, guard, guard, service, backend).PastDeadWebhook(t.Context(), func() error { return locked })
	if !errors.Is(err, locked) || len(c.writes) > 0 {
		t.Errorf("got %v, after the writes %q", err, c.writes)
	}
}

func TestARefusedStepPrunesALeavingWebhookOnce(t *testing.T) {
	c := &cluster{}
	u := newUnblocker(t, c, guard, other)
	refused := task.NewStage(u.Sender.Changes.Stage(change.Main).Plan, false, u.Sender.Reporter).Find(other.ID)
	u.Unblock(t.Context(), refused, "guard.example.com")
	u.Unblock(t.Context(), refused, "guard.example.com")
	if !slices.Equal(c.writes, []string{deleteGuard}) || !u.Removed(guard.ID) {
		t.Errorf("the writes are %q, and it is noted as removed: %t", c.writes, u.Removed(guard.ID))
	}
}

func (*cluster) Served() map[schema.GroupKind]client.Resource { return nil }

func TestAWebhookThatCallsARemovedServiceIsNamed(t *testing.T) {
	c := &cluster{seen: live.NewObservation()}
	c.seen.Set(guard.ID, fixture.Live(guard, "operator", record.Name{}), nil)
	if found := webhooks.Dangling(t.Context(), c, map[object.ID]bool{service.ID: true}); len(found) != 1 || found[0].ID() != guard.ID || !found[0].FailsClosed {
		t.Errorf("got %v", found)
	}
	if found := webhooks.Dangling(t.Context(), c, map[object.ID]bool{fixture.ID("Service/shop/web"): true}); len(found) > 0 {
		t.Errorf("for another Service, got %v", found)
	}
}
