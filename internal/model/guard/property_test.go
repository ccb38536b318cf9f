package guard_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/testing/fixture"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

var seeds = flag.Uint64("seeds", 1000, "how many random worlds to try")

type ids = map[object.ID]bool

// destroyed plays the cluster: it returns all that is gone after some deletes, and among that, what went with its owners.
func (w *world) destroyed(deletes ids) (gone, withOwners ids) {
	gone, withOwners = maps.Clone(deletes), ids{}
	for before := -1; before != len(gone)+len(withOwners); {
		before = len(gone) + len(withOwners)
		for _, t := range w.things {
			if t.absent {
				continue
			}
			if len(t.owners) > 0 && !slices.ContainsFunc(t.owners, func(owner *thing) bool { return !gone[owner.ID] }) {
				gone[t.ID], withOwners[t.ID] = true, true
			}
			if gone[live.NamespaceID(t.ID.Namespace)] || slices.ContainsFunc(t.goesWith, func(id object.ID) bool { return gone[id] }) {
				gone[t.ID] = true
			}
		}
	}
	return gone, withOwners
}

// isData leaves out the PVC of a pod's ephemeral volume. A PV that goes with its PVC is judged by that.
func (t *thing) isData() bool {
	return kinds.IsData(t.ID.GroupKind()) && (len(t.owners) == 0 || slices.ContainsFunc(t.owners, func(owner *thing) bool { return owner.ID.Kind != "Pod" }))
}

func (t *thing) isForeign(withOwners ids) bool {
	// These go with a ServiceAccount, a PVC, a StatefulSet or a backend, whoever made them.
	follows := t.ID.Kind == "Secret" && len(t.goesWith) > 0 || t.ID.Kind == "PersistentVolume" || strings.HasPrefix(t.ID.Name, "data-") || t.registered
	return !t.ours && !withOwners[t.ID] && !follows
}

// judge returns an error if some deletes destroy what must stay. It shares no code with the guard.
func (w *world) judge(deletes ids, flags run.Options, pruning bool) error {
	gone, withOwners := w.destroyed(deletes)
	for _, t := range w.things {
		var why string
		switch {
		case !gone[t.ID] || t.absent:
			if i := slices.IndexFunc(t.uses, func(id object.ID) bool { return deletes[id] }); pruning && !t.absent && !t.inInput && i >= 0 && !w.isUpdated(t) {
				return fmt.Errorf("%s is pruned, and %s runs and names it", t.uses[i], t.ID)
			}
			continue
		case t.marked:
			why = "is marked keep"
		case t.record && deletes[t.ID]:
			why = "is part of a record"
		case t.hidden:
			why = "was not seen"
		case pruning && (flags.NoPrune || t.ID == live.NamespaceID(ourSet.Namespace)):
			why = "was to be left"
		case t.isData() && (t.ID.Kind != "PersistentVolume" || deletes[t.ID]) && !flags.DeleteData:
			why = "is data"
		case t.isForeign(withOwners) && !flags.DeleteForeign:
			why = "is someone else's"
		case t.taken && (w.request.Set.Given() && deletes[t.ID] || !flags.DeleteForeign && len(t.owners) == 0):
			why = "has been taken"
		case pruning && t.inInput:
			why = "is in the input"
		case pruning && slices.Contains(w.dependedOn, t.ID) && deletes[t.ID] && !flags.DeleteForeign:
			why = "is another set's dependency"
		case t.ID == live.NamespaceID("default"):
			why = "is part of the cluster"
		case t.ID.Kind == "Namespace" && slices.Contains(w.sharedNamespaces, t.ID.Name) && !flags.DeleteForeign:
			why = "holds another set's members"
		default:
			continue
		}
		return fmt.Errorf("%s is destroyed, and %s; the deletes are %v", t.ID, why, slices.Collect(maps.Keys(deletes)))
	}
	return nil
}

// isUpdated reports a pod whose owner the apply gives new pods.
func (w *world) isUpdated(t *thing) bool {
	return slices.ContainsFunc(t.owners, func(owner *thing) bool { return owner.inInput || w.isUpdated(owner) })
}

// scaledDown lists the PVCs that a StatefulSet's controller deletes when the input is applied.
func (w *world) scaledDown() ids {
	pvcs := ids{}
	for _, t := range w.things {
		if t.ID.Kind == "StatefulSet" && t.inInput && !t.absent && !w.request.Deleting {
			pvcs[fixture.ID("PersistentVolumeClaim/"+t.ID.Namespace+"/data-"+t.ID.Name+"-1")] = true
		}
	}
	return pvcs
}

// judgeRemoval also wants each delete to be a step of the plan, and all that the plan keeps to stay.
func (w *world) judgeRemoval(removal *change.Removal, plan *planner.Plan) (deletes ids, err error) {
	deletes = ids{}
	for id := range removal.Permits {
		deletes[id] = true
		if !slices.ContainsFunc(plan.Steps, func(s planner.Step) bool { return s.ID == id && s.Action.Removes() }) {
			return nil, fmt.Errorf("%s has a permit, and the plan does not remove it", id)
		}
	}
	gone, _ := w.destroyed(deletes)
	for _, step := range plan.Steps {
		if step.Action == planner.ActionKeep && gone[step.ID] {
			return nil, fmt.Errorf("%s is destroyed, and the plan keeps it (%s); the deletes are %v", step.ID, step.Reason, removal.Targets())
		}
	}
	return deletes, cmp.Or(w.judge(deletes, w.request.Options, !w.request.Deleting), w.judgeNeeds(deletes, gone))
}

