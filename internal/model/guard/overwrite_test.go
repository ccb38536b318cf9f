package guard_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/model/scope"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/object"
)

// tryOverwrite applies a Secret and a CRD over random live ones. It wants a refusal exactly when something would be lost without its flag.
func tryOverwrite(seed uint64) error {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 1)), cluster: live.NewObservation()}
	w.request = change.Request{Record: &record.Record{}, Hider: redact.New(nil, nil), Options: run.Options{Adopt: w.oneIn(4), DeleteData: w.oneIn(4)}}
	if !w.oneIn(4) {
		w.request.Set, w.request.Record.Location = ourSet, record.Location{Secret: ourSet.Name}
	}
	loss := cmp.Or(w.overwriteSecret(), w.overwriteCRD())
	w.request.Revision = change.NewRevision(w.input, w.request.Set, scope.New(w.input, "default", fixture.Namespaced))
	switch _, err := change.Decide(w.request, w.cluster); {
	case loss != "" && err == nil:
		return errors.New("an apply is allowed, and " + loss)
	case loss == "" && err != nil:
		return fmt.Errorf("an apply that loses nothing is refused: %w", err)
	}
	return nil
}

func (w *world) overwriteSecret() (loss string) {
	values := []string{"data: {password: b25l}", "data: {password: dHdv}", "data: {other: dHdv}"}
	had, gets := w.IntN(2), w.IntN(3)
	current, wanted := fixture.Manifest("Secret/a/db", values[had]), fixture.Manifest("Secret/a/db", values[gets])
	if w.oneIn(2) {
		wanted.Release = &object.Release{Name: "db", Namespace: "a", Revision: 1}
	}
	manager, set := "kubectl-create", record.Name{}
	if w.oneIn(2) {
		manager, set = fieldowner.Manager, ourSet
	}
	w.input, w.cluster.Secrets = append(w.input, wanted), []*object.Object{current}
	w.cluster.Set(current.ID, fixture.Live(current, manager, set), nil)
	wasKept := set.Given() && w.request.Set.Given() && w.oneIn(2)
	if wasKept {
		w.request.Record.Members = []record.Member{{ID: current.ID, Claims: []object.ID{fixture.ID("PersistentVolumeClaim/a/data")}}}
	}
	switch {
	case wasKept && wanted.Release != nil && gets != 2 && gets != had && !w.request.DeleteData:
		return "a new install overwrites the password of data that was kept"
	case set.Given() && !w.request.Set.Given():
		return "a run with no name writes to a set's Secret"
	case !set.Given() && wanted.Release != nil && gets != 2 && gets != had && !w.request.Adopt:
		return "a chart overwrites the only copy of a password"
	}
	return ""
}

func (w *world) overwriteCRD() (loss string) {
	withFields := func(fields string) *object.Object {
		return fixture.Manifest("CustomResourceDefinition/widgets.example.com", "spec: {group: example.com, scope: Namespaced, "+
			"names: {kind: Widget, plural: widgets}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {"+fields+"}}}}}}]}")
	}
	names := []string{"a", "b", "c"}
	used, dropped := names[w.IntN(2)], names[w.IntN(3)]
	kept := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == dropped })
	current, wanted := withFields(strings.Join(names, ": {}, ")+": {}"), withFields(strings.Join(kept, ": {}, ")+": {}")
	wanted.FromCRDs = w.oneIn(4)
	instance := fixture.Live(fixture.Manifest("Widget/b/theirs", "spec: {"+used+": 1}"), "kubectl-create", record.Name{})
	w.input = append(w.input, wanted)
	w.cluster.Set(current.ID, fixture.Live(current, "kubectl-create", record.Name{}), nil)
	w.cluster.Definitions = map[object.ID]*live.Definition{current.ID: {CRD: current.Object, Instances: []*live.Object{instance}}}
	if used == dropped && !wanted.FromCRDs && !w.request.DeleteData {
		return "a stored object loses a field"
	}
	return ""
}