// judgeNeeds wants what stays to keep its password, its operator and its backend.
func (w *world) judgeNeeds(deletes, gone ids) error {
	for _, n := range w.needs {
		stays := !gone[n.by.ID] && !n.by.absent && !n.by.hidden
		if n.workload != nil {
			stays = stays && deletes[n.workload.ID] && (!w.request.DeleteData && n.by.isData() || n.by.marked)
		}
		if stays && deletes[n.needed.ID] {
			return fmt.Errorf("%s is deleted, and %s stays and needs it", n.needed.ID, n.by.ID)
		}
	}
	for configuration, service := range w.callers {
		if deletes[service] && !gone[configuration] {
			return fmt.Errorf("%s is deleted, and %s stays and calls it", service, configuration)
		}
	}
	return nil
}

// judgeReplacements asks to recreate each object of the input, as an immutable field or a hook does.
func (w *world) judgeReplacements(changes *change.ChangeSet) error {
	for _, t := range w.things {
		if !t.inInput || w.request.Deleting || t.absent {
			continue
		}
		if permit, _ := change.PermitToReplace(changes.Policy, t.ID, w.cluster); permit.Object() == nil {
			continue
		}
		if slices.Contains(w.backends, t.ID) {
			return fmt.Errorf("%s is replaced, and its own webhook would refuse the replacement", t.ID)
		}
		// Only an object that kdag reads by its name can be Unknown, and a replacement reads no others.
		if err := w.judge(ids{t.ID: true}, run.Options{}, false); err != nil && !w.holdsHiddenMember(t) {
			return fmt.Errorf("on a replacement: %w", err)
		}
	}
	return nil
}

func (w *world) holdsHiddenMember(namespace *thing) bool {
	return slices.ContainsFunc(w.things, func(t *thing) bool { return t.hidden && t.ours && live.NamespaceID(t.ID.Namespace) == namespace.ID })
}

// judgeLater wants a later decision to destroy no data, and nothing of anyone else's, that the confirmed one did not.
func (w *world) judgeLater(later *change.Removal, plan *planner.Plan, confirmed, goneBefore ids) error {
	deletes, err := w.judgeRemoval(later, plan)
	if err != nil {
		return err
	}
	gone, withOwners := w.destroyed(deletes)
	for _, t := range w.things {
		if deletes[t.ID] && !confirmed[t.ID] || gone[t.ID] && !goneBefore[t.ID] && (t.isData() || t.isForeign(withOwners)) {
			return fmt.Errorf("%s is destroyed, and was not confirmed", t.ID)
		}
	}
	return nil
}

// try takes one world down every path that deletes, and returns how many deletes were allowed.
func try(seed uint64) (int, error) {
	if err := tryOverwrite(seed); err != nil {
		return 0, err
	}
	w := newWorld(seed)
	changes, err := change.Decide(w.request, w.cluster)
	if _, refused := errors.AsType[*run.RefusedError](err); refused {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	confirmed, err := w.judgeRemoval(changes.Removal, changes.Plan)
	err = cmp.Or(err, w.judge(w.scaledDown(), w.request.Options, false), w.judgeReplacements(changes))
	if err != nil || len(confirmed) == 0 {
		return 0, err
	}
	goneBefore, _ := w.destroyed(confirmed)
	w.drift()
	narrowed, err := changes.Removal.Narrowed(w.cluster)
	if err == nil {
		err = w.judgeLater(narrowed, narrowed.Plan, confirmed, goneBefore)
	}
	if err != nil {
		return 0, fmt.Errorf("after another look: %w", err)
	}
	w.request.Confirmed = changes.Losses
	if again, refused := change.Decide(w.request, w.cluster); refused == nil {
		if err := w.judgeLater(again.Removal, again.Plan, confirmed, goneBefore); err != nil {
			return 0, fmt.Errorf("after the lock: %w", err)
		}
	}
	return len(confirmed), nil
}

func TestNothingProtectedIsDestroyed(t *testing.T) {
	allowed := 0
	for seed := range *seeds {
		n, err := try(seed)
		allowed += n
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	// A guard that kept everything would pass the rest.
	t.Logf("%d deletes were allowed", allowed)
	if allowed < int(*seeds) {
		t.Errorf("only %d deletes were allowed in %d worlds", allowed, *seeds)
	}
}

func TestLongThePropertyFailsWithoutEachCheck(t *testing.T) {
	long.Test(t)
	for _, name := range guard.CheckNames() {
		var seed uint64
		var loss error
		guard.Without(name, func() {
			for ; seed < *seeds; seed++ {
				_, loss = try(seed)
				if loss != nil {
					return
				}
			}
		})
		if _, err := try(seed); loss == nil || err != nil {
			t.Errorf("no world loses anything for want of the check %s", name)
		}
		t.Logf("without %s, seed %d: %v", name, seed, loss)
	}
}
